#pragma once

#include <functional>
#include <memory>

#include "isel/image.h"

namespace lockstep::runtime {

/// An x86-64 image, linked and mapped into this process. No page is writable and executable at once.
class NativeImage {
 public:
  /// Gives the address of a symbol that the image leaves undefined, or null.
  using Resolver = std::function<void*(const std::string& name)>;

  /// The routines that compiled code needs on its own account are always supplied. Any other symbol that
  /// `resolve` does not know is listed in `unresolved()`, and calling it traps.
  static Result<NativeImage> load(const isel::Image& image, const Resolver& resolve);

  /// Whether `load` supplies this routine itself.
  static bool supplies(std::string_view name);

  void* addressOf(u32 symbol) const { return std::bit_cast<void*>(addresses_[symbol]); }
  const std::vector<u32>& unresolved() const { return unresolved_; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(u8* start) const;
  };

  std::unique_ptr<u8, Unmap> mapping_;
  std::vector<u64> addresses_;
  std::vector<u32> unresolved_;
};

}  // namespace lockstep::runtime
