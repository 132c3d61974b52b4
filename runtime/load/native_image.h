#pragma once

#include <forward_list>
#include <functional>
#include <memory>

#include "isel/image/image.h"
#include "runtime/load/code_memory.h"
#include "runtime/load/registration.h"
#include "runtime/load/shared_pages.h"
#include "runtime/load/thread_locals.h"

namespace lockstep::runtime {

/// What a process offers to the images that it loads.
struct Host {
  /// Gives the address of a symbol that an image leaves undefined, or null. For a thread-local variable
  /// that is the calling thread's copy.
  std::function<void*(const std::string& name)> resolve;
  /// Gives a thread-local variable of another image, or null. Optional.
  std::function<thread_locals::Control*(const std::string& name)> findThreadLocal;
  /// Is told why the function that was called does not exist, and does not return. If it is given, a missing
  /// function fails only when it is called.
  std::function<void(const Error&)> trap;
  bool offersCLibrary = false;
  Observers observers;
  bool needsLowAddresses = false;  ///< For code that is not position-independent.
  bool mayShare = false;           ///< Once there are many images, they share pages.

  bool offers(const std::string& name, bool isThreadLocal) const;
};

/// An x86-64 image, linked and mapped into this process.
class NativeImage {
 public:
  /// Where a symbol is among the code loaded so far, or 0. A call may go to another place than its address.
  using Locator = std::function<u64(const isel::Symbol&, bool isCall)>;

  /// A symbol that was refused, or that nobody supplies, is null. If it is not weak and the host has a trap,
  /// it leads there instead. `laterBytes` is an estimate of what `extend` will add, if it is to be used.
  static Result<std::unique_ptr<NativeImage>> load(const isel::Image& image, const Host& host,
                                                   u64 laterBytes = 0);
  /// Loads more code, without variables, in reach of the first. Gives the addresses of its symbols.
  Result<std::vector<u64>> extend(const isel::Image& image, const Host& host, const Locator& locate);

  NativeImage() = default;
  NativeImage(const NativeImage&) = delete;
  NativeImage& operator=(const NativeImage&) = delete;
  ~NativeImage();

  void* addressOf(u32 symbol) const { return std::bit_cast<void*>(addresses_[symbol]); }

  /// Runs the constructors. The destructors, and before them whatever the code gives to `atexit`, then run
  /// at `stop`, when the image is destroyed, or when the process exits.
  void start(int argc, char** argv);
  void stop();

 private:
  struct Import;
  struct Placement;

  Import importFor(const isel::Image& image, const isel::Symbol& symbol, const Host& host, u64 place);
  Result<std::vector<u64>> fill(const isel::Image& image, const Host& host, const Placement& placement,
                                u8* code, const Locator& locate);
  Result<std::vector<u64>> placeAlone(const isel::Image& image, const Host& host);
  Result<std::vector<u64>> placeShared(const isel::Image& image, const Host& host, const Locator& locate,
                                       u64 laterBytes);
  std::optional<Error> announce(const isel::Image& image, const Host& host, const Placement& placement,
                                PageShare* share);
  /// The image's `__dso_handle`.
  void* handle() const;

  CodeMemory ownPages_;
  std::vector<std::unique_ptr<PageShare>> shares_;
  std::vector<std::unique_ptr<Registration>> registrations_;
  std::forward_list<std::function<void*()>> closures_;
  std::vector<u64> addresses_;
  std::vector<u64> constructors_;
  std::vector<u64> destructors_;
  bool hasExitHandlers_ = false;
  bool hasThreadLocals_ = false;
};

}  // namespace lockstep::runtime
