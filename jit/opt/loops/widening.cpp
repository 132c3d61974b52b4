// A counter whose step cannot wrap has the same values when it is counted in a wider type. So has any
// arithmetic on it that cannot wrap. Extending such a value then needs no instruction in the loop, and the
// addresses made from it are evidently linear.
#include <map>

#include "jit/opt/loops/loop_forest.h"
#include "jit/opt/loops/passes.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxDepth = 5;

class Widening {
 public:
  explicit Widening(Graph& graph)
      : g_(graph), f_(graph.f), wide_(graph.context.machine.legality.registerType()) {}

  bool run() {
    forEachInLoop([&](Value value, const Inst& inst) {
      if ((inst.op != Op::SExt && inst.op != Op::ZExt) || inst.type != wide_) return;
      // Both extensions are the same for a number without a sign.
      for (const bool bySign : {true, false}) {
        if ((bySign != (inst.op == Op::SExt) && !f_.isNonNegative(inst.args[0])) ||
            !leadsToCounter(inst.args[0], bySign, 0))
          continue;
        g_.moveBefore(value);
        return g_.replace(value, widened(inst.args[0], bySign));
      }
    });
    if (counters_.empty()) return false;
    forEachInLoop([&](Value value, const Inst& inst) {
      if (inst.op == Op::ICmp) widenCompare(value, inst);
    });
    for (const auto& [narrow, counter] : counters_) {
      const Value before = g_[narrow].op == Op::Phi ? g_.firstAfterPhis(g_[narrow].block) : narrow;
      g_.moveBefore(before);
      g_.replace(narrow, g_.insert({.op = Op::Trunc, .type = g_.typeOf(narrow), .args = {counter.wide}}));
    }
    g_.settle();
    return true;
  }

 private:
  struct Counter {
    Value wide;
    bool bySign;
  };

  template <class Visit>
  void forEachInLoop(const Visit& visit) {
    for (const BlockId block : g_.order()) {
      if (forest_.innermost(block) == nullptr) continue;
      for (const Value value : g_.insts(block)) visit(value, Inst(g_[value]));
    }
  }

  static ir::InstFlag flagFor(bool bySign) { return bySign ? ir::kNsw : ir::kNuw; }

  /// The step of a phi that counts without wrapping, or kNoValue.
  Value incrementOf(Value phi, bool bySign) {
    const Loop* loop = forest_.innermost(g_[phi].block);
    if (loop == nullptr || loop->header != g_[phi].block || loop->preheader == kNone || loop->latch == kNone)
      return kNoValue;
    const Value next = g_.incoming(phi, loop->latch);
    const Inst& step = g_[next];
    if (step.op != Op::Add || !step.has(flagFor(bySign))) return kNoValue;
    const Value other = step.args[step.args[0] == phi ? 1 : 0];
    const bool counts = (step.args[0] == phi || step.args[1] == phi) && forest_.isInvariant(*loop, other);
    return counts && (!counters_.contains(phi) || counters_.at(phi).bySign == bySign) ? next : kNoValue;
  }

  bool leadsToCounter(Value value, bool bySign, unsigned depth) {
    const Inst& inst = g_[value];
    if (inst.op == Op::Phi) return incrementOf(value, bySign) != kNoValue;
    const bool isLinear = inst.op == Op::Add || inst.op == Op::Sub || inst.op == Op::Mul ||
                          (inst.op == Op::Shl && g_[inst.args[1]].op == Op::Const);
    if (depth == kMaxDepth || !isLinear || !inst.has(flagFor(bySign))) return false;
    // A part that belongs to an outer loop is extended there.
    const auto leads = [&](Value operand) {
      return forest_.innermost(g_[operand].block) == forest_.innermost(inst.block) &&
             leadsToCounter(operand, bySign, depth + 1);
    };
    return leads(inst.args[0]) || leads(inst.args[1]);
  }

  Value widened(Value value, bool bySign, unsigned depth = 0) {
    if (const auto known = counters_.find(value); known != counters_.end() && known->second.bySign == bySign)
      return known->second.wide;
    const Inst inst = g_[value];
    if (!leadsToCounter(value, bySign, depth)) return f_.resize(value, wide_, bySign);
    if (inst.op == Op::Phi) return addCounter(value, bySign);
    const Value left = widened(inst.args[0], bySign, depth + 1);
    const Value right = widened(inst.args[1], bySign, depth + 1);
    return f_.emit({.op = inst.op, .flags = flagFor(bySign), .type = wide_, .args = {left, right}});
  }

  Value addCounter(Value phi, bool bySign) {
    const Graph::Cursor cursor = g_.cursor();
    const Loop& loop = *forest_.innermost(g_[phi].block);
    const Value next = incrementOf(phi, bySign);
    g_.moveToEnd(loop.preheader);
    const Value start = f_.resize(g_.incoming(phi, loop.preheader), wide_, bySign);
    const Value step = f_.resize(g_[next].args[g_[next].args[0] == phi ? 1 : 0], wide_, bySign);
    const Value wide = g_.addPhi(loop.header, wide_);
    g_.moveBefore(next);
    const Value wideNext = g_.insert({.op = Op::Add, .flags = ir::kNsw, .type = wide_, .args = {wide, step}});
    g_.addIncoming(wide, start, loop.preheader);
    g_.addIncoming(wide, wideNext, loop.latch);
    counters_[phi] = {wide, bySign};
    counters_[next] = {wideNext, bySign};
    g_.restore(cursor);
    return wide;
  }

  void widenCompare(Value compare, const Inst& inst) {
    for (std::size_t side = 0; side < 2; ++side) {
      const auto counter = counters_.find(inst.args[side]);
      const Value other = inst.args[1 - side];
      // Extending by sign keeps both orders.
      if (counter == counters_.end() || (isSigned(inst.cond()) && !counter->second.bySign) ||
          !forest_.isInvariant(*forest_.innermost(inst.block), other))
        continue;
      g_.moveBefore(compare);
      const Value limit = widened(other, counter->second.bySign, kMaxDepth);
      return g_.replace(compare,
                        f_.icmp(side == 0 ? inst.cond() : swapped(inst.cond()), counter->second.wide, limit));
    }
  }

  Graph& g_;
  Folder& f_;
  const Type wide_;
  LoopForest forest_{g_};
  std::map<Value, Counter> counters_;  // By the narrow phi, and by its next value.
};

}  // namespace

bool widenCounters(Graph& g) { return Widening(g).run(); }

}  // namespace lockstep::opt
