#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// One of gpu_intrinsics.def, for any target.
Value lowerGpuIntrinsic(Context& c, const Inst& inst, const Values& arguments);

}  // namespace lockstep::isel::lower
