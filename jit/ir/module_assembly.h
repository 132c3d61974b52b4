#pragma once

#include "jit/ir/module.h"

namespace lockstep::ir {

/// The first statement of the module's `module asm` that may define something or change a symbol. Empty if
/// all are harmless.
std::string_view firstEffectiveStatement(const Module& module);

}  // namespace lockstep::ir
