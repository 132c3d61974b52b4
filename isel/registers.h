#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::isel {

/// A target numbers its register units from 0, in the order in which it likes them used.
using PhysReg = u16;
inline constexpr PhysReg kNoReg = 0xffff;
inline constexpr unsigned kMaxUnits = 512;
inline constexpr unsigned kMaxBanks = 4;

struct RegSet {
  static constexpr RegSet range(unsigned first, unsigned count) {
    RegSet set;
    set.add(first, count);
    return set;
  }
  static constexpr RegSet of(std::initializer_list<unsigned> units) {
    RegSet set;
    for (const unsigned unit : units) set.add(unit);
    return set;
  }

  constexpr bool has(unsigned unit) const { return (words[unit / 64] >> unit % 64 & 1) != 0; }
  constexpr bool hasAny(unsigned first, unsigned count) const {
    return has(first) || (count > 1 && hasAny(first + 1, count - 1));
  }
  constexpr void add(unsigned first, unsigned count = 1) {
    for (unsigned unit = first; unit < first + count; ++unit) words[unit / 64] |= u64{1} << unit % 64;
  }
  constexpr void remove(unsigned first, unsigned count = 1) {
    for (unsigned unit = first; unit < first + count; ++unit) words[unit / 64] &= ~(u64{1} << unit % 64);
  }
  constexpr unsigned size() const {
    unsigned count = 0;
    for (const u64 word : words) count += word != 0 ? std::popcount(word) : 0;
    return count;
  }
  template <class Visit>
  void forEach(Visit visit) const {
    for (unsigned i = 0; i < words.size(); ++i) {
      for (u64 word = words[i]; word != 0; word &= word - 1)
        visit(static_cast<PhysReg>(i * 64 + std::countr_zero(word)));
    }
  }

  friend constexpr RegSet operator|(RegSet a, const RegSet& b) {
    for (unsigned i = 0; i < a.words.size(); ++i) a.words[i] |= b.words[i];
    return a;
  }
  friend constexpr RegSet operator&(RegSet a, const RegSet& b) {
    for (unsigned i = 0; i < a.words.size(); ++i) a.words[i] &= b.words[i];
    return a;
  }
  friend constexpr RegSet operator-(RegSet a, const RegSet& b) {
    for (unsigned i = 0; i < a.words.size(); ++i) a.words[i] &= ~b.words[i];
    return a;
  }

  std::array<u64, kMaxUnits / 64> words{};
};

struct RegClass {
  RegSet units;       ///< Those that the allocator may hand out.
  u8 bank = 0;        ///< Classes that compete for the same units have the same bank.
  u8 width = 1;       ///< A register is this many units, and starts at a multiple of it: 1, 2 or 4.
  u8 spillBytes = 4;  ///< A power of two.
  u8 groupAlign = 1;  ///< A group of operands starts at a multiple of its size, or else of this.
};

struct RegisterFile {
  std::vector<RegClass> classes;
  /// The sets that instructions can name as clobbered. Set 0 is empty, and set 1 is what a call clobbers.
  std::vector<RegSet> clobbers = std::vector<RegSet>(2);
};
inline constexpr u8 kCallClobbers = 1;

}  // namespace lockstep::isel
