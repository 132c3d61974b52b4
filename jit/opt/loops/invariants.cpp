// An instruction moves to the preheader if its operands come from outside the loop, and then perhaps further.
// One that may trap must be sure to run in the first round. That holds in the blocks that dominate the latch,
// up to the first place where the loop can end, or spin in another.
#include <algorithm>

#include "jit/opt/analysis/memory_ssa.h"
#include "jit/opt/loops/loop_forest.h"
#include "jit/opt/loops/passes.h"

namespace lockstep::opt {
namespace {

constexpr unsigned kMaxLevels = 4;
/// In a larger loop, only what runs in every round is worth a register throughout.
constexpr u32 kMaxBlocksToSpeculate = 24;

class Hoisting {
 public:
  explicit Hoisting(Graph& graph) : g_(graph), cfg_(graph.cfg()) {}

  bool run() {
    bool changed = false;
    for (const BlockId block : cfg_.order()) {
      const Loop* loop = forest_.innermost(block);
      if (loop == nullptr) continue;
      if (cfg_.position(cfg_.predecessors(block).back()) >= cfg_.position(block)) {
        const Loop* around = block == loop->header ? forest_.parentOf(*loop) : loop;
        if (around != nullptr) noteEnd(*around, block);
      }
      for (const Value value : g_.insts(block)) {
        const Loop* from = loop;
        for (unsigned level = 0; level < kMaxLevels && from != nullptr && hoist(*from, value); ++level) {
          from = forest_.innermost(from->preheader);
          changed = true;
        }
        if (from == loop && hasTrait(g_[value].op, ir::kEffect | ir::kReadsMemory) &&
            effectsOf(g_, value).mayStop)
          noteEnd(*loop, block);
      }
      if (forest_.isExiting(*loop, block)) noteEnd(*loop, block);
    }
    return changed;
  }

 private:
  u32& endOf(const Loop& loop) { return ends_[&loop - forest_.all().data()]; }
  void noteEnd(const Loop& loop, BlockId block) { endOf(loop) = std::min(endOf(loop), cfg_.position(block)); }

  bool hoist(const Loop& loop, Value value) {
    const Inst inst = g_[value];
    const bool isLoad = inst.op == Op::Load && isPlainAccess(inst);
    if (loop.preheader == kNone || (!isPure(inst) && !isLoad && !isPureCall(value))) return false;
    if (!std::ranges::all_of(g_.operands(value),
                             [&](Value operand) { return forest_.isInvariant(loop, operand); }))
      return false;
    const bool isInEachRound =
        inst.block == loop.header || (loop.latch != kNone && cfg_.dominates(inst.block, loop.latch));
    if (!isInEachRound && g_.loops()[&loop - forest_.all().data()].blockCount > kMaxBlocksToSpeculate)
      return false;
    // The walk has come just this far, so an end in this same block lies before the instruction.
    const bool isSureToRun = isInEachRound && cfg_.position(inst.block) < endOf(loop);
    if (isLoad) {
      const Location location = aliasing_.accessedBy(value);
      const std::optional<u8> alignment = readableAlignment(g_, inst.args[0], location.size);
      const bool isSafe =
          alignment && (*alignment >= inst.alignLog2 || g_.context.machine.legality.sufficientAlignLog2 == 0);
      if ((!isSureToRun && !isSafe) || !memory_.isUnchangedInLoop(location, loop.header)) return false;
      if (!isSureToRun) g_[value].alignLog2 = std::min(inst.alignLog2, alignment.value_or(0));
    } else if ((!isSureToRun && !isSpeculatable(g_, value)) ||
               (followsRoundingMode(g_, inst) && memory_.changesRounding(loop.header))) {
      return false;
    }
    g_.moveToEnd(loop.preheader);
    g_.move(value);
    return true;
  }

  bool isPureCall(Value value) const {
    if (g_[value].op != Op::Call || g_[value].has(ir::kInvoked) || g_.context.machine.runsInWaves)
      return false;
    const Effects effects = effectsOf(g_, value);
    return effects.isRemovable() && effects.reads == Effects::Reach::None;
  }

  Graph& g_;
  const ir::Cfg& cfg_;
  LoopForest forest_{g_};
  Aliasing aliasing_{g_};
  MemorySsa memory_{g_, aliasing_};
  std::vector<u32> ends_ =
      std::vector<u32>(forest_.all().size(), kNone);  // The position of each loop's first.
};

}  // namespace

bool hoistInvariants(Graph& g) { return Hoisting(g).run(); }

}  // namespace lockstep::opt
