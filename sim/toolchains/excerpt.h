#pragma once

#include <span>

#include "jit/ir/module.h"

namespace lockstep::sim {

/// For each global, whether it is one of `roots` or something that they use.
std::vector<bool> reachedFrom(const ir::Module& module, std::span<const ir::GlobalId> roots);

/// The text of a module that holds `roots` and what they use.
std::string printExcerpt(const ir::Module& module, std::span<const ir::GlobalId> roots);

}  // namespace lockstep::sim
