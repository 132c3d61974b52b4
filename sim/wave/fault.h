#pragma once

#include <span>
#include <string>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// Ends a launch. It is thrown inside a wave, and its group adds the place.
struct Fault {
  enum class Kind : u8 { Other, OutOfBounds, Hazard, UseAfterFree, Assertion };

  std::string what;
  u32 lane = kNone;  ///< If one lane is to blame.
  Kind kind = Kind::Other;
  std::string file;  ///< These two are of an assertion.
  u32 line = 0;
};

[[noreturn]] void trap(std::string what, u32 lane = kNone);
[[noreturn]] void trapOutOfBounds(std::string what, u32 lane = kNone);
/// For instructions that may not stand together as they do.
[[noreturn]] void trapOnHazard(std::string what);

/// Reports bytes that the interpreter cannot run.
[[noreturn]] void unknownInstruction(std::span<const u8> bytes);

}  // namespace lockstep::sim::wave
