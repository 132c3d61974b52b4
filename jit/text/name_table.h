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

/// Maps names, which must outlive it, to indices. Open addressing; clearing takes constant time.
class NameTable {
 public:
  /// kNone if absent.
  u32 find(std::string_view name) const {
    const Slot& slot = slots_[probe(name, hashOf(name))];
    return slot.generation == generation_ ? slot.index : kNone;
  }

  /// The name's index, which is `index` if the name is new.
  u32 insert(std::string_view name, u32 index) {
    const u32 hash = hashOf(name);
    Slot& slot = slots_[probe(name, hash)];
    if (slot.generation == generation_) return slot.index;
    slot = {name.data(), static_cast<u32>(name.size()), hash, index, generation_};
    if (++count_ * 2 > slots_.size()) grow();
    return index;
  }

  void clear() {
    ++generation_;
    count_ = 0;
  }

 private:
  struct Slot {
    std::string_view name() const { return {text, size}; }

    const char* text = nullptr;
    u32 size = 0;
    u32 hash = 0;
    u32 index = 0;
    u32 generation = 0;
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

  std::size_t probe(std::string_view name, u32 hash) const {
    for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.generation != generation_ || (slot.hash == hash && sameName(slot.name(), name))) return at;
    }
  }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.size() * 4);
    old.swap(slots_);
    mask_ = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.generation == generation_) slots_[probe(slot.name(), slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t mask_ = 15;
  std::size_t count_ = 0;
  u32 generation_ = 1;
};

}  // namespace lockstep::text
