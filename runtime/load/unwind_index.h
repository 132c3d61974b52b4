#pragma once

#include <optional>
#include <span>

#include "jit/support/bytes.h"
#include "runtime/load/free_ranges.h"

namespace lockstep::runtime {

/// Addresses that the dynamic loader takes for a shared object, so that every unwinder finds the code in them
/// with no registration and no lock. They last as long as the process.
class UnwindIndex {
 public:
  /// Code is indexed in multiples of this. A range needs more granules than it has functions.
  static constexpr u64 kGranule = 64;

  /// Reserves `size` bytes, of which the first `codeBytes` may hold code. Nothing if the loader refuses, as
  /// it does without /proc.
  static std::optional<UnwindIndex> reserve(u64 size, u64 codeBytes);

  u64 start() const { return start_; }
  /// `frames` is the range's `.eh_frame` in its final place. Empty, it clears the range.
  /// Threads may be unwinding through any other range meanwhile.
  void describe(AddressRange code, std::span<const u8> frames);

 private:
  struct Table;

  Table* table_ = nullptr;
  u64 start_ = 0;
  u64 noFunction_ = 0;
};

/// Calls `action` with each entry of an `.eh_frame` that describes a function.
template <class Action>
void forEachFrameEntry(std::span<const u8> frames, const Action& action) {
  for (u64 at = 0; at + 8 <= frames.size(); at += 4 + loadNumber(&frames[at], 4, false)) {
    if (loadNumber(&frames[at + 4], 4, false) != 0) action(&frames[at]);
  }
}

}  // namespace lockstep::runtime
