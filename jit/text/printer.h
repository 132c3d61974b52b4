#pragma once

#include <string>

#include "jit/ir/module.h"

namespace lockstep::text {

/// The module in today's LLVM syntax. Reading it gives the same module.
std::string printModule(const ir::Module& module);

}  // namespace lockstep::text
