#pragma once

#include <memory>
#include <optional>

#include "jit/support/bits.h"
#include "lockstep/error.h"

namespace lockstep::runtime {

inline constexpr u64 kPageSize = 4096;

/// Private pages. They start writable, and none is ever writable and executable at once.
class CodeMemory {
 public:
  /// With `isLow`, they lie in the first 2 GiB.
  static Result<CodeMemory> map(u64 size, bool isLow = false);

  u8* start() const { return mapping_.get(); }
  u64 size() const { return mapping_.get_deleter().size; }
  /// The pages become executable, and take the place of those at `address` in one step.
  std::optional<Error> replaceCode(u64 address) &&;

 private:
  struct Unmap {
    u64 size;
    void operator()(u8* start) const;
  };

  std::unique_ptr<u8, Unmap> mapping_;
};

/// Read-only zeros, which cost nothing and are never unmapped.
Result<u64> reserveAddresses(u64 size);
std::optional<Error> makeExecutable(u64 address, u64 size);
std::optional<Error> makeReadOnly(u64 address, u64 size);
std::optional<Error> makeWritable(u64 address, u64 size);

}  // namespace lockstep::runtime
