#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel::lower {

/// One of x86_intrinsics.def, for any target.
Value lowerX86Intrinsic(Folder& f, const Inst& inst, const Values& arguments);

}  // namespace lockstep::isel::lower
