#pragma once

#include "isel/target.h"
#include "jit/ir/module.h"

namespace lockstep::sim::guest {

/// Gives a body to each C function that `module` declares otherwise than the guest's library defines it.
void addAdapters(ir::Module& module, const isel::Target& target);

}  // namespace lockstep::sim::guest
