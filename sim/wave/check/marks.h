#pragma once

#include "jit/ir/module.h"

namespace lockstep::sim::wave::check {

/// Keeps for the checks what machine code would lose: which variable a pointer belongs to, which values were
/// never set, and which loads and stores are atomic. The module computes the same as before.
void addMarks(ir::Module& module, const ir::DataLayout& layout);

}  // namespace lockstep::sim::wave::check
