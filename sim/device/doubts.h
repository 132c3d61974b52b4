#pragma once

#include <set>

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"

namespace lockstep::sim::device {

inline constexpr std::string_view kDoubtPrefix = "lockstep.doubt.";

/// Leaves it to an optimiser to prove a function's small arrays safe, as it can once it has unrolled their
/// loops.
///
/// Each array becomes trusted, and gets an undefined symbol, its doubt. Its bytes start as the doubt, and an
/// /// index out of range changes the doubt. If the optimised code no longer needs that symbol, neither can
/// matter. Otherwise it must be compiled again, with the symbol among `doubted`, which leaves that array
/// alone.
void addDoubts(ir::Module& module, const ir::TypeLayout& layout, ir::GlobalId function,
               const std::set<std::string>& doubted);

}  // namespace lockstep::sim::device
