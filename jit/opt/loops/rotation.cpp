#include <algorithm>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/graph/variables.h"
#include "jit/opt/loops/loop_forest.h"
#include "jit/opt/loops/passes.h"

namespace lockstep::opt {
namespace {

/// More are the cases of an interpreter, each of which is better off with its own jump back.
constexpr std::size_t kMaxMergedLatches = 4;
constexpr unsigned kMaxCopiedHeader = 24;

/// A latch that only tests for a rare way out, such as an overflow, is not the loop's own test.
bool hasTestAtBottom(const Graph& g, const LoopForest& forest, const Loop& loop) {
  return std::ranges::any_of(g.successors(loop.latch), [&](BlockId target) {
    return !forest.contains(loop, target) && g[g.terminator(target)].op != Op::Unreachable;
  });
}

/// A loop that tests `i + 1` comes out of rotation with one phi for that sum and one for its value a round
/// earlier. The second is the first less its step.
void mergeTrailingCounters(Graph& g, const Loop& loop) {
  for (const Value phi : g.phis(loop.header)) {
    const Value leader = g.incoming(phi, loop.latch);
    if (g[leader].op != Op::Phi || g[leader].block != loop.header || !g.typeOf(phi).isInt()) continue;
    const Inst step = g[g.incoming(leader, loop.latch)];
    if (step.op != Op::Add || step.args[0] != leader || !isSmallConstant(g[step.args[1]])) continue;
    g.moveToEnd(loop.preheader);
    const Value first = g.incoming(leader, loop.preheader);
    const Value lead = g.f.sub(first, g.incoming(phi, loop.preheader));
    if (lead != step.args[1]) continue;
    const i64 distance = g[lead].constant();
    const bool startsWithinRange =
        g[first].op == Op::Const
            ? fitsSigned(g[first].constant(), 7)
            : g[first].op == Op::Add && g[first].has(ir::kNsw) && g[first].args[1] == lead;
    const bool keepsSign =
        step.has(ir::kNsw) && step.type.bits() > 8 && fitsSigned(distance, 7) && startsWithinRange;
    g.moveBefore(g.firstAfterPhis(loop.header));
    g.replace(phi, g.insert({.op = Op::Add,
                             .flags = static_cast<u16>(keepsSign ? ir::kNsw : 0),
                             .type = step.type,
                             .args = {leader, g.f.neg(lead)}}));
  }
}

}  // namespace

bool canonicaliseLoops(Graph& g) {
  if (!g.hasCycles() || g.context.machine.runsInWaves) return false;
  const LoopForest forest(g);
  std::vector<BlockId> sources;
  bool changed = false;
  for (const Loop& loop : forest.all()) {
    if (g[g.firstAfterPhis(loop.header)].op == Op::LandingPad) continue;
    for (const bool areInside : {false, true}) {
      sources.clear();
      for (const BlockId source : g.cfg().predecessors(loop.header)) {
        if (forest.contains(loop, source) == areInside) sources.push_back(source);
      }
      if (areInside ? sources.size() == 1 || sources.size() > kMaxMergedLatches : loop.preheader != kNone)
        continue;
      g.gatherEdges(sources, loop.header);
      changed = true;
    }
  }
  g.settle();
  return changed;
}

bool mergeCounters(Graph& g) {
  const LoopForest forest(g);
  for (const Loop& loop : forest.all()) {
    if (loop.preheader != kNone && loop.latch != kNone) mergeTrailingCounters(g, loop);
  }
  g.settle();
  return false;
}

// The preheader gets its own copy of the header, and the original becomes the latch.
bool rotateLoops(Graph& g) {
  if (g.context.machine.runsInWaves) return false;
  const LoopForest forest(g);
  Duplicator duplicator(g);
  for (const Loop& loop : forest.all()) {
    if (loop.preheader == kNone || loop.latch == kNone || loop.latch == loop.header ||
        g[g.terminator(loop.header)].op != Op::CondBr || !forest.isExiting(loop, loop.header) ||
        hasTestAtBottom(g, forest, loop) || costOf(g, {&loop.header, 1}) > kMaxCopiedHeader)
      continue;
    g.retarget(loop.preheader, loop.header, duplicator.copy({&loop.header, 1})[0]);
  }
  return duplicator.finish();
}

}  // namespace lockstep::opt
