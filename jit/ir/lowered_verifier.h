#pragma once

#include "jit/ir/complaint.h"
#include "jit/ir/module.h"

namespace lockstep::ir {

/// Checks a sealed function in lowered IR (see lowered_ops.def): its operations and their types, its blocks,
/// phis and dominance. Gives the first fault that it finds.
std::optional<Complaint> verifyLowered(const Function& function);

}  // namespace lockstep::ir
