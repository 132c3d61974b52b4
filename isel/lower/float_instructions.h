#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// Arithmetic on floats, a compare or a conversion.
Value lowerFloatOperation(Context& c, const Inst& inst);
/// One of float_intrinsics.def.
Value lowerFloatIntrinsic(Context& c, const Inst& inst, const Values& arguments);
/// One of those with two results: sincos, frexp or modf.
std::array<Value, 2> lowerFloatPair(Context& c, const Inst& inst, const Values& arguments);
/// A function of the C library, such as `sin`: a call, or an approximation where there is no library.
Value lowerMaths(Context& c, ir::Intrinsic id, Type type, const Values& arguments);

}  // namespace lockstep::isel::lower
