#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// Any intrinsic but `eh.typeid.for`.
void lowerIntrinsic(Context& c, Value value, const Inst& inst);

}  // namespace lockstep::isel::lower
