#pragma once

#include <string>

#include "sim/wave/lanes.h"

namespace lockstep::debug {

/// A generic address tells by its high word which of the others it is in.
enum class Space : u8 { None, Global, Local, Private, Generic };

/// A number, or a pointer to such numbers.
struct Type {
  enum class Kind : u8 {
    Signed,
    Unsigned,
    Float,
    Raw,  ///< A register: a float beside a float, and else signed.
    Lanes,
    Code,
  };

  bool isPointer() const { return pointsInto != Space::None; }
  bool isFloat() const { return kind == Kind::Float && !isPointer(); }
  bool isSigned() const { return (kind == Kind::Signed || kind == Kind::Raw) && !isPointer(); }
  Type element() const { return {kind, bytes}; }
  Type pointerInto(Space space) const { return {kind, bytes, space}; }

  Kind kind = Kind::Signed;
  u8 bytes = 4;
  Space pointsInto = Space::None;
};

/// Of OpenCL's scalar types. `bytes` is 0 for any other name.
Type typeNamed(std::string_view name);
std::string nameOf(Type type);

/// Values are kept in 64 bits: extended if they are signed, and else with zeros above.
u64 normalised(u64 bits, Type type);
double toDouble(u64 bits, Type type);
u64 fromDouble(double number, Type type);

/// `format` is one of gdb's letters, or 0 for the type's own. `f` takes the bits for a float's.
std::string spell(u64 bits, Type type, char format = 0);
/// `#` for each active lane, and `.` for each other one of the first `count`.
std::string drawLanes(sim::wave::Mask lanes, unsigned count);
/// Pads on the left, or with a negative width on the right.
std::string padded(std::string text, int width);

}  // namespace lockstep::debug
