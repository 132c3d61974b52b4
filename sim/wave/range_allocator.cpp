#include "sim/wave/range_allocator.h"

#include <utility>

namespace lockstep::sim::wave {

void RangeAllocator::addHole(u64 offset, u64 size) {
  holes_.emplace(offset, size);
  bySize_.emplace(size, offset);
}

void RangeAllocator::removeHole(Holes::iterator hole) {
  bySize_.erase({hole->second, hole->first});
  holes_.erase(hole);
}

u64 RangeAllocator::allocate(u64 size) {
  const auto best = bySize_.lower_bound({size, 0});
  if (best == bySize_.end()) return std::exchange(top_, top_ + size);
  const auto [room, offset] = *best;
  removeHole(holes_.find(offset));
  if (room != size) addHole(offset + size, room - size);
  return offset;
}

void RangeAllocator::free(u64 offset, u64 size) {
  u64 end = offset + size;
  if (const auto next = holes_.find(end); next != holes_.end()) {
    end += next->second;
    removeHole(next);
  }
  if (auto previous = holes_.lower_bound(offset); previous != holes_.begin()) {
    --previous;
    if (previous->first + previous->second == offset) {
      offset = previous->first;
      removeHole(previous);
    }
  }
  if (end == top_) {
    top_ = offset;
  } else {
    addHole(offset, end - offset);
  }
}

}  // namespace lockstep::sim::wave
