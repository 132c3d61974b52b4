#pragma once

#include <forward_list>
#include <functional>
#include <memory>

#include "isel/image.h"

namespace lockstep::runtime {

/// An x86-64 image, linked and mapped into this process. No page is writable and executable at once.
class NativeImage {
 public:
  /// Gives the address of a symbol that the image leaves undefined, or null.
  using Resolver = std::function<void*(const std::string& name)>;
  /// Is told why the function that was called does not exist, and does not return.
  using Trap = std::function<void(const Error&)>;

  /// A symbol that was refused, or that nobody supplies, is null. If it is not weak and there is a `trap`, it
  /// leads there instead.
  static Result<NativeImage> load(const isel::Image& image, const Resolver& resolve, const Trap& trap = {});

  /// Whether compiled code may need this routine on its own account. `load` supplies those.
  static bool supplies(std::string_view name);
  /// Whether this is a part of the C library that is linked into each program, such as `atexit`, so that no
  /// process exports it. `load` supplies those too.
  static bool suppliesForCLibrary(std::string_view name);

  void* addressOf(u32 symbol) const { return std::bit_cast<void*>(addresses_[symbol]); }

  /// Runs the constructors. The destructors, and before them whatever the code gives to `atexit`, then run
  /// when the image is destroyed or the process exits.
  void start(int argc, char** argv) const;

 private:
  struct Unload {
    std::size_t size;
    bool hasExitHandlers;
    void operator()(u8* start) const;
  };

  std::forward_list<std::function<void()>> traps_;
  std::vector<u64> addresses_;
  std::vector<u64> constructors_;
  std::vector<u64> destructors_;
  std::unique_ptr<u8, Unload> mapping_;  ///< Its address is also the image's `__dso_handle`.
};

}  // namespace lockstep::runtime
