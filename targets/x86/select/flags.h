#pragma once

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

/// Whether the condition codes matter to the instructions that follow.
bool readsFlags(std::span<const MachineInst> rest);

/// Drops each compare whose answer is still in the condition codes.
void dropRepeatedCompares(MachineFunction& function);

}  // namespace lockstep::targets::x86
