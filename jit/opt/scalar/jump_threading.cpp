// If the edge by which a small block is entered decides its branch, that edge gets a copy of the block that
// jumps straight on. Loop headers are never copied, since that could give a loop a second entry.
#include <algorithm>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/evaluate.h"
#include "jit/opt/graph/variables.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxCopiedCost = 8;
constexpr std::size_t kMaxEdges = 32;
constexpr unsigned kMaxDepth = 4;

class JumpThreading {
 public:
  explicit JumpThreading(Graph& graph) : g_(graph), cfg_(graph.cfg()) {}

  bool run() {
    for (const BlockId block : cfg_.order().subspan(1)) {
      const std::span<const BlockId> sources = cfg_.predecessors(block);
      if (sources.size() < 2 || sources.size() > kMaxEdges || isHeader(block) || isTouched_[block] ||
          !mayCopy(block))
        continue;
      std::vector<std::pair<BlockId, BlockId>> edges;  // A target, if it is known, and a source.
      for (const BlockId source : sources) {
        if (isTouched_[source] || g_.successors(source).size() > kMaxEdges) continue;
        const BlockId target = targetFor(source, block);
        if (target == kNone ? bringsCompare(source, block) : !addsLatch(block, target))
          edges.emplace_back(target, source);
      }
      std::ranges::sort(edges);
      BlockId copy = kNone;
      for (std::size_t i = 0; i < edges.size(); ++i) {
        const auto [target, source] = edges[i];
        if (i == 0 || target != edges[i - 1].first || g_.successors(block).size() == 1 || target == kNone) {
          copy = duplicator_.copy({&block, 1})[0];
          if (target != kNone) g_.jump(copy, target);
        }
        g_.retarget(source, block, copy);
        isTouched_[block] = true;
        for (const BlockId next : g_.successors(copy)) isTouched_[next] = true;
      }
    }
    return duplicator_.finish();
  }

 private:
  bool isHeader(BlockId block) const {
    return cfg_.position(cfg_.predecessors(block).back()) >= cfg_.position(block);
  }
  /// A loop with one latch is easier on the passes for loops.
  bool addsLatch(BlockId block, BlockId target) const {
    return cfg_.position(target) <= cfg_.position(block) && g_.successors(block).size() == 1;
  }

  bool mayCopy(BlockId block) const {
    const Op last = g_[g_.terminator(block)].op;
    if ((last != Op::Br && last != Op::CondBr && last != Op::Switch) ||
        g_.successors(block).size() > kMaxEdges)
      return false;
    const auto isCrowded = [&](BlockId target) { return cfg_.predecessors(target).size() > 8 * kMaxEdges; };
    if (std::ranges::any_of(g_.successors(block), isCrowded)) return false;
    unsigned cost = 0;
    unsigned count = 0;
    for (const Value value : g_.insts(block)) {
      if (hasTrait(g_[value].op, ir::kPinned) || ++count > 6 * kMaxCopiedCost) return false;
      if (value != g_.terminator(block)) cost += costOf(g_, value);
    }
    return cost <= kMaxCopiedCost;
  }

  /// Whether the block only branches on a compare from `source`, which could then branch on it itself.
  bool bringsCompare(BlockId source, BlockId block) {
    const Inst& branch = g_[g_.terminator(block)];
    if (branch.op != Op::CondBr || g_.successors(source).size() != 1 || costOf(g_, {&block, 1}) > 2 ||
        std::ranges::any_of(g_.successors(block), [&](BlockId target) { return isHeader(target); }))
      return false;
    Value value = branch.args[0];
    if (g_[value].op == Op::ICmp && g_[g_[value].args[1]].op == Op::Const) value = g_[value].args[0];
    if (g_[value].op != Op::Phi || g_[value].block != block) return false;
    value = g_.incoming(value, source);
    if (g_[value].op == Op::ZExt) value = g_[value].args[0];
    return g_[value].op == Op::ICmp || g_[value].op == Op::FCmp;
  }

  BlockId targetFor(BlockId source, BlockId block) {
    const Value branch = g_.terminator(block);
    const std::span<const BlockId> targets = g_.successors(block);
    if (g_[branch].op == Op::Br) {
      // A block of phis alone hides their inputs from the branch that follows it.
      const bool hidesInputs = g_.firstAfterPhis(block) == branch && g_[g_.first(targets[0])].op == Op::Phi &&
                               g_.successors(targets[0]).size() > 1 && !isHeader(targets[0]);
      return hidesInputs ? targets[0] : kNone;
    }
    const std::optional<i64> number = valueOnEdge(g_.operands(branch)[0], source, block, 0);
    if (!number) return kNone;
    if (g_[branch].op == Op::CondBr) return targets[*number != 0 ? 0 : 1];
    for (std::size_t i = 1; i < targets.size(); ++i) {
      if (g_[g_.operands(branch)[i]].constant() == *number) return targets[i];
    }
    return targets[0];
  }

  /// What a value is when `block` is entered from `source`.
  std::optional<i64> valueOnEdge(Value value, BlockId source, BlockId block, unsigned depth) {
    if (g_[value].op == Op::Phi && g_[value].block == block)
      return valueBefore(g_.incoming(value, source), source, block);
    const Inst inst = g_[value];
    if (inst.block != block) return valueBefore(value, source, block);
    if (depth == kMaxDepth || !hasTrait(inst.op, ir::kLanewise) || !isScalar(inst.type)) return std::nullopt;
    if (inst.op == Op::ICmp) {
      const auto onEdge = [&](Value it) {
        return g_[it].op == Op::Phi && g_[it].block == block ? g_.incoming(it, source) : it;
      };
      Inst compare = inst;
      compare.args = {onEdge(inst.args[0]), onEdge(inst.args[1])};
      if (const std::optional<i64> known = decidedEarlier(kNoValue, compare, source, block)) return known;
    }
    std::array<i64, 3> numbers{};
    bool areKnown = true;
    for (unsigned i = 0; i < info(inst.op).operands; ++i) {
      const std::optional<i64> number = valueOnEdge(inst.args[i], source, block, depth + 1);
      if ((inst.op == Op::And && number == 0) || (inst.op == Op::Or && number == -1)) return number;
      areKnown = areKnown && number;
      numbers[i] = number.value_or(0);
    }
    const Type first = g_.typeOf(inst.args[0]);
    if (!areKnown || (!first.isInt() && inst.op != Op::ICmp)) return std::nullopt;
    const std::optional<i64> result = evaluate(inst, first.isInt() ? first.bits() : 64, numbers);
    return result ? std::optional(signExtend(*result, inst.type.bits())) : result;
  }

  static bool isScalar(Type type) { return type.isInt() && !type.isVector() && type.bits() <= 64; }

  std::optional<i64> valueBefore(Value value, BlockId source, BlockId block) const {
    const Inst& inst = g_[value];
    if (inst.op == Op::Const && (isScalar(inst.type) || inst.type == ir::kPtr)) return inst.constant();
    return inst.type == ir::kI1 ? decidedEarlier(value, inst, source, block) : std::nullopt;
  }

  /// Whether one of the branches just before the edge has tested this condition, or its negation.
  std::optional<i64> decidedEarlier(Value value, const Inst& test, BlockId source, BlockId block) const {
    for (unsigned step = 0; step < kMaxDepth && !isTouched_[source]; ++step) {
      const Inst& branch = g_[g_.terminator(source)];
      if (branch.op == Op::CondBr && g_.successors(source)[0] != g_.successors(source)[1]) {
        const i64 taken = g_.successors(source)[0] == block ? -1 : 0;
        const Inst& earlier = g_[branch.args[0]];
        if (branch.args[0] == value) return taken;
        if (test.op == Op::ICmp && earlier.op == Op::ICmp && earlier.args == test.args &&
            (earlier.aux | 1) == (test.aux | 1))
          return earlier.aux == test.aux ? taken : ~taken;
      }
      if (cfg_.predecessors(source).size() != 1) break;
      block = source;
      source = cfg_.predecessors(source)[0];
    }
    return std::nullopt;
  }

  Graph& g_;
  const ir::Cfg& cfg_;
  Duplicator duplicator_{g_};
  std::vector<bool> isTouched_ =
      std::vector<bool>(g_.blockCount());  // `cfg_` no longer has its predecessors.
};

}  // namespace

bool threadJumps(Graph& g) { return !g.context.machine.runsInWaves && JumpThreading(g).run(); }

}  // namespace lockstep::opt
