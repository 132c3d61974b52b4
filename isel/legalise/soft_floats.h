#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel {

/// Any operation but an intrinsic, by integer instructions and the routines of jit/library/float.ll.
Value computeInSoftware(Folder& f, const FloatOperation& operation);

}  // namespace lockstep::isel
