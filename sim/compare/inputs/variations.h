#pragma once

#include "sim/compare/cases.h"

namespace lockstep::compare {

/// Whether it is a variable that a call may change, and small enough to compare after each.
bool isWatchable(const Setting& setting, const ir::Global& global);

/// Calls near these cases that give an optimiser as little as the function allows: an argument is poison or
/// undef; a buffer holds poison, has the least alignment, or is as short as can be; an exported variable has
/// another value. Each is defined.
std::vector<Case> variationsOf(const Setting& setting, reference::Interpreter& interpreter,
                               const ir::Function& function, std::span<const Case> cases);

}  // namespace lockstep::compare
