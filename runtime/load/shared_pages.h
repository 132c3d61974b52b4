#pragma once

#include <memory>
#include <optional>
#include <span>

#include "lockstep/error.h"
#include "runtime/load/free_ranges.h"

namespace lockstep::runtime {

/// One image's part of pages that many images share. No page is ever writable and executable at once.
class PageShare {
 public:
  struct Need {
    u64 codeBytes = 0;
    u64 functions = 0;
    u64 dataBytes = 0;
    u64 laterBytes = 0;  ///< An estimate of the code that will be put beside it.
  };

  /// With `beside`, it lies within a jump's reach of that.
  static Result<std::unique_ptr<PageShare>> take(const Need& need, const PageShare* beside = nullptr);
  PageShare() = default;
  PageShare(const PageShare&) = delete;
  PageShare& operator=(const PageShare&) = delete;
  ~PageShare();

  /// Both start at a multiple of `kAlignment`. The data is zeroed and writable.
  AddressRange code() const { return code_; }
  AddressRange data() const { return data_; }
  static constexpr u64 kAlignment = 64;

  /// Puts the bytes at the start of `code()`. Other threads may be running what shares a page with them.
  std::optional<Error> write(std::span<const u8> bytes);
  /// Shows unwinders the `.eh_frame` that was written. False if it must be registered instead.
  bool describe(std::span<const u8> frames);

 private:
  class Region;

  Region* region_ = nullptr;
  AddressRange code_;
  AddressRange data_;
  u64 laterBytes_ = 0;
};

}  // namespace lockstep::runtime
