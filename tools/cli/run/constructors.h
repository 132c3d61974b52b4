#pragma once

#include "jit/ir/module.h"

namespace lockstep::cli {

/// A function like `id` that also calls the module's constructors first and, if asked, its destructors last.
/// It is added to the module, unless there is nothing to call and `id` itself will do.
ir::GlobalId withConstructors(ir::Module& module, ir::GlobalId id, bool destroys);

}  // namespace lockstep::cli
