#pragma once

#include <span>
#include <string>

#include "targets/targets.h"

/// What the user's own flags make of a target. Correct code for another processor or ABI would fail on
/// Lockstep's machine, and llc would get the blame.
namespace lockstep::llc {

struct Variant {
  std::string obstacle;  ///< Why the target cannot run the code, if it cannot.
  bool hasWideWaves = false;
  bool hasSoftFloat = false;
  bool mayExceedHost = false;  ///< The code may use instructions that this machine or the emulator lacks.
  bool namesProcessor = false;
  bool hasSse2 = false;  ///< For 32-bit x86.
};

/// Such as `mcpu` for `--mcpu=v9`, and `O` for `-O2`.
std::string_view nameOfFlag(std::string_view flag);

Variant variantOf(const targets::TargetSpec& target, std::span<const std::string> flags);

}  // namespace lockstep::llc
