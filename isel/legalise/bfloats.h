#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel {

/// An operation that makes or takes a bfloat, by way of wider floats. Each result is rounded once, to
/// nearest.
Value computeWithBfloats(Folder& f, const FloatOperation& operation);

}  // namespace lockstep::isel
