#pragma once

#include "sim/compare/cases.h"

namespace lockstep::compare {

/// Calls near these cases that give an optimiser as little as the function allows: an argument is poison or
/// undef, or a buffer holds poison, has the least alignment, or is as short as can be. Each is defined.
std::vector<Case> variationsOf(const Setting& setting, reference::Interpreter& interpreter,
                               const ir::Function& function, std::span<const Case> cases);

}  // namespace lockstep::compare
