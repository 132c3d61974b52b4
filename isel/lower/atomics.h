#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// An atomic load or store, an atomicrmw, a cmpxchg or a fence.
void lowerAtomic(Context& c, Value value, const Inst& inst);

}  // namespace lockstep::isel::lower
