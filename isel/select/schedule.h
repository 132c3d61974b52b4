#pragma once

#include "jit/ir/body.h"

namespace lockstep::isel {

/// Moves each step of a variable that only phis use, such as `p + 8`, to the end of its block. The old value
/// is then dead, so the two can share a register and the edge needs no move.
void sinkInductionIncrements(ir::Body& body);

}  // namespace lockstep::isel
