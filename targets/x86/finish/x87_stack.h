#pragma once

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

/// Rewrites the allocated x87 instructions, which name registers, into those that work on the unit's stack.
void stackifyX87(MachineFunction& function);

}  // namespace lockstep::targets::x86
