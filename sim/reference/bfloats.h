#pragma once

#include "sim/reference/ieee.h"
#include "sim/reference/lane.h"

/// A float's width names its format, and a bfloat has half's. So while it is a number and not just bits, it
/// holds its leading bit as x86_fp80 does, which gives it a width of its own. Each of these leaves any other
/// type as it is.
namespace lockstep::reference {

inline ir::Type formatOf(ir::Type type) {
  return type.isBfloat() ? type.withElement(ir::Type::floating(ieee::kBfloatWidth)) : type;
}

Lane inFormat(ir::Type type, const Lane& stored);
Lane asStored(ir::Type type, const Lane& number);
inline Integer inFormat(ir::Type type, const Integer& stored) { return inFormat(type, Lane(stored)).bits; }
inline Integer asStored(ir::Type type, const Integer& number) { return asStored(type, Lane(number)).bits; }

}  // namespace lockstep::reference
