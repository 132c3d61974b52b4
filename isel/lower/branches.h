#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel::lower {

void lowerSwitch(opt::Rewriter& r, const Inst& inst);
void lowerIndirectBranch(opt::Rewriter& r, const Inst& inst);

/// Turns a branch on an `and` or `or` of conditions into one branch for each. On a CPU that costs less than
/// computing and combining them. False if it made no branch.
bool splitBranch(opt::Rewriter& r, const Inst& inst);

}  // namespace lockstep::isel::lower
