#pragma once

#include "isel/image/emission.h"
#include "jit/ir/kernel_abi.h"
#include "jit/opt/folder.h"

namespace lockstep::isel {

KernelInfo::Abi loaderAbiOf(ir::KernelAbi abi);

/// Where a kernel's arguments lie.
struct KernelSignature {
  KernelSignature() = default;
  KernelSignature(const ir::Module& module, const ir::Function& kernel, const ir::DataLayout& layout,
                  ir::KernelAbi abi);

  KernelInfo info;        ///< Says nothing yet of registers or memory.
  u32 implicitStart = 0;  ///< The offset of what `ImplicitArguments` points to.
};

/// Rewrites a legal GPU function so that each word that it reads from a launch's records is read once, at its
/// start. The parameters of a kernel, which has a `signature`, become the words of its argument segment; each
/// has its byte offset in `attributes.detail`.
void loadLaunchInputs(opt::Folder& folder, const Globals& globals, const KernelSignature* signature,
                      const ir::Function& from, ir::Function& to);

}  // namespace lockstep::isel
