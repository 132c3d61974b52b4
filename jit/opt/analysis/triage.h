#pragma once

#include "jit/ir/module.h"

namespace lockstep::opt {

/// A quick look at whether the passes could repay their time. Variables in memory and calls of small
/// functions say that they could. Otherwise, signs that LLVM has optimised the function say that they could
/// not.
bool looksUnoptimised(const ir::Module& module, const ir::Function& function);

}  // namespace lockstep::opt
