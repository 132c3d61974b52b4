#pragma once

#include "isel/machine_ir.h"
#include "jit/ir/loops.h"

namespace lockstep::isel {

/// Gives `machine` its blocks, loops and edges, with estimated frequencies, but no instructions.
/// `numbers` receives each IR block's number there.
void buildBlockGraph(const ir::Function& function, const ir::Cfg& cfg, const ir::Loops& sourceLoops,
                     MachineFunction& machine, std::vector<u32>& numbers);

/// The order in which to emit an allocated function's blocks, so that the likeliest edges fall through.
/// Blocks that only jump are bypassed and left out.
std::vector<u32> layOutBlocks(MachineFunction& function);

}  // namespace lockstep::isel
