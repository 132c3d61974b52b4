#pragma once

#include "sim/compare/plans.h"

/// Holds a second module, such as an optimised one, to what the first defines.
namespace lockstep::compare {

/// The same cases for the other module's function of the same name. Variables that only one module can
/// name are left out. Without such a function, the plan says so and has no cases.
Plan carryOver(const Plan& plan, const ir::Module& original, const ir::Module& other);

/// Runs the plan's cases in the reference. A result may be more defined than the plan's, but not less.
Verdict judgeRefinement(const Setting& setting, const Plan& plan);

}  // namespace lockstep::compare
