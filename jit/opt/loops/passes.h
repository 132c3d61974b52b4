// The passes for loops. Each takes a settled graph, leaves one, and says whether it changed much.
#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// Gives each loop a preheader, and one latch if it has few. The other passes skip a loop without them.
bool canonicaliseLoops(Graph& g);
/// Moves the test from the top of a loop to its bottom.
bool rotateLoops(Graph& g);
/// Computes a counter that trails another from that one.
bool mergeCounters(Graph& g);
bool hoistInvariants(Graph& g);
/// Keeps memory that a loop updates in a variable, which is an alloca for now.
bool promoteMemory(Graph& g);
/// Replaces counters that are extended by wide ones.
bool widenCounters(Graph& g);
/// Unrolls loops with few rounds completely, and drops those that do nothing.
bool unrollLoops(Graph& g, bool sparesVectorisable);
/// Tests the checks in a loop once before it, and keeps a copy with the checks for when that fails.
bool hoistChecks(Graph& g);
bool vectoriseLoops(Graph& g);
/// Steps addresses instead of computing them anew.
bool reduceStrength(Graph& g);

}  // namespace lockstep::opt
