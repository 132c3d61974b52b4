// Walks backwards, so an instruction's uses are in their final blocks when its turn comes. It moves to the
// block that has them all, if that is in the same loop or in none.
#include <utility>

#include "jit/opt/analysis/effects.h"
#include "jit/opt/scalar/passes.h"

namespace lockstep::opt {

bool sinkInstructions(Graph& g) {
  if (g.order().size() == 1 || g.context.machine.runsInWaves) return false;
  constexpr BlockId kSeveral = kNone - 1;
  std::vector<BlockId> users(g.valueCount(), kNone);
  const auto noteUse = [&](Value value, BlockId block) {
    BlockId& user = users[index(value)];
    user = user == kNone || user == block ? block : kSeveral;
  };
  for (const BlockId block : g.order()) {
    for (const Value phi : g.phis(block)) {
      for (std::size_t i = 0; i < g.operands(phi).size(); ++i)
        noteUse(g.operands(phi)[i], g.body().incomingBlocks(g[phi])[i]);
    }
  }
  const ir::Loops& loops = g.loops();
  bool changed = false;
  for (std::size_t position = g.order().size(); position-- > 0;) {
    const BlockId block = g.order()[position];
    bool writesLater = false;
    for (Value next = g.terminator(block); next != kNoValue && g[next].op != Op::Phi;) {
      const Value value = std::exchange(next, g.previous(next));
      const Inst& inst = g[value];
      const BlockId user = users[index(value)];
      // Only a block that runs less often is worth longer lives for the operands.
      if (user < kSeveral && user != block && g.cfg().predecessors(user).size() == 1 &&
          (loops.innermost(user) == kNone || loops.innermost(user) == loops.innermost(block)) &&
          g[g.first(user)].op != Op::LandingPad && g[g.first(user)].op != Op::Phi) {
        const bool isNext = g.cfg().predecessors(user)[0] == block && !writesLater;
        const bool readsState = inst.op == Op::Load || followsRoundingMode(g, inst);
        const bool isMovable =
            inst.op == Op::Load ? isPlainAccess(inst) : isPure(inst) && inst.op != Op::Freeze;
        if (isMovable && (isNext || !readsState)) {
          g.moveBefore(g.first(user));
          g.move(value);
          changed = true;
        }
      }
      writesLater = writesLater ||
                    (hasTrait(inst.op, ir::kEffect | ir::kReadsMemory) && !effectsOf(g, value).isRemovable());
      for (const Value operand : g.operands(value)) noteUse(operand, inst.block);
    }
  }
  return changed;
}

}  // namespace lockstep::opt
