#pragma once

#include <string>

#include "targets/targets.h"

namespace lockstep::fuzz {

/// What the compiler under test can take.
enum class Dialect : u8 {
  Everything,  ///< For Lockstep, which takes each target's intrinsics on all the others too.
  Integers,    ///< Large ones with a helper, and no floats, atomics, targets' intrinsics or buffers.
  // The rest are for llc.
  X86,
  Sparc,
  Mips,
  MipsDsp,
  MipsDspR2,
  Gcn,
  R600
};

Dialect llcDialectOf(const targets::TargetSpec& target);

/// The text of one function or kernel, after the helper and the variables whose names start with `name.`.
/// No input makes its behaviour undefined, though floats can leave bits of a result open.
std::string generate(const std::string& name, u64 seed, Dialect dialect);

}  // namespace lockstep::fuzz
