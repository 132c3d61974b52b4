// A branch has two arms, each an edge or one block, which meet again. What both arms compute first moves
// above the branch, and a store that ends both moves below. If little is left of them, it runs either way,
// and the phis become selects.
#include <algorithm>

#include <utility>
#include "jit/opt/analysis/effects.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxCost = 6;  // Of both arms and the selects.
constexpr unsigned kMaxArmLength = 12;
constexpr std::size_t kMaxJoinEdges = 32;
constexpr unsigned kExpensive = 2 * kMaxCost;

class Diamond {
 public:
  Diamond(Graph& graph, BlockId head) : g_(graph), head_(head) {}

  bool simplify() {
    const Inst branch = g_[g_.terminator(head_)];
    if (branch.op != Op::CondBr) return false;
    std::array<BlockId, 2> ends{};
    for (std::size_t i = 0; i < 2; ++i) {
      const BlockId target = g_.successors(head_)[i];
      arms_[i] = isArm(target) ? target : head_;
      ends[i] = arms_[i] == head_ ? target : g_.successors(target)[0];
    }
    // An arm may itself be where the other ends.
    for (std::size_t i = 0; i < 2; ++i) {
      if (ends[i] == arms_[1 - i] && ends[i] != head_) ends[1 - i] = std::exchange(arms_[1 - i], head_);
    }
    join_ = ends[0];
    if (ends[0] != ends[1] || arms_[0] == arms_[1] || g_.cfg().predecessors(join_).size() > kMaxJoinEdges)
      return false;
    condition_ = branch.args[0];
    g_.moveToEnd(head_);
    const bool hoisted = arms_[0] != head_ && arms_[1] != head_ && hoistCommon();
    return (branch.aux == 0 && convert()) || hoisted;
  }

 private:
  bool isArm(BlockId block) const {
    if (g_.cfg().predecessors(block).size() != 1 || g_[g_.terminator(block)].op != Op::Br) return false;
    Value value = g_.first(block);
    for (unsigned i = 0; i < kMaxArmLength && value != kNoValue; ++i) value = g_.next(value);
    return value == kNoValue && g_[g_.first(block)].op != Op::Phi;
  }

  bool isMovable(Value value) const {
    return isPure(g_[value]) || (g_[value].op == Op::Load && isPlainAccess(g_[value]));
  }

  bool hoistCommon() {
    bool changed = false;
    for (const Value value : g_.insts(arms_[0])) {
      if (!isMovable(value)) break;
      for (Value& operand : g_.operands(value)) operand = g_.resolve(operand);
      for (const Value twin : g_.insts(arms_[1])) {
        if (!isMovable(twin)) break;
        for (Value& operand : g_.operands(twin)) operand = g_.resolve(operand);
        if (!isSameOperation(g_.body(), g_[value], g_[twin])) continue;
        mergeAccesses(value, twin);
        g_.move(value);
        g_.replace(twin, value);
        changed = true;
        break;
      }
    }
    return changed;
  }

  void mergeAccesses(Value kept, Value other) {
    g_[kept].alignLog2 = std::min(g_[kept].alignLog2, g_[other].alignLog2);
    if (g_.note(kept).tag != g_.note(other).tag) g_.note(kept).tag = kNone;
  }

  /// The stores that end the arms, if they go to one address.
  std::array<Value, 2> commonStores() {
    if (arms_[0] == head_ || arms_[1] == head_) return {};
    const std::array stores{g_.previous(g_.terminator(arms_[0])), g_.previous(g_.terminator(arms_[1]))};
    const Inst& a = g_[stores[0]];
    const Inst& b = g_[stores[1]];
    const bool match = a.op == Op::Store && b.op == Op::Store && isPlainAccess(a) && isPlainAccess(b) &&
                       g_.resolve(a.args[0]) == g_.resolve(b.args[0]) &&
                       g_.typeOf(a.args[1]) == g_.typeOf(b.args[1]);
    return match ? stores : std::array<Value, 2>{};
  }

  unsigned costOfSelect(Type type) const {
    if (type.isAggregate() || type.isVector()) return kExpensive;
    // A choice of floats by integers moves its condition between the two kinds of register.
    if (type.isFloat()) return g_[condition_].op == Op::FCmp ? 2 : kMaxCost;
    return type.isPointer() || type.bits() <= g_.context.machine.legality.registerBits ? 1 : 3;
  }

  unsigned costOfSpeculating(Value value) const {
    const Inst& inst = g_[value];
    if (!isSpeculatable(g_, value)) return kExpensive;
    if (inst.op >= Op::UDiv && inst.op <= Op::SRem) return inst.type.bits() > 64 ? kExpensive : 2;
    if (inst.op == Op::Intrinsic && intrinsicOf(inst) != ir::Intrinsic::FAbs) return kExpensive;
    const Type operand = g_.typeOf(g_.operands(value)[0]);
    if (!inst.type.isFloat() && !operand.isFloat()) return costOf(g_, value);
    const bool isSlow =
        inst.op == Op::FDiv || inst.op == Op::FRem ||
        !g_.context.machine.legality.hasFloat((operand.isFloat() ? operand : inst.type).bits());
    return isSlow ? kExpensive : inst.type.isFloat() == operand.isFloat() ? 1 : 3;
  }

  bool convert() {
    const std::array<Value, 2> stores = commonStores();
    unsigned cost = stores[0] != kNoValue ? costOfSelect(g_.typeOf(g_[stores[0]].args[1])) : 0;
    for (std::size_t i = 0; i < 2; ++i) {
      if (arms_[i] == head_) continue;
      for (const Value value : g_.insts(arms_[i])) {
        for (Value& operand : g_.operands(value)) operand = g_.resolve(operand);
        if (value != stores[i] && g_[value].op != Op::Br) cost += costOfSpeculating(value);
      }
    }
    const auto inputOf = [&](Value phi, std::size_t arm) { return g_.resolve(g_.incoming(phi, arms_[arm])); };
    for (const Value phi : g_.phis(join_)) {
      if (cost > kMaxCost) break;
      if (inputOf(phi, 0) != inputOf(phi, 1)) cost += costOfSelect(g_.typeOf(phi));
    }
    if (cost > kMaxCost) return false;

    for (std::size_t i = 0; i < 2; ++i) {
      if (arms_[i] == head_) continue;
      for (const Value value : g_.insts(arms_[i])) {
        if (value != stores[i] && g_[value].op != Op::Br) g_.move(value);
      }
    }
    const auto select = [&](Value ifTrue, Value ifFalse) {
      return g_.f.select(g_.resolve(condition_), ifTrue, ifFalse);
    };
    if (stores[0] != kNoValue) {
      const Value stored = select(g_[stores[0]].args[1], g_[stores[1]].args[1]);
      g_[stores[0]].args[1] = stored;
      mergeAccesses(stores[0], stores[1]);
      g_.move(stores[0]);
    }
    for (const Value phi : g_.phis(join_))
      g_.addIncoming(phi, select(inputOf(phi, 0), inputOf(phi, 1)), head_);
    g_.jump(head_, join_);
    return true;
  }

  Graph& g_;
  BlockId head_;
  std::array<BlockId, 2> arms_{};  // The head stands for an edge.
  BlockId join_ = kNone;
  Value condition_ = kNoValue;
};

}  // namespace

// Inner ones come first, and may then be arms themselves.
bool formSelects(Graph& g) {
  if (g.context.machine.runsInWaves) return false;
  bool changed = false;
  for (std::size_t position = g.order().size(); position-- > 0;)
    changed |= Diamond(g, g.order()[position]).simplify();
  g.settle();
  return changed;
}

}  // namespace lockstep::opt
