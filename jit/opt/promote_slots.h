#pragma once

#include "jit/ir/module.h"

namespace lockstep::opt {

/// Turns the stack slots of a lowered function into SSA values, in place, where their address goes nowhere
/// but into loads and stores. Returns whether anything changed; a replay then folds what this exposed.
bool promoteSlots(ir::Function& function);

}  // namespace lockstep::opt
