#pragma once

#include <optional>

#include "isel/lower/context.h"
#include "targets/x86/lower/constraints.h"

namespace lockstep::targets::x86 {

/// The assembly for a row of x86_instructions.def. `call` has its results and arguments already.
opt::Values lowerInstruction(opt::Folder& f, Statements& statements, ir::Intrinsic id, AssemblyCall call);

/// The same for the intrinsics on frames, the rounding mode and the like. Empty for any other.
std::optional<opt::Values> lowerSystemIntrinsic(opt::Folder& f, Statements& statements, ir::Intrinsic id,
                                                AssemblyCall call);

}  // namespace lockstep::targets::x86
