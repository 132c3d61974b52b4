#pragma once

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

/// Gives each handler of an interpreter's loop its own copy of the dispatch, range check included. That saves
/// a jump, and lets the predictor tell the handlers apart. Runs after allocation.
void copyDispatch(MachineFunction& function);

}  // namespace lockstep::targets::x86
