// The passes that are not about loops. Each takes a settled graph, leaves one, and says whether it changed
// much.
#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// Splits allocas into scalars, and puts those into SSA form.
bool replaceScalars(Graph& g);
/// Folds, numbers values, forwards loads, and decides branches.
bool numberValues(Graph& g);
/// Gives each value's number of uses.
std::vector<u32> removeDeadCode(Graph& g);
bool removeDeadStores(Graph& g);
/// Bypasses empty blocks, and merges chains of blocks.
bool mergeBlocks(Graph& g);
bool threadJumps(Graph& g);
/// Turns small conditionals into selects.
bool formSelects(Graph& g);
/// Moves instructions down into the one block that uses them.
bool sinkInstructions(Graph& g);
bool loopTailRecursion(Graph& g);
/// Lets the calls that can become jumps.
bool markTailCalls(Graph& g);

}  // namespace lockstep::opt
