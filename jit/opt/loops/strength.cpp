// A linear address becomes an invariant base plus the loop's counter, scaled, where the machine can add those
// in the access. Otherwise it becomes a pointer of its own, which is stepped.
#include <algorithm>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/graph/combine.h"
#include "jit/opt/loops/passes.h"
#include "jit/opt/loops/recurrences.h"

namespace lockstep::opt {
namespace {

/// Each takes a register throughout the loop.
constexpr unsigned kMaxNewValues = 6;

class StrengthReduction {
 public:
  StrengthReduction(Graph& graph, const LoopForest& forest, const Loop& loop)
      : g_(graph), f_(graph.f), forest_(forest), loop_(loop), recurrences_(graph, forest, loop) {}

  bool run() {
    std::vector<Value> addresses;
    for (const BlockId block : loop_.blocks) {
      if (!g_.cfg().dominates(block, loop_.latch)) continue;
      for (const Value value : g_.insts(block)) {
        if (g_[value].op == Op::Call) return false;
        if (!isPlainAccess(g_[value])) continue;
        const Value base = splitDisplacement(g_, g_[value].args[0]).base;
        if (g_[base].op == Op::Add && !forest_.isInvariant(loop_, base) && !isFolded(g_[base]) &&
            std::ranges::count(addresses, base) == 0)
          addresses.push_back(base);
        if (addresses.size() > kMaxNewValues) return false;
      }
    }
    // All are described before any is replaced.
    std::vector<std::pair<Value, Recurrence>> linear;
    for (const Value address : addresses) {
      if (const std::optional<Recurrence> recurrence = recurrences_.of(address))
        linear.emplace_back(address, *recurrence);
    }
    for (const Value phi : g_.phis(loop_.header)) {
      const std::optional<Recurrence> counter =
          g_.typeOf(phi).isInt() && !linear.empty() ? recurrences_.of(phi) : std::nullopt;
      if (counter && constantStep(g_, *counter) != 0) counters_.emplace_back(phi, *counter);
    }
    for (const auto& [address, recurrence] : linear) {
      const Value indexed = fromCounter(address, recurrence);
      g_.replace(address, indexed != kNoValue ? indexed : stepped(recurrence));
    }
    return !linear.empty();
  }

 private:
  bool isFolded(const Inst& sum) const {
    if (!g_.context.machine.legality.hasScaledIndex) return false;
    const Inst& term = g_[sum.args[1]];
    const bool isScaled =
        term.op == Op::Shl && g_[term.args[1]].op == Op::Const && f_.fitsIn(term.args[1], 2);
    const auto isAtHand = [&](Value value) {
      return g_[value].op == Op::Phi || forest_.isInvariant(loop_, value);
    };
    return isAtHand(sum.args[0]) && isAtHand(isScaled ? term.args[0] : sum.args[1]);
  }

  Value fromCounter(Value address, const Recurrence& recurrence) {
    const i64 step = constantStep(g_, recurrence);
    for (const auto& [phi, counter] : counters_) {
      const i64 scale = step / constantStep(g_, counter);
      if (!g_.context.machine.legality.hasScaledIndex || g_.typeOf(phi) != g_.typeOf(recurrence.step) ||
          scale * constantStep(g_, counter) != step || scale < 1 || scale > 8 || !isPowerOfTwo(scale))
        continue;
      g_.moveToEnd(loop_.preheader);
      const Value base = g_.offset(recurrence.start, f_.neg(f_.mul(counter.start, scale)));
      g_.moveBefore(address);
      return g_.offset(base, f_.mul(phi, scale));
    }
    return kNoValue;
  }

  Value stepped(const Recurrence& recurrence) {
    const Value phi = g_.addPhi(loop_.header, g_.typeOf(recurrence.start));
    // Before the test, which then stays next to its branch.
    const Value test = g_[g_.terminator(loop_.latch)].args[0];
    g_[test].op == Op::ICmp&& g_[test].block == loop_.latch ? g_.moveBefore(test) : g_.moveToEnd(loop_.latch);
    g_.addIncoming(phi, recurrence.start, loop_.preheader);
    g_.addIncoming(phi, g_.offset(phi, recurrence.step), loop_.latch);
    return phi;
  }

  Graph& g_;
  Folder& f_;
  const LoopForest& forest_;
  const Loop& loop_;
  Recurrences recurrences_;
  std::vector<std::pair<Value, Recurrence>> counters_;
};

}  // namespace

bool reduceStrength(Graph& g) {
  if (g.context.machine.runsInWaves) return false;
  const LoopForest forest(g);
  bool changed = false;
  for (const Loop& loop : forest.all())
    changed |= loop.isSimple() && !g.isFallback(loop.header) && StrengthReduction(g, forest, loop).run();
  g.settle();
  return changed;
}

}  // namespace lockstep::opt
