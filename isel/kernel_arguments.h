#pragma once

#include "isel/emission.h"
#include "jit/opt/folder.h"

namespace lockstep::isel {

/// Rewrites a legal GPU kernel so that its parameters are the 32-bit words of its argument segment, in
/// rising order. Each has its byte offset in `attributes.detail`. The arguments start at byte `start`, and
/// are aligned relative to it.
void loadKernelArguments(opt::Folder& folder, const Globals& globals, u32 start, const ir::Function& from,
                         ir::Function& to);

}  // namespace lockstep::isel
