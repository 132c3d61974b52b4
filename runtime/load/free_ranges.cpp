#include "runtime/load/free_ranges.h"

namespace lockstep::runtime {

void FreeRanges::add(AddressRange range) {
  sizes_.emplace(range.start, range.size);
  bySize_.emplace(range.size, range.start);
}

void FreeRanges::remove(AddressRange range) {
  sizes_.erase(range.start);
  bySize_.erase({range.size, range.start});
}

std::optional<AddressRange> FreeRanges::take(u64 size) {
  const auto fit = bySize_.lower_bound({size, 0});
  if (fit == bySize_.end()) return std::nullopt;
  const AddressRange found{fit->second, fit->first};
  remove(found);
  if (found.size > size) add({found.start + size, found.size - size});
  return AddressRange{found.start, size};
}

AddressRange FreeRanges::give(AddressRange range) {
  if (const auto next = sizes_.find(range.end()); next != sizes_.end()) {
    range.size += next->second;
    remove({next->first, next->second});
  }
  if (const auto later = sizes_.lower_bound(range.start); later != sizes_.begin()) {
    const AddressRange previous{std::prev(later)->first, std::prev(later)->second};
    if (previous.end() == range.start) {
      remove(previous);
      range = {previous.start, previous.size + range.size};
    }
  }
  add(range);
  return range;
}

}  // namespace lockstep::runtime
