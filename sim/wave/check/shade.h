#pragma once

#include "sim/wave/lanes.h"

namespace lockstep::sim::wave::check {

/// What the checks know of a word, beside its value.
///
/// If some bits are unknown, the tag is their origin. Otherwise it says which object the word points into.
/// Such tags add and subtract as the words do, so `b + (p - a)` points into `b` however it is bracketed.
struct Shade {
  bool isPlain() const { return (unknown | tag) == 0; }

  u32 unknown = 0;  ///< The bits that were never set.
  u32 tag = 0;
};

/// The tag of what was made from a pointer in a way that is not followed.
inline constexpr u32 kMixed = 0x80000000;

constexpr u32 tagSum(u32 a, u32 b) { return a == kMixed || b == kMixed ? kMixed : a + b; }

/// The origins that are no load. Where origins meet, the highest is kept.
enum FixedOrigin : u8 { kUnwrittenMemory, kUnsetRegister, kUnsetVariable, kFirstLoadOrigin };

inline constexpr Shade kUnset{~u32{0}, kUnsetRegister};

/// For a value that needs both words, as an address does. It points where the first does.
constexpr Shade joined(Shade first, Shade second) {
  if (second.unknown == 0) return first;
  return {first.unknown | second.unknown, first.unknown == 0 ? second.tag : std::max(first.tag, second.tag)};
}

/// The shades of a register. Nearly all are plain, and those cost only a bit in a mask.
class ShadeRow {
 public:
  /// The lanes that are not plain.
  Mask shaded() const { return stored_ | unset_; }
  Shade operator[](unsigned lane) const {
    return (stored_ >> lane & 1) != 0 ? shades_[lane] : (unset_ >> lane & 1) != 0 ? kUnset : Shade();
  }

  void reset(bool isSet) {
    stored_ = 0;
    unset_ = isSet ? 0 : kAllLanes;
  }
  void clear(Mask lanes) {
    stored_ &= ~lanes;
    unset_ &= ~lanes;
  }
  void set(unsigned lane, Shade shade) {
    clear(Mask{1} << lane);
    stored_ |= Mask{!shade.isPlain()} << lane;
    shades_[lane] = shade;
  }
  void fill(Mask lanes, Shade shade) {
    shade.isPlain() ? clear(lanes) : forEachLane(lanes, [&](unsigned lane) { set(lane, shade); });
  }
  void take(const ShadeRow& from, Mask lanes) {
    forEachLane(from.stored_ & lanes, [&](unsigned lane) { shades_[lane] = from.shades_[lane]; });
    stored_ ^= (stored_ ^ from.stored_) & lanes;
    unset_ ^= (unset_ ^ from.unset_) & lanes;
  }

 private:
  Mask stored_ = 0;
  Mask unset_ = 0;
  std::array<Shade, kLanes> shades_;
};

}  // namespace lockstep::sim::wave::check
