#pragma once

#include <string>

#include "jit/ir/module.h"

namespace lockstep::text {

/// The module in today's LLVM syntax. Reading it gives the same module, except that an unsupported
/// definition becomes a declaration.
std::string printModule(const ir::Module& module);
/// The same for the globals that `wanted` marks, which must include all that they use.
std::string printModule(const ir::Module& module, const std::vector<bool>& wanted);

/// A sealed function, lowered or not, for people to read. Values and blocks show their ids: `%v7`, `b2`.
std::string printFunction(const ir::Module& module, const ir::Function& function);

}  // namespace lockstep::text
