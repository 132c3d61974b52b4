#pragma once

#include <memory>

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"
#include "sim/launch.h"

namespace lockstep::reference {

/// Runs a copy of the module's kernels, one work-item after another. Where the language leaves a choice, the
/// exact or fused result is taken. Undefined behaviour is a trap, and bits that stay undefined are zero.
std::unique_ptr<sim::Launcher> createLauncher(const ir::Module& module, const ir::DataLayout& layout);

}  // namespace lockstep::reference
