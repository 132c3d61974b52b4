// A check is a branch out of a loop that runs in every round, on an invariant or on a linear value against
// one. Guards before the loop test each for the first round, in order, and so make it safe to hoist the loads
// behind it. Further guards test the last round, and that nothing wraps on the way. If all pass, the check
// passes in each round, and goes. If any fails, an untouched copy of the loop runs instead.
#include <algorithm>

#include "jit/opt/analysis/memory_ssa.h"
#include "jit/opt/graph/variables.h"
#include "jit/opt/loops/passes.h"
#include "jit/opt/loops/recurrences.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxCopiedCost = 160;
constexpr unsigned kMaxDepth = 6;

struct Analyses {
  Graph& g;
  LoopForest forest{g};
  Aliasing aliasing{g};
  MemorySsa memory{g, aliasing};
  Duplicator duplicator{g};
};

class CheckHoisting {
 public:
  CheckHoisting(Analyses& analyses, const Loop& loop)
      : a_(analyses), g_(analyses.g), f_(g_.f), loop_(loop), recurrences_(g_, analyses.forest, loop) {}

  void run() {
    for (const BlockId block : loop_.blocks) {
      if (g_.cfg().dominates(block, loop_.latch)) spine_.push_back(block);
    }
    if (!isWorthCopying() || costOf(g_, loop_.blocks) > kMaxCopiedCost) return;
    const std::vector<BlockId> copies = a_.duplicator.copy(loop_.blocks);
    for (const BlockId copy : copies) g_.markFallback(copy);
    fallback_ = g_.addBlock();
    g_.jump(fallback_, copies[0]);
    g_.copyIncoming(copies[0], loop_.preheader, fallback_);

    bool isSureToRun = true;
    for (const BlockId block : loop_.blocks) {
      const bool isInEachRound = std::ranges::count(spine_, block) != 0;
      for (const Value value : g_.insts(block)) {
        if (isInEachRound && mayHoist(value, isSureToRun)) {
          g_.moveToEnd(recurrences_.home);
          g_.move(value);
        }
        isSureToRun = isSureToRun && !effectsOf(g_, value).mayStop;
      }
      if (block != loop_.latch && a_.forest.isExiting(loop_, block))
        isSureToRun = isInEachRound && guardFirstRound(block) && isSureToRun;
    }
    const std::optional<TripCount> count = recurrences_.tripCount();
    for (const Check& check : checks_) {
      if (!check.bounds.empty() && (!count || !count->isExact)) continue;
      for (const Bound& bound : check.bounds) guardLastRound(bound, count.value_or(TripCount{}).backEdges);
      g_.jump(check.block, check.onward);
    }
    g_.copyIncoming(loop_.header, loop_.preheader, recurrences_.home);
  }

 private:
  struct Bound {
    Cond cond;
    Recurrence index;
    Value limit;
  };
  struct Check {
    BlockId block;
    BlockId onward;
    std::vector<Bound> bounds;
  };

  bool isInvariant(Value value) const { return a_.forest.isInvariant(loop_, value); }

  /// Whether the value does not change once loads are hoisted, or with `mayCount`, only by a counter.
  bool looksLinear(Value value, bool mayCount, unsigned depth) {
    if (isInvariant(value)) return true;
    const Inst inst = g_[value];
    if (inst.op == Op::Phi) return mayCount && recurrences_.of(value);
    const bool isLoad = inst.op == Op::Load && isPlainAccess(inst);
    if (depth == kMaxDepth || (!isPure(inst) && !isLoad) || info(inst.op).operands == ir::kList) return false;
    const bool counts = mayCount && (inst.op == Op::Add || inst.op == Op::Sub || inst.op == Op::Mul ||
                                     inst.op == Op::Shl || inst.op == Op::Trunc);
    for (unsigned i = 0; i < info(inst.op).operands; ++i) {
      if (!looksLinear(inst.args[i], counts, depth + 1)) return false;
    }
    return !isLoad || a_.memory.isUnchangedInLoop(a_.aliasing.accessedBy(value), loop_.header);
  }

  bool looksLikeCheck(Value condition, bool isCounted, unsigned depth) {
    const Inst inst = g_[condition];
    if (looksLinear(condition, false, 0)) return true;
    if ((inst.op == Op::And || inst.op == Op::Or) && depth < 2)
      return looksLikeCheck(inst.args[0], isCounted, depth + 1) &&
             looksLikeCheck(inst.args[1], isCounted, depth + 1);
    if (inst.op != Op::ICmp || isEquality(inst.cond()) || !isCounted) return false;
    const bool isFirstFixed = looksLinear(inst.args[0], false, 0);
    return looksLinear(inst.args[isFirstFixed ? 1 : 0], true, 0) &&
           (isFirstFixed || looksLinear(inst.args[1], false, 0));
  }

  bool isWorthCopying() {
    const Inst last = g_[g_.terminator(loop_.latch)];
    const Inst test = g_[last.args[0]];
    const bool isCounted = last.op == Op::CondBr && test.op == Op::ICmp &&
                           looksLinear(test.args[0], true, 0) && looksLinear(test.args[1], true, 0);
    return std::ranges::any_of(spine_, [&](BlockId block) {
      const Inst branch = g_[g_.terminator(block)];
      return block != loop_.latch && branch.op == Op::CondBr && a_.forest.isExiting(loop_, block) &&
             looksLikeCheck(branch.args[0], isCounted, 0);
    });
  }

  bool mayHoist(Value value, bool isSureToRun) {
    const Inst& inst = g_[value];
    const bool isLoad = inst.op == Op::Load && isPlainAccess(inst);
    if ((!isPure(inst) && !isLoad) ||
        !std::ranges::all_of(g_.operands(value), [&](Value it) { return isInvariant(it); }))
      return false;
    if (isLoad)
      return isSureToRun && a_.memory.isUnchangedInLoop(a_.aliasing.accessedBy(value), loop_.header);
    return (isSureToRun || isSpeculatable(g_, value)) && !followsRoundingMode(g_, inst);
  }

  void guard(Value holds) {
    const BlockId next = g_.addBlock();
    g_.branch(recurrences_.home, holds, next, fallback_, ir::Likely::True);
    g_.jump(next, loop_.header);
    g_.moveToEnd(recurrences_.home = next);
  }

  /// Lists what must hold for `condition` to be `wanted`. False if that is not known for all rounds.
  bool collect(Value condition, bool wanted, std::vector<std::pair<Value, bool>>& fixed,
               std::vector<Bound>& bounds, unsigned depth) {
    const Inst inst = g_[condition];
    if (isInvariant(condition)) {
      fixed.emplace_back(condition, wanted);
      return true;
    }
    if (inst.op == (wanted ? Op::And : Op::Or) && depth < 2)
      return collect(inst.args[0], wanted, fixed, bounds, depth + 1) &&
             collect(inst.args[1], wanted, fixed, bounds, depth + 1);
    if (inst.op != Op::ICmp || isEquality(inst.cond())) return false;
    const std::size_t side = isInvariant(inst.args[0]) ? 1 : 0;
    const std::optional<Recurrence> index =
        isInvariant(inst.args[1 - side]) ? recurrences_.of(inst.args[side]) : std::nullopt;
    if (!index || constantStep(g_, *index) == 0) return false;
    const Cond cond = wanted ? inst.cond() : negated(inst.cond());
    bounds.push_back({side == 0 ? cond : swapped(cond), *index, inst.args[1 - side]});
    return true;
  }

  bool guardFirstRound(BlockId block) {
    const Inst branch = g_[g_.terminator(block)];
    if (branch.op != Op::CondBr) return false;
    const bool staysIfTrue = a_.forest.contains(loop_, g_.successors(block)[0]);
    Check check{block, g_.successors(block)[staysIfTrue ? 0 : 1]};
    std::vector<std::pair<Value, bool>> fixed;
    if (!collect(branch.args[0], staysIfTrue, fixed, check.bounds, 0)) return false;
    g_.moveToEnd(recurrences_.home);
    for (const auto& [condition, wanted] : fixed) guard(wanted ? condition : f_.bitNot(condition));
    for (const Bound& bound : check.bounds) guard(f_.icmp(bound.cond, bound.index.start, bound.limit));
    checks_.push_back(std::move(check));
    return true;
  }

  void guardLastRound(const Bound& bound, Value backEdges) {
    g_.moveToEnd(recurrences_.home);
    const Value passes = f_.icmp(bound.cond, recurrences_.at(bound.index, backEdges), bound.limit);
    guard(f_.bitAnd(passes, recurrences_.staysInRange(bound.index, backEdges, isSigned(bound.cond))));
  }

  Analyses& a_;
  Graph& g_;
  Folder& f_;
  const Loop& loop_;
  Recurrences recurrences_;
  std::vector<BlockId> spine_;  // The blocks that dominate the latch.
  std::vector<Check> checks_;
  BlockId fallback_ = kNone;
};

}  // namespace

bool hoistChecks(Graph& g) {
  if (g.context.machine.runsInWaves) return false;
  Analyses analyses{g};
  for (const Loop& loop : analyses.forest.all()) {
    if (loop.isSimple() && !g.isFallback(loop.header)) CheckHoisting(analyses, loop).run();
  }
  return analyses.duplicator.finish();
}

}  // namespace lockstep::opt
