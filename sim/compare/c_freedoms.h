#pragma once

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"

namespace lockstep::compare {

/// What C leaves open in this function of clang's unoptimised IR, or in one that it uses, so that another
/// compiler may rightly differ from clang. Empty if there is nothing.
std::string freedomIn(const ir::Module& module, ir::GlobalId function, const ir::DataLayout& layout);

}  // namespace lockstep::compare
