#pragma once

#include <string>

#include "jit/ir/module.h"

namespace lockstep::text {

/// The module in today's LLVM syntax. Reading it gives the same module, except that an unsupported
/// definition becomes a declaration.
std::string printModule(const ir::Module& module);
/// The same for the globals that `wanted` marks, which must include all that they use.
std::string printModule(const ir::Module& module, const std::vector<bool>& wanted);

/// Whether any of its instructions has a source line.
bool hasLocations(const ir::Function& function);

/// For a GPU module that LLVM is to compile as its front end meant: with every attribute, the version of its
/// code objects, and debug information in which each instruction's line is the number of its location.
std::string printForGpuCompiler(const ir::Module& module);

/// A sealed function, lowered or not, for people to read. Values and blocks show their ids: `%v7`, `b2`.
std::string printFunction(const ir::Module& module, const ir::Function& function);

}  // namespace lockstep::text
