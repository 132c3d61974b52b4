// The order of the passes. Each runs a bounded number of times, so the whole stays near linear.
#include "jit/opt/schedule.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/verifier.h"
#include "jit/opt/graph/copying.h"
#include "jit/opt/loops/loop_forest.h"
#include "jit/opt/loops/passes.h"
#include "jit/opt/scalar/passes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::opt {
namespace {

/// A call through a pointer may turn direct after each.
constexpr int kInliningRounds = 4;
constexpr int kCleaningRounds = 4;
/// An outer loop may be unrolled once its inner ones are.
constexpr int kUnrollingRounds = 3;
/// Putting a copied block's values into SSA form takes time for each loop around it.
constexpr u32 kMaxLoopDepth = 32;

class Schedule {
 public:
  Schedule(Graph& graph, bool verifies) : g_(graph) {
    if (verifies) verifier_.emplace(graph.context.module);
    verify("read");
  }

  void simplify(InliningState& inlining) {
    run("replace scalars", replaceScalars);
    bool opensMore = fold();
    for (int round = 0; round < kInliningRounds; ++round) {
      if (!run("inline", [&](Graph& g) { return inlineCalls(g, inlining); })) break;
      run("merge blocks", mergeBlocks);
      run("replace scalars", replaceScalars);
      opensMore = fold();
    }
    goOnCleaning(opensMore);
    if (run("loop tail recursion", loopTailRecursion)) clean();
    if (hasLoops()) simplifyLoops();
    finish();
  }

  void tune() {
    if (!hasLoops()) return;
    run("canonicalise loops", canonicaliseLoops);
    if (mayGrow() && run("hoist checks", hoistChecks)) {
      clean();
      hoist();
    }
    if (mayVectorise() && run("vectorise", vectoriseLoops)) {
      fold();
      run("canonicalise loops", canonicaliseLoops);
      unroll(false);
      run("hoist invariants", hoistInvariants);
    }
    if (run("reduce strength", reduceStrength)) run("number values", numberValues);
    removeDeadCode(g_);
    run("sink", sinkInstructions);
    run("merge blocks", mergeBlocks);
  }

 private:
  template <class Pass>
  bool run(std::string_view name, const Pass& pass) {
    const bool changed = pass(g_);
    verify(name);
    return changed;
  }

  void verify(std::string_view pass) {
    if (!verifier_) return;
    const ir::Function function = writeFunction(g_);
    if (const std::optional<ir::Complaint> complaint = verifier_->checkFunction(function))
      internalError(cat("invalid IR after the pass '", pass, "': ", spelling(function[complaint->value].op),
                        ": ", complaint->cause));
  }

  bool mayGrow() const {
    return !g_.source().attrs.has(ir::Attr::OptSize) && !g_.source().attrs.has(ir::Attr::MinSize);
  }
  bool mayVectorise() const {
    return mayGrow() && g_.context.machine.legality.vectorBits >= 128 &&
           !g_.source().attrs.has(ir::Attr::Noimplicitfloat);
  }

  bool hasLoops() {
    if (!g_.hasCycles()) return false;
    const std::span<const ir::Loops::Loop> loops = g_.loops().all();
    std::vector<u32> depths(loops.size());
    for (std::size_t loop = loops.size(); loop-- > 0;) {
      depths[loop] = loops[loop].parent == kNone ? 1 : depths[loops[loop].parent] + 1;
      if (depths[loop] > kMaxLoopDepth) return false;
    }
    return !loops.empty();
  }

  /// Returns whether doing so again is likely to find more.
  bool fold() {
    const bool opensMore = run("number values", numberValues);
    removeDeadCode(g_);
    run("merge blocks", mergeBlocks);
    return opensMore;
  }

  /// What follows a `fold` that gave `opensMore`.
  void goOnCleaning(bool opensMore) {
    for (int round = 1; round < kCleaningRounds; ++round) {
      opensMore |= run("replace scalars", replaceScalars);
      if (run("thread jumps", threadJumps)) {
        run("merge blocks", mergeBlocks);
        opensMore = true;
      }
      if (!opensMore) break;
      opensMore = fold();
    }
    if (run("form selects", formSelects)) run("merge blocks", mergeBlocks);
  }

  void clean() { goOnCleaning(fold()); }

  void hoist() {
    run("canonicalise loops", canonicaliseLoops);
    run("hoist invariants", hoistInvariants);
    if (run("promote memory", promoteMemory)) {
      run("replace scalars", replaceScalars);
      clean();
      run("canonicalise loops", canonicaliseLoops);
    }
  }

  void unroll(bool sparesVectorisable) {
    const auto pass = [&](Graph& g) { return unrollLoops(g, sparesVectorisable); };
    for (int round = 0; round < kUnrollingRounds && g_.hasCycles() && run("unroll loops", pass); ++round) {
      clean();
      hoist();
    }
  }

  void simplifyLoops() {
    run("canonicalise loops", canonicaliseLoops);
    if (run("rotate loops", rotateLoops)) {
      run("merge blocks", mergeBlocks);
      fold();
    }
    hoist();
    run("merge counters", mergeCounters);
    if (run("widen counters", widenCounters)) {
      run("hoist invariants", hoistInvariants);
      run("number values", numberValues);
    }
    removeDeadCode(g_);
    unroll(mayVectorise());
  }

  void finish() {
    removeDeadCode(g_);
    if (run("remove dead stores", removeDeadStores)) removeDeadCode(g_);
    run("merge blocks", mergeBlocks);
    run("sink", sinkInstructions);
    run("mark tail calls", markTailCalls);
  }

  Graph& g_;
  std::optional<ir::Verifier> verifier_;
};

}  // namespace

void simplifyFunction(Graph& g, InliningState& inlining, bool verifies) {
  Schedule(g, verifies).simplify(inlining);
}

// The time of a loop that makes a call in each round goes into that call.
bool hasLoopsToTune(Graph& g) {
  if (!g.hasCycles() || g.context.machine.runsInWaves) return false;
  const LoopForest forest(g);
  return std::ranges::any_of(forest.all(), [&](const Loop& loop) {
    for (const BlockId block : loop.blocks) {
      if (loop.latch != kNone && !g.cfg().dominates(block, loop.latch)) continue;
      for (const Value value : g.insts(block)) {
        if (g[value].op == Op::Call) return false;
      }
    }
    return !loop.blocks.empty();
  });
}

void tuneLoops(Graph& g, bool verifies) { Schedule(g, verifies).tune(); }

}  // namespace lockstep::opt
