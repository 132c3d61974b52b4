#pragma once

#include "jit/ir/module.h"

namespace lockstep::runtime {

/// A module whose first global has the signature of the function `id`, and does nothing but give a result of
/// zeros, wherever the ABI puts that.
ir::Module zeroResultFor(const ir::Module& module, ir::GlobalId id);

}  // namespace lockstep::runtime
