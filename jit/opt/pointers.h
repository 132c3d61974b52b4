#pragma once

#include "jit/ir/module.h"

namespace lockstep::opt {

/// An alias of a whole global is that global, so that calls through it are direct.
ir::GlobalId resolveAliases(const ir::Module& module, ir::GlobalId id);

/// Whether a pointer into `alloca`, an instruction of `function`, is used for anything but reaching its
/// memory. If none is, only the latest execution's memory can be reached, and one stack slot serves them all.
bool escapes(const ir::Body& function, const ir::Inst& alloca);

/// Whether it has an `alloca` that may run again, or whose size is not constant.
bool growsStack(const ir::Function& function);

}  // namespace lockstep::opt
