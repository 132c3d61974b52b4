#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::text {

/// Compares short words without a call.
inline bool sameName(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const auto differ = [&](auto unit, std::size_t at) {
    return std::memcmp(a.data() + at, b.data() + at, sizeof unit) != 0;
  };
  const std::size_t size = a.size();
  if (size > 16) return a == b;
  if (size >= 8) return !differ(u64{}, 0) && !differ(u64{}, size - 8);
  if (size >= 4) return !differ(u32{}, 0) && !differ(u32{}, size - 4);
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

/// Maps names, which must outlive it, to indices. Open addressing, with small slots so that the table of a
/// huge function still fits in the cache.
class NameTable {
 public:
  /// kNone if absent.
  u32 find(std::string_view name) const {
    const Slot& slot = slots_[probe(name, hashOf(name))];
    return slot.entry != kNone ? entries_[slot.entry].index : kNone;
  }

  /// The name's index, which is `index` if the name is new.
  u32 insert(std::string_view name, u32 index) {
    const u32 hash = hashOf(name);
    const u32 at = probe(name, hash);
    if (slots_[at].entry != kNone) return entries_[slots_[at].entry].index;
    slots_[at] = {hash, static_cast<u32>(entries_.size())};
    entries_.push_back({name, index, at});
    if (entries_.size() * 2 > slots_.size()) grow();
    return index;
  }

  /// Gives another index to the name that was inserted at this position, counted from 0.
  void redirect(u32 position, u32 index) { entries_[position].index = index; }

  void clear() {
    for (const Entry& entry : entries_) slots_[entry.slot] = {};
    entries_.clear();
  }

 private:
  struct Slot {
    u32 hash = 0;
    u32 entry = kNone;
  };
  struct Entry {
    std::string_view name;
    u32 index;
    u32 slot;
  };

  static u32 hashOf(std::string_view name) {
    const auto mix = [](u64 hash, u64 word) { return (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15; };
    const auto load = [&](auto unit, std::size_t at) -> u64 {
      std::memcpy(&unit, name.data() + at, sizeof unit);
      return unit;
    };
    const std::size_t size = name.size();
    u64 hash = size;
    if (size >= 8) {
      for (std::size_t at = 0; at + 8 < size; at += 8) hash = mix(hash, load(u64{}, at));
      hash = mix(hash, load(u64{}, size - 8));
    } else if (size >= 4) {
      hash = mix(hash, load(u32{}, 0) | load(u32{}, size - 4) << 32);
    } else if (size != 0) {
      hash = mix(hash, load(u8{}, 0) | load(u8{}, size / 2) << 8 | load(u8{}, size - 1) << 16);
    }
    return mix(hash, 0) >> 32;
  }

  u32 probe(std::string_view name, u32 hash) const {
    const u32 mask = slots_.size() - 1;
    for (u32 at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.entry == kNone || (slot.hash == hash && sameName(entries_[slot.entry].name, name))) return at;
    }
  }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.size() * 4);
    old.swap(slots_);
    const u32 mask = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.entry == kNone) continue;
      u32 at = slot.hash & mask;
      while (slots_[at].entry != kNone) at = (at + 1) & mask;
      slots_[at] = slot;
      entries_[slot.entry].slot = at;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::vector<Entry> entries_;
};

}  // namespace lockstep::text
