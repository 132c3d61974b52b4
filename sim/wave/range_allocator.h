#pragma once

#include <map>
#include <set>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// Hands out ranges of offsets from 0 upwards. A request takes the smallest hole that fits, or else the
/// space at the top. Freed ranges merge with their neighbours. Each operation takes logarithmic time.
class RangeAllocator {
 public:
  u64 allocate(u64 size);
  void free(u64 offset, u64 size);
  /// The end of the highest range in use.
  u64 top() const { return top_; }

 private:
  using Holes = std::map<u64, u64>;

  void addHole(u64 offset, u64 size);
  void removeHole(Holes::iterator hole);

  u64 top_ = 0;
  Holes holes_;                           ///< The size of each, by offset.
  std::set<std::pair<u64, u64>> bySize_;  ///< Their sizes and offsets.
};

}  // namespace lockstep::sim::wave
