#pragma once

#include <vector>

#include "targets/gcn/isa/instruction.h"

namespace lockstep::targets::gcn {

/// The operation in each encoding that it has, with each kind of operand and modifier. Empty if the
/// instruction set lacks it.
std::vector<Instruction> samplesOf(Opcode opcode, const InstructionSet& isa, u8 lanes);
/// Each VOPD operation, as the first and as the second.
std::vector<Instruction> dualSamples(const InstructionSet& isa);

}  // namespace lockstep::targets::gcn
