#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// A load or store that is neither volatile nor atomic.
inline bool isPlainAccess(const Inst& inst) {
  return (inst.op == Op::Load || inst.op == Op::Store) && inst.aux == 0 && !inst.has(ir::kVolatile);
}
/// A memcpy, memmove or memset that is not volatile.
bool isTransfer(const Graph& g, Value value);
/// The function that a call names, or kNone.
ir::GlobalId calleeOf(const Graph& g, Value call);

inline bool isIndexedLoad(ir::Intrinsic id) {
  return id == ir::Intrinsic::MipsLbux || id == ir::Intrinsic::MipsLhx || id == ir::Intrinsic::MipsLwx;
}
/// Whether its result depends on its operands alone, and it does nothing else. A division may still trap.
inline bool isPure(const Inst& inst) {
  if (inst.op == Op::Intrinsic)
    return (info(intrinsicOf(inst)).traits & (ir::kHasEffect | ir::kCrossLane)) == 0 &&
           !isIndexedLoad(intrinsicOf(inst));
  return inst.op != Op::Phi && inst.op != Op::None &&
         !hasTrait(inst.op, ir::kReadsMemory | ir::kEffect | ir::kPinned | ir::kTerminator);
}
/// Whether it is pure, and may run where the source does not run it.
bool isSpeculatable(const Graph& g, Value value);
bool followsRoundingMode(const Graph& g, const Inst& inst);
/// For an instruction that may write anywhere.
bool maySetRoundingMode(const Inst& inst);

/// An instruction's arguments are a call's, or else its operands.
Effects effectsOf(const Graph& g, Value value);
/// What the attributes of a function, or the C standard, promise of it.
Effects promisedEffects(const ir::Module& module, const ir::Function& function);

/// About how many machine instructions it takes.
unsigned costOf(const Graph& g, Value value);
unsigned costOf(const Graph& g, std::span<const BlockId> blocks);

}  // namespace lockstep::opt
