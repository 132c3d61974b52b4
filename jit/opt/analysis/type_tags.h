#pragma once

#include "jit/ir/module.h"

namespace lockstep::opt {

/// Whether accesses with these two !tbaa nodes may touch the same memory. True for any that is malformed.
bool typeTagsMayAlias(const ir::Module& module, u32 a, u32 b);

}  // namespace lockstep::opt
