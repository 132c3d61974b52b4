#pragma once

#include "sim/wave/lanes.h"

namespace lockstep::sim::wave::check {

/// What the checks know of a word, beside its value.
///
/// If some bits are unknown, the tag is their origin. Otherwise it says which object the word points into.
/// Such tags add and subtract as the words do, so `b + (p - a)` points into `b` however it is bracketed.
struct Shadow {
  bool operator==(const Shadow&) const = default;
  bool isPlain() const { return (unknown | tag) == 0; }

  u32 unknown = 0;  ///< The bits that were never set.
  u32 tag = 0;
};

/// The tag of what was made from a pointer in a way that is not followed.
inline constexpr u32 kMixed = 0x80000000;

/// The tag of a number that a select has chosen, and that may be one of several variables' addresses.
inline constexpr u32 kChosen = 0x40000000;

constexpr bool isPointer(Shadow shadow) {
  return shadow.unknown == 0 && shadow.tag != 0 && shadow.tag != kChosen;
}

constexpr u32 tagSum(u32 a, u32 b) {
  if (a == kChosen || b == kChosen) return a == kChosen && b != 0 ? b : b == kChosen && a != 0 ? a : kChosen;
  return a == kMixed || b == kMixed ? kMixed : a + b;
}

/// The origins that are no load. Where origins meet, the highest is kept.
enum FixedOrigin : u8 { kUnwrittenMemory, kUnsetRegister, kUnsetVariable, kFirstLoadOrigin };

inline constexpr Shadow kUnset{~u32{0}, kUnsetRegister};

/// For a value that needs both words, as an address does. It points where the first does.
constexpr Shadow joined(Shadow first, Shadow second) {
  if (second.unknown == 0) return first;
  return {first.unknown | second.unknown, first.unknown == 0 ? second.tag : std::max(first.tag, second.tag)};
}

/// The shadows of a register. Its lanes are nearly always plain or alike, and those cost only a bit in a
/// mask.
class ShadowRow {
 public:
  /// The lanes that are not plain.
  Mask shadowed() const { return apart_ | alike_; }
  Shadow operator[](unsigned lane) const {
    return (alike_ >> lane & 1) != 0 ? common_ : (apart_ >> lane & 1) != 0 ? shadows_[lane] : Shadow();
  }
  /// If so, they have one shadow.
  bool areAlike(Mask lanes) const { return (lanes & ~alike_) == 0 || (lanes & shadowed()) == 0; }

  void reset(bool isSet) {
    apart_ = 0;
    alike_ = isSet ? 0 : kAllLanes;
    common_ = kUnset;
  }
  void clear(Mask lanes) {
    apart_ &= ~lanes;
    alike_ &= ~lanes;
  }
  void set(unsigned lane, Shadow shadow) {
    clear(Mask{1} << lane);
    apart_ |= Mask{!shadow.isPlain()} << lane;
    shadows_[lane] = shadow;
  }
  void fill(Mask lanes, Shadow shadow) {
    clear(lanes);
    if (shadow.isPlain() || lanes == 0) return;
    if (shadow != common_) forEachLane(alike_, [&](unsigned lane) { set(lane, common_); });
    common_ = shadow;
    alike_ |= lanes;
  }
  void take(const ShadowRow& from, Mask lanes) {
    if (&from == this) return;
    clear(lanes);
    forEachLane(from.apart_ & lanes, [&](unsigned lane) { set(lane, from.shadows_[lane]); });
    fill(from.alike_ & lanes, from.common_);
  }

 private:
  Mask apart_ = 0;
  Mask alike_ = 0;
  Shadow common_;
  std::array<Shadow, kLanes> shadows_;
};

}  // namespace lockstep::sim::wave::check
