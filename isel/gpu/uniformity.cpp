#include "isel/gpu/uniformity.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"

namespace lockstep::isel {
namespace {

using namespace ir;

bool alwaysDiverges(const Function& function, const Inst& inst) {
  switch (inst.op) {
    case Op::Param: return function.callConv != CallConv::Kernel;
    case Op::AtomicRmw:
    case Op::CmpXchg:
    case Op::Call:
    case Op::CallResult: return true;
    case Op::Intrinsic:
      return (intrinsicOf(inst) >= Intrinsic::WorkItemX && intrinsicOf(inst) <= Intrinsic::WorkItemZ) ||
             intrinsicOf(inst) >= Intrinsic::WriteLane;
    default: return false;
  }
}

}  // namespace

Uniformity::Uniformity(const Function& function, const Structure& structure,
                       const std::function<bool(const Inst&)>& diverges)
    : function_(function), divergent_(function.insts.size()) {
  for (u32 i = 1; i < function.insts.size(); ++i)
    divergent_[i] = alwaysDiverges(function, function.insts[i]) || diverges(function.insts[i]);

  // The order has definitions before their uses, so only what comes round a loop needs another pass.
  for (bool changed = true; changed;) {
    changed = false;
    for (const Value value : function.order) {
      if (isDivergent(value)) continue;
      const Inst& inst = function[value];
      // What stays of the other intrinsics gives one result to the whole wave.
      if (inst.op == Op::Intrinsic) continue;
      if (std::ranges::any_of(function.operands(inst), [&](Value operand) { return isDivergent(operand); }) ||
          (inst.op == Op::Phi && joinsDivergentLanes(inst, structure)))
        divergent_[index(value)] = changed = true;
    }
  }
}

bool Uniformity::joinsDivergentLanes(const Inst& phi, const Structure& structure) const {
  const Region& region = structure.regions[structure.boundaryAfter(phi.block - 1)];
  if (phi.block != region.after() || !isDivergent(region)) return false;
  const Op skipped = function_[function_.operands(phi)[0]].op;
  return region.kind == Region::Kind::Loop || (skipped != Op::Undef && skipped != Op::Poison);
}

}  // namespace lockstep::isel
