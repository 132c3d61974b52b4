#pragma once

#include "jit/ir/module.h"

namespace lockstep::upgrade {

/// Whether only IR from before kernels had a calling convention calls this intrinsic. `name` has its `llvm.`.
inline bool predatesKernels(std::string_view name) { return name.starts_with("llvm.AMDGPU."); }

/// In such IR, a kernel is a function that gives nothing and that nothing uses. `isUsed` goes by global.
void markKernels(ir::Module& module, const std::vector<bool>& isUsed);

}  // namespace lockstep::upgrade
