#include <algorithm>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/graph/variables.h"
#include "jit/opt/loops/passes.h"
#include "jit/opt/loops/vector_plan.h"

namespace lockstep::opt {
namespace {

constexpr u64 kMaxRounds = 32;
/// Less the counting, which folds away.
constexpr u64 kMaxUnrolledCost = 200;
constexpr unsigned kCountingCost = 3;
constexpr u64 kLeastVectorRounds = 8;

class Unrolling {
 public:
  Unrolling(Graph& graph, bool sparesVectorisable) : g_(graph), sparesVectorisable_(sparesVectorisable) {}

  bool run() {
    for (const Loop& loop : forest_.all()) {
      if (!loop.isSimple()) continue;
      liveOuts_.update();
      Recurrences recurrences(g_, forest_, loop);
      const std::optional<TripCount> count = recurrences.tripCount();
      if (!count || !count->isExact || skip(loop, recurrences, count->backEdges)) continue;
      if (g_[count->backEdges].op != Op::Const) continue;
      const u64 backEdges = g_.f.facts(count->backEdges).ones;
      const unsigned cost = std::max(costOf(g_, loop.blocks), kCountingCost + 1) - kCountingCost;
      if (backEdges == 0 || (backEdges < kMaxRounds && (backEdges + 1) * cost <= kMaxUnrolledCost &&
                             !isSpared(loop, recurrences, backEdges)))
        unroll(loop, backEdges);
    }
    return duplicator_.finish() || hasChanged_;
  }

 private:
  BlockId exitOf(const Loop& loop) const {
    return g_.successors(loop.latch)[g_.successors(loop.latch)[0] == loop.header ? 1 : 0];
  }

  /// Scalars that are unrolled can no longer become vectors.
  bool isSpared(const Loop& loop, Recurrences& recurrences, u64 backEdges) {
    if (!sparesVectorisable_ || backEdges + 1 < kLeastVectorRounds) return false;
    if (!aliasing_) aliasing_.emplace(g_);
    const std::optional<VectorPlan> plan = planVectors(g_, forest_, *aliasing_, loop, recurrences, liveOuts_);
    return plan && plan->lanes >= 4 && (backEdges + 1) % plan->lanes == 0;
  }

  /// If the loop only computes linear values, it jumps past it with their last ones.
  bool skip(const Loop& loop, Recurrences& recurrences, Value backEdges) {
    std::vector<Value> wanted;
    for (const BlockId block : loop.blocks) {
      if (block != loop.latch && forest_.isExiting(loop, block)) return false;
      for (const Value value : g_.insts(block)) {
        if (!effectsOf(g_, value).isRemovable()) return false;
        if (liveOuts_.contains(value)) wanted.push_back(value);
      }
    }
    std::vector<std::pair<Value, Value>> results;
    for (const Value value : wanted) {
      const std::optional<Recurrence> recurrence = recurrences.of(value);
      if (!recurrence) return false;
      results.emplace_back(value, recurrences.at(*recurrence, backEdges));
    }
    duplicator_.redefine(results);
    g_.copyIncoming(exitOf(loop), loop.latch, loop.preheader);
    g_.jump(loop.preheader, exitOf(loop));
    return true;
  }

  // The original stays as the last round.
  void unroll(const Loop& loop, u64 backEdges) {
    const std::size_t latch = std::ranges::find(loop.blocks, loop.latch) - loop.blocks.begin();
    BlockId before = loop.preheader;
    const auto enter = [&](BlockId header, BlockId ownLatch) {
      if (before != loop.preheader) g_.copyIncoming(header, ownLatch, before);
      g_.jump(before, header);
    };
    for (u64 round = 0; round < backEdges; ++round) {
      const std::vector<BlockId> copies = duplicator_.copy(loop.blocks);
      enter(copies[0], copies[latch]);
      before = copies[latch];
    }
    enter(loop.header, loop.latch);
    g_.jump(loop.latch, exitOf(loop));
    hasChanged_ = true;
  }

  Graph& g_;
  const bool sparesVectorisable_;
  std::optional<Aliasing> aliasing_;
  LoopForest forest_{g_};
  LiveOuts liveOuts_{g_, forest_};
  Duplicator duplicator_{g_};
  bool hasChanged_ = false;
};

}  // namespace

bool unrollLoops(Graph& g, bool sparesVectorisable) {
  return !g.context.machine.runsInWaves && Unrolling(g, sparesVectorisable).run();
}

}  // namespace lockstep::opt
