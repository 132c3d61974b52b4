#pragma once

#include <memory>
#include <optional>
#include <span>

#include "jit/support/bits.h"
#include "lockstep/error.h"

namespace lockstep::runtime {

inline constexpr u64 kPageSize = 4096;

/// Private pages for one module. They start writable, and none is ever writable and executable at once.
class CodeMemory {
 public:
  /// After the first `size` bytes lie `spare` more, which cost nothing until `append` uses them.
  /// With `isLow`, all lie in the first 2 GiB.
  static Result<CodeMemory> map(u64 size, u64 spare, bool isLow = false);

  u8* start() const { return mapping_.get(); }
  u64 size() const { return mapping_.get_deleter().size; }
  static std::optional<Error> makeExecutable(u64 address, u64 size);
  static std::optional<Error> makeReadOnly(u64 address, u64 size);

  /// The first spare address that is unused.
  u64 next() const { return next_; }
  /// Puts code at `next()`. Other threads may be running what shares a page with it.
  std::optional<Error> append(std::span<const u8> code);

 private:
  struct Unmap {
    u64 size;
    void operator()(u8* start) const;
  };

  std::unique_ptr<u8, Unmap> mapping_;
  u64 next_ = 0;
};

}  // namespace lockstep::runtime
