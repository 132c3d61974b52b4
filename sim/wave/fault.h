#pragma once

#include <span>
#include <string>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// Ends a launch. It is thrown inside a wave, and its group adds the place.
struct Fault {
  std::string what;
  u32 lane = kNone;  ///< If one lane is to blame.
};

[[noreturn]] void trap(std::string what, u32 lane = kNone);

/// Reports bytes that the interpreter cannot run.
[[noreturn]] void unknownInstruction(std::span<const u8> bytes);

}  // namespace lockstep::sim::wave
