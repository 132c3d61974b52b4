#pragma once

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"
#include "sim/wave/debug_info.h"

namespace lockstep::sim::device {

/// Inlines the calls of functions that have source lines, and gives their code locations that name the calls.
/// A back end would inline them too, but forget where. Recursion stays, and so does `noinline` if
/// `keepsCalls`. Gives the functions that are left.
std::vector<ir::GlobalId> flatten(ir::Module& module, const ir::TypeLayout& layout,
                                  std::span<const ir::GlobalId> roots, wave::DebugInfo& info,
                                  bool keepsCalls);

}  // namespace lockstep::sim::device
