#include "jit/opt/loops/loop_forest.h"

#include <algorithm>

namespace lockstep::opt {

LoopForest::LoopForest(Graph& graph)
    : g_(graph), source_(graph.loops()), loops_(source_.all().size()), blockCount_(graph.blockCount()) {
  const ir::Cfg& cfg = g_.cfg();
  // Inner loops come first.
  for (u32 id = 0; id < loops_.size(); ++id) {
    Loop& loop = loops_[id];
    loop.header = source_.entries(id)[0];
    loop.parent = source_[id].parent;
    if (loop.parent != kNone) loops_[loop.parent].count += loop.count;
    const std::span<const BlockId> sources = cfg.predecessors(loop.header);
    const u32 entering = source_[id].enteringEdges;
    if (entering == 1 && g_[g_.terminator(sources[0])].op == Op::Br) loop.preheader = sources[0];
    if (sources.size() == entering + 1 && cfg.dominates(loop.header, sources.back()))
      loop.latch = sources.back();
  }
  std::vector<u32> nextInside(loops_.size());
  u32 nextOutside = 0;
  for (std::size_t id = loops_.size(); id-- > 0;) {
    u32& next = loops_[id].parent == kNone ? nextOutside : nextInside[loops_[id].parent];
    loops_[id].first = next;
    nextInside[id] = next + 1;
    next += loops_[id].count;
  }
  std::vector<bool> isIrreducible(loops_.size());
  for (const BlockId block : cfg.order()) {
    const u32 id = source_.innermost(block);
    if (id == kNone || loops_[id].count != 1) continue;
    loops_[id].blocks.push_back(block);
    if (block != loops_[id].header && cfg.position(cfg.predecessors(block).back()) >= cfg.position(block))
      isIrreducible[id] = true;
  }
  for (u32 id = 0; id < loops_.size(); ++id) {
    if (isIrreducible[id]) loops_[id].blocks.clear();
  }
}

bool LoopForest::isExiting(const Loop& loop, BlockId block) const {
  return std::ranges::any_of(g_.successors(block), [&](BlockId target) { return !contains(loop, target); });
}

void LiveOuts::update() {
  isLiveOut_.resize(g_.valueCount());
  for (; next_ < g_.valueCount(); ++next_) {
    const BlockId block = g_[Value{next_}].block;
    if (block == kNone) continue;
    for (const Value operand : g_.operands(Value{next_})) {
      const Loop* home = forest_.innermost(g_[operand].block);
      if (home != nullptr && !forest_.contains(*home, block)) isLiveOut_[index(operand)] = true;
    }
  }
}

}  // namespace lockstep::opt
