// A loop qualifies if it is counted and leaves only at its latch, its phis are counters or reductions, and
// its stores walk through memory. Its branches become masks.
#include "jit/opt/loops/vector_plan.h"

#include <ranges>
#include <set>

namespace lockstep::opt {
namespace {

using ir::Intrinsic;
using Kind = VectorPlan::Access::Kind;

constexpr std::size_t kMaxBlocks = 16;
constexpr unsigned kMaxCost = 160;
constexpr std::size_t kMaxConflicts = 12;
constexpr unsigned kImpossible = 1 << 16;

bool fitsLane(Type type) {
  if (type.isVector()) return false;
  return type == ir::kF32 || type == ir::kF64 || (type.isInt() && classOf(type) != 0);
}

class Planner {
 public:
  Planner(Graph& graph, const LoopForest& forest, const Aliasing& aliasing, const Loop& loop,
          Recurrences& recurrences, const LiveOuts& liveOuts)
      : g_(graph),
        forest_(forest),
        aliasing_(aliasing),
        loop_(loop),
        recurrences_(recurrences),
        liveOuts_(liveOuts) {}

  std::optional<VectorPlan> run() {
    if (loop_.blocks.size() > kMaxBlocks || !listInstructions() || scalarCost_ > kMaxCost)
      return std::nullopt;
    const std::optional<TripCount> count = recurrences_.tripCount();
    if (!count || g_.f.bitsOf(count->backEdges) > legality().registerBits) return std::nullopt;
    plan_.backEdges = count->backEdges;
    recurrences_.assumptions = &plan_.assumptions;
    const bool isPossible =
        classifyPhis() && classifyAccesses() && findWidened() && findConflicts() && chooseWidth();
    recurrences_.assumptions = nullptr;
    plan_.widened = std::move(widened_);
    return isPossible ? std::optional(std::move(plan_)) : std::nullopt;
  }

 private:
  const Legality& legality() const { return g_.context.machine.legality; }
  bool isConditional(BlockId block) const { return !g_.cfg().dominates(block, loop_.latch); }
  bool isLiveOut(Value value) const { return liveOuts_.contains(value); }

  bool listInstructions() {
    for (const BlockId block : loop_.blocks) {
      if (block != loop_.latch && forest_.isExiting(loop_, block)) return false;
      for (const Value value : g_.insts(block)) {
        const Inst& inst = g_[value];
        if (inst.op != Op::Phi && inst.op != Op::Br && inst.op != Op::CondBr && !isPlainAccess(inst) &&
            !isSpeculatable(g_, value))
          return false;
        insts_.push_back(value);
        scalarCost_ += inst.op == Op::Shl || inst.type.isPointer() ? 0 : costOf(g_, value);
      }
    }
    return true;
  }

  bool classifyPhis() {
    for (const Value phi : g_.phis(loop_.header)) {
      if (!recurrences_.of(phi) && !addReduction(phi)) return false;
    }
    return true;
  }

  /// What depends on the phi must all be links of one chain, each with the same operation or a choice of
  /// links.
  bool addReduction(Value phi) {
    std::set<Value> chain{phi};
    const Value result = g_.incoming(phi, loop_.latch);
    Op op = Op::None;
    for (const Value value : insts_) {
      const Inst& inst = g_[value];
      const std::span<const Value> operands = g_.operands(value);
      const auto isLink = [&](Value operand) { return chain.contains(operand); };
      const auto links = static_cast<std::size_t>(std::ranges::count_if(operands, isLink));
      if (links == 0 || (inst.op == Op::Phi && inst.block == loop_.header)) continue;
      chain.insert(value);
      if (inst.op == Op::Phi || inst.op == Op::Select) {
        if (inst.op == Op::Phi ? links != operands.size() : links != 2 || isLink(operands[0])) return false;
        continue;
      }
      const Op own = reductionBy(inst, isLink(operands[0]));
      if (links != 1 || own == Op::None || (op != Op::None && op != own)) return false;
      op = own;
    }
    if (op == Op::None || !chain.contains(result) || g_.typeOf(phi) == ir::kI1) return false;
    for (const Value other : g_.phis(loop_.header)) {
      if (other != phi && chain.contains(g_.incoming(other, loop_.latch))) return false;
    }
    plan_.reductions.push_back({phi, result, op});
    return std::ranges::none_of(chain, [&](Value link) { return link != result && isLiveOut(link); });
  }

  static Op reductionBy(const Inst& inst, bool continuesFirst) {
    switch (inst.op) {
      case Op::Add:
      case Op::Mul:
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax: return inst.op;
      case Op::Sub: return continuesFirst ? Op::Add : Op::None;
      case Op::FAdd:
      case Op::FMul: return inst.has(ir::kReassociates) ? inst.op : Op::None;
      case Op::FSub: return inst.has(ir::kReassociates) && continuesFirst ? Op::FAdd : Op::None;
      default: return Op::None;
    }
  }

  bool classifyAccesses() {
    for (const Value value : insts_) {
      const Inst inst = g_[value];
      if (!isPlainAccess(inst)) continue;
      const Type type = inst.op == Op::Load ? inst.type : g_.typeOf(inst.args[1]);
      if (!fitsLane(type) || type == ir::kI1 || g_.typeOf(inst.args[0]) != ir::kPtr) return false;
      const std::optional<Recurrence> address = recurrences_.of(inst.args[0]);
      if (!address) return false;
      const i64 size = type.bits() / 8;
      const i64 step = constantStep(g_, *address);
      const Kind kind = step == size ? Kind::Forward : step == -size ? Kind::Backward : Kind::Scattered;
      const bool isMasked =
          isConditional(inst.block) && (inst.op == Op::Store || !isAlwaysAccessed(inst.args[0], size));
      if (kind == Kind::Scattered && inst.op == Op::Store) return false;
      if (isMasked && (kind != Kind::Forward || !legality().keeps(Op::Intrinsic, Type::vector(type, 4))))
        return false;
      plan_.accesses.push_back({value, kind, *address, static_cast<u64>(size), isMasked});
    }
    return true;
  }

  bool isAlwaysAccessed(Value address, u64 size) const {
    return std::ranges::any_of(insts_, [&](Value value) {
      return isPlainAccess(g_[value]) && g_[value].args[0] == address && !isConditional(g_[value].block) &&
             aliasing_.accessedBy(value).size >= size;
    });
  }

  /// Finds what must be computed in vectors, from the last instruction up.
  bool findWidened() {
    const auto want = [&](Value value) {
      if (!forest_.isInvariant(loop_, value)) widened_.insert(value);
    };
    for (const VectorPlan::Reduction& reduction : plan_.reductions) want(reduction.result);
    for (const Value value : std::views::reverse(insts_)) {
      const Inst inst = g_[value];
      if (inst.op == Op::Store) {
        want(inst.args[1]);
      } else if (inst.op == Op::CondBr && inst.block != loop_.latch) {
        want(inst.args[0]);
      } else if (isLiveOut(value) && !recurrences_.of(value)) {
        want(value);
      }
      if (!widened_.contains(value)) continue;
      if (!fitsLane(inst.type)) return false;
      if (inst.op == Op::Load || (inst.op == Op::Phi && inst.block == loop_.header)) continue;
      for (const Value operand : g_.operands(value)) {
        if (!fitsLane(g_.typeOf(operand))) return false;
        want(operand);
      }
    }
    return true;
  }

  bool findConflicts() {
    for (u32 later = 0; later < plan_.accesses.size(); ++later) {
      for (u32 earlier = 0; earlier < later; ++earlier) {
        const VectorPlan::Access& a = plan_.accesses[earlier];
        const VectorPlan::Access& b = plan_.accesses[later];
        if (g_[a.inst].op == Op::Load && g_[b.inst].op == Op::Load) continue;
        Location first = aliasing_.accessedBy(a.inst);
        Location second = aliasing_.accessedBy(b.inst);
        if (first.base == second.base && a.kind == b.kind && a.size == b.size) {
          // The later access must not reach what the earlier one does in the next few rounds.
          const i64 ahead =
              a.kind == Kind::Forward ? second.offset - first.offset : first.offset - second.offset;
          if (ahead > 0) maxLanes_ = std::min<u64>(maxLanes_, ahead / a.size);
          continue;
        }
        first.size = second.size = Location::kUnknownSize;
        if (!aliasing_.mayAlias(first, second)) continue;
        const auto hasKnownExtent = [&](const VectorPlan::Access& it) {
          return g_.f.isZero(it.address.step) || constantStep(g_, it.address) != 0;
        };
        if (!hasKnownExtent(a) || !hasKnownExtent(b)) return false;
        plan_.conflicts.emplace_back(earlier, later);
      }
    }
    return plan_.conflicts.size() <= kMaxConflicts;
  }

  /// Of one register's worth.
  unsigned costInVectors(Value value) const {
    const Inst& inst = g_[value];
    const Type type = Type::vector(inst.type, 4);
    const bool isByConstant = info(inst.op).operands == 2 && g_[inst.args[1]].op == Op::Const;
    switch (inst.op) {
      case Op::Phi: return inst.block == loop_.header ? 1 : g_.operands(value).size();
      case Op::Mul: return legality().keeps(Op::Mul, type) ? 1 : 6;
      case Op::UDiv:
      case Op::SDiv:
      case Op::URem:
      case Op::SRem: return inst.type.bits() == 64 ? kImpossible : 8;
      case Op::Shl:
      case Op::LShr:
      case Op::AShr:
        if (inst.op == Op::AShr && inst.type.bits() == 64) return 4;
        if (inst.type.bits() == 8) return isByConstant ? 3 : kImpossible;
        return isByConstant || (legality().vectorBits > 128 && inst.type.bits() >= 32) ? 1 : 10;
      case Op::SIToFP: return g_.f.bitsOf(inst.args[0]) <= 32 ? 1 : kImpossible;
      case Op::UIToFP: return g_.f.bitsOf(inst.args[0]) < 32 ? 2 : kImpossible;
      case Op::FPToSI: return inst.type.bits() <= 32 ? 1 : kImpossible;
      case Op::FPToUI: return inst.type.bits() < 32 ? 2 : kImpossible;
      case Op::ICmp: return inst.cond() == Cond::Eq || isSigned(inst.cond()) ? 1 : 2;
      case Op::FCmp:
      case Op::Freeze:
      case Op::ZExt:
      case Op::SExt:
      case Op::Load: return 1;
      case Op::Trunc: return 2;
      case Op::Fshl:
      case Op::Fshr: return g_[inst.args[2]].op == Op::Const ? 3 : kImpossible;
      case Op::SMin:
      case Op::SMax:
      case Op::UMin:
      case Op::UMax:
      case Op::Abs: return legality().keeps(inst.op, type) ? 1 : 4;
      case Op::Intrinsic: return hasVectorForm(intrinsicOf(inst)) ? 1 : kImpossible;
      default: return inst.type == ir::kI1 || legality().keeps(inst.op, type) ? 1 : kImpossible;
    }
  }

  bool hasVectorForm(Intrinsic id) const {
    using enum Intrinsic;
    constexpr Intrinsic kWithForms[] = {FAbs,      Sqrt,     Floor,  Ceil,   FTrunc, Rint,
                                        NearbyInt, CopySign, MinNum, MaxNum, FMulAdd};
    return std::ranges::count(kWithForms, id) != 0 || (id == Fma && legality().keeps(Op::Fma, ir::kF32));
  }

  bool chooseWidth() {
    // As wide as memory and the reductions allow. Wider values in between take several registers.
    unsigned widest = 8;
    for (const VectorPlan::Access& access : plan_.accesses)
      widest = std::max<unsigned>(widest, 8 * access.size);
    for (const VectorPlan::Reduction& reduction : plan_.reductions)
      widest = std::max(widest, g_.f.bitsOf(reduction.phi));
    if (plan_.accesses.empty() && plan_.reductions.empty()) return false;
    const bool isKnown = g_[plan_.backEdges].op == Op::Const;
    const u64 rounds = isKnown ? std::min<u64>(g_.f.facts(plan_.backEdges).ones, 255) + 1 : 256;
    for (const Value value : widened_) widest = std::max(widest, g_.f.bitsOf(value) / 2);
    plan_.lanes = std::bit_floor(std::min<u64>({legality().vectorBits / widest, maxLanes_, rounds}));
    if (plan_.lanes < 2) return false;

    const auto registers = [&](unsigned bits) {
      return static_cast<unsigned>(divideUp(bits * plan_.lanes, legality().vectorBits));
    };
    unsigned cost = 0;
    for (const Value value : widened_) {
      const Op op = g_[value].op;
      cost += costInVectors(value) *
              registers(g_.f.bitsOf(op == Op::ICmp || op == Op::FCmp || op == Op::Trunc ? g_[value].args[0]
                                                                                        : value));
    }
    for (const VectorPlan::Access& access : plan_.accesses) {
      cost += g_[access.inst].op == Op::Store ? 1 : 0;
      cost += access.kind == Kind::Scattered  ? 2 * plan_.lanes
              : access.isMasked               ? 4
              : access.kind == Kind::Backward ? 1
                                              : 0;
    }
    if (4 * cost > 3 * scalarCost_ * plan_.lanes) return false;
    // More parts hide the latency of a reduction and the cost of counting, but leave more rounds over.
    while (plan_.parts < 4 && 2 * plan_.parts * plan_.lanes <= std::min<u64>(rounds / 2, 32) &&
           plan_.parts * cost <= 24)
      plan_.parts *= 2;
    return true;
  }

  Graph& g_;
  const LoopForest& forest_;
  const Aliasing& aliasing_;
  const Loop& loop_;
  Recurrences& recurrences_;
  const LiveOuts& liveOuts_;
  VectorPlan plan_;
  std::vector<Value> insts_;
  std::set<Value> widened_;
  unsigned scalarCost_ = 0;
  u64 maxLanes_ = 64;
};

}  // namespace

std::optional<VectorPlan> planVectors(Graph& g, const LoopForest& forest, const Aliasing& aliasing,
                                      const Loop& loop, Recurrences& recurrences, const LiveOuts& liveOuts) {
  return Planner(g, forest, aliasing, loop, recurrences, liveOuts).run();
}

}  // namespace lockstep::opt
