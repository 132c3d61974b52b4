#pragma once

#include <algorithm>
#include <string>

#include "sim/reference/integer.h"
#include "sim/reference/interpreter.h"

namespace lockstep::reference {

/// Why bits are unknown, mildest first.
enum class Doubt : u8 {
  None,
  Padding,  ///< The spare bits of a store whose type is no whole number of bytes.
  Choice,   ///< Some fixed value that the compiler may choose, as after `freeze`.
  Address,
  Undef,
};

using ObjectId = u32;
inline constexpr ObjectId kNoObject = 0;

/// One scalar, or one element of a vector or aggregate. It stands for every value that a correct
/// compiler could give it, and so may know less than the language fixes, but never more.
///
/// With an `object`, the value is that object's address in `space` plus `bits`, and no bit is unknown.
/// A poison lane with a doubt is one that is poison for some of the doubtful values.
struct Lane {
  Lane() = default;
  explicit Lane(Integer value) : bits(std::move(value)), unknown(bits.with(0)) {}
  Lane(const Integer& value, const Integer& mask, Doubt why)
      : bits(value & ~mask), unknown(mask), doubt(mask.isZero() ? Doubt::None : why) {}

  static Lane anything(unsigned width, Doubt why) { return {Integer(width, 0), Integer::ones(width), why}; }
  static Lane poisonous(unsigned width, Doubt why = Doubt::None) {
    Lane lane(Integer(width, 0));
    lane.poison = true;
    lane.doubt = why;
    return lane;
  }
  static Lane boolean(bool value) { return Lane(Integer(1, value ? 1 : 0)); }
  static Lane address(ObjectId object, unsigned space, Integer offset) {
    Lane lane(std::move(offset));
    lane.object = object;
    lane.space = space;
    return lane;
  }

  unsigned width() const { return bits.width(); }
  /// A plain number.
  bool isKnown() const { return !poison && doubt == Doubt::None && object == kNoObject; }
  Integer largest() const { return bits | unknown; }
  bool mayEqual(const Integer& value) const { return poison || (value & ~unknown) == bits; }

  Integer bits;  ///< Zero where unknown.
  Integer unknown;
  ObjectId object = kNoObject;
  u16 space = 0;
  Doubt doubt = Doubt::None;
  bool poison = false;
  bool nonzero = false;  ///< Known despite the unknown bits, as for the result of `memcmp`.
};

inline Doubt worse(Doubt a, Doubt b) { return std::max(a, b); }

inline Execution::Certainty certainty(bool poison, Doubt doubt) {
  using enum Execution::Certainty;
  if (poison && (doubt == Doubt::None || doubt == Doubt::Undef)) return Poison;
  return doubt == Doubt::Undef ? Undef : doubt == Doubt::None ? Fixed : Unspecified;
}

/// Thrown to end a call that does not return.
struct Stop {
  Execution::Status status;
  std::string detail;
};

[[noreturn]] void undefinedBehaviour(std::string what);
[[noreturn]] void notSupported(std::string what);
/// Ends the call because `role`, such as "a branch condition", needs a definite value and `lane` has none.
[[noreturn]] void stopAtDoubt(const Lane& lane, std::string_view role);

inline const Integer& definite(const Lane& lane, std::string_view role) {
  if (!lane.isKnown()) stopAtDoubt(lane, role);
  return lane.bits;
}

}  // namespace lockstep::reference
