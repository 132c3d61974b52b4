#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// The address of a function or variable; of a thread-local one, this thread's.
Value lowerGlobal(Context& c, const Inst& inst);

}  // namespace lockstep::isel::lower
