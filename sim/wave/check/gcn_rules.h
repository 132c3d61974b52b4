#pragma once

#include "sim/wave/check/flow.h"
#include "targets/gcn/instruction.h"

namespace lockstep::sim::wave::check {

/// For an instruction of the scalar or the vector unit.
const Rule& ruleOf(targets::gcn::Opcode opcode);

}  // namespace lockstep::sim::wave::check
