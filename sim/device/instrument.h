#pragma once

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"
#include "sim/wave/variable_descriptor.h"

namespace lockstep::sim::device {

/// Adds code that tells the checks what machine code would lose: which variable a pointer belongs to, which
/// values were never set, and which loads and stores are atomic. The module computes the same as before.
/// Functions whose global is true in `exempt` are left as they are.
wave::Instrumentation instrument(ir::Module& module, const ir::DataLayout& layout,
                                 const std::vector<bool>& exempt = {});

}  // namespace lockstep::sim::device
