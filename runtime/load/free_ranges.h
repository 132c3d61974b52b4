#pragma once

#include <map>
#include <optional>
#include <set>

#include "jit/support/bits.h"

namespace lockstep::runtime {

struct AddressRange {
  u64 end() const { return start + size; }

  u64 start = 0;
  u64 size = 0;
};

/// A best-fit allocator of addresses.
class FreeRanges {
 public:
  std::optional<AddressRange> take(u64 size);
  /// Returns the free range that it is now part of.
  AddressRange give(AddressRange range);

 private:
  void add(AddressRange range);
  void remove(AddressRange range);

  std::map<u64, u64> sizes_;  // By start.
  std::set<std::pair<u64, u64>> bySize_;
};

}  // namespace lockstep::runtime
