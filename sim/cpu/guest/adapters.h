#pragma once

#include "jit/ir/module.h"
#include "targets/targets.h"

namespace lockstep::sim::guest {

/// Gives a body to each C function that `module` declares otherwise than the guest's library defines it.
void addAdapters(ir::Module& module, const targets::TargetSpec& target);

}  // namespace lockstep::sim::guest
