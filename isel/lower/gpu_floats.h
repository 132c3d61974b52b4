#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// One of the intrinsics on floats in gpu_intrinsics.def, for any target.
Value lowerGpuFloatIntrinsic(Context& c, const Inst& inst, const Values& arguments);
/// A function of the C library, from the approximations that GPUs have.
Value approximateMaths(Context& c, ir::Intrinsic id, Type type, Values arguments);

}  // namespace lockstep::isel::lower
