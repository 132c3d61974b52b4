#include <algorithm>

#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

/// Finding a phi's input takes time in proportion to their number.
constexpr std::size_t kMaxPhiInputs = 64;

bool leadsTo(const Graph& g, BlockId from, BlockId to) {
  return std::ranges::count(g.successors(from), to) != 0;
}

// From the last block to the first, so that a block's target is no longer empty when its turn comes.
bool bypassEmptyBlocks(Graph& g) {
  bool changed = false;
  for (std::size_t position = g.order().size(); position-- > 1;) {
    const BlockId block = g.order()[position];
    if (g[g.first(block)].op != Op::Br) continue;
    const BlockId target = g.successors(block)[0];
    // Loops keep their latches.
    if (g.cfg().position(target) <= position) continue;
    const bool hasPhis = g[g.first(target)].op == Op::Phi;
    if (hasPhis && g.operands(g.first(target)).size() > kMaxPhiInputs) continue;
    for (const BlockId source : g.cfg().predecessors(block)) {
      if (g.cfg().position(source) >= position || g.successors(source).size() > kMaxPhiInputs) continue;
      if (hasPhis && leadsTo(g, source, target)) {
        bool agrees = true;
        for (const Value phi : g.phis(target))
          agrees = agrees && g.incoming(phi, source) == g.incoming(phi, block);
        if (!agrees) continue;
      }
      g.copyIncoming(target, block, source);
      g.retarget(source, block, target);
      if (g[g.terminator(source)].op == Op::CondBr && g.successors(source)[0] == g.successors(source)[1])
        g.jump(source, target);
      changed = true;
    }
  }
  g.settle();
  return changed;
}

bool mergeChains(Graph& g) {
  bool changed = false;
  for (const BlockId block : g.order()) {
    while (g[g.terminator(block)].op == Op::Br && g.cfg().predecessors(g.successors(block)[0]).size() == 1) {
      const BlockId next = g.successors(block)[0];
      for (const Value phi : g.phis(next)) g.replace(phi, g.operands(phi)[0]);
      g.remove(g.terminator(block));
      g.moveTail(g.first(next), block);
      changed = true;
    }
  }
  g.settle();
  return changed;
}

}  // namespace

bool mergeBlocks(Graph& g) {
  const bool merged = mergeChains(g);
  if (g.context.machine.runsInWaves || !bypassEmptyBlocks(g)) return merged;
  mergeChains(g);
  return true;
}

}  // namespace lockstep::opt
