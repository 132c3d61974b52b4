#include "jit/ir/intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {

using enum Opcode;
using ir::Intrinsic;
using isel::defOf;
using isel::phys;
using isel::Region;
using isel::useOf;

VReg Selector::savedExec(u32 region) {
  if (savedExecs_[region] == isel::kNoVReg) savedExecs_[region] = newReg(kMask);
  return savedExecs_[region];
}

void Selector::selectBlockStart(ir::BlockId block) {
  if (block != 0) {
    const u32 id = structure_.boundaryAfter(block - 1);
    const Region& region = structure_.regions[id];
    if (region.after() == block && uniformity_->isDivergent(region))
      emit(kRestoreExec, {useOf(savedExec(id))});
  }
  for (auto next = addresses_.lower_bound({block, 0, INT64_MIN}); next != addresses_.end();
       next = addresses_.erase(next)) {
    const auto& [start, global, offset] = next->first;
    if (start != block) break;
    emit(kGlobalAddress, {defOf(next->second[0]),
                          defOf(next->second[1]).with(isel::kNext),
                          {.kind = MachineOperand::Kind::Global, .id = global, .value = offset}});
  }
  if (block + 1 < body().blocks.size()) {
    const u32 id = structure_.boundaryAfter(block);
    const Region& region = structure_.regions[id];
    if (region.kind == Region::Kind::Loop && region.before() == block && uniformity_->isDivergent(region))
      emit(machineOpcode(s_mov_b64), {defOf(savedExec(id)), phys(kExec)});
  }
}

void Selector::branch(const Inst& inst) {
  if (!isDivergent(inst.args[0])) {
    setScc(inst.args[0]);
    emit(kBranchOnScc, {successor(0), successor(1)});
    return;
  }
  const MachineOperand mask = laneMask(inst.args[0]);
  const u32 id = structure_.boundaryAfter(inst.block);
  if (structure_.regions[id].kind == Region::Kind::If)
    emit(machineOpcode(s_mov_b64), {defOf(savedExec(id)), phys(kExec)});
  emit(kBranchOnMask, {mask, successor(0), successor(1)});
}

void Selector::intrinsic(const Inst& inst) {
  const Intrinsic id = intrinsicOf(inst);
  if ((info(id).traits & ir::kCrossLane) != 0) return crossLanes(inst);
  if (id >= Intrinsic::WorkItemX && id <= Intrinsic::WorkGroupZ) return result(launchId(id));
  if (id == Intrinsic::Barrier) {
    emit(machineOpcode(s_barrier), {});
  } else if (id == Intrinsic::Clock) {
    emitList(machineOpcode(s_memtime), rootResults());
  } else if (id != Intrinsic::WaveBarrier) {
    noRule(inst);
  }
}

void Selector::crossLanes(const Inst& inst) {
  const Intrinsic id = intrinsicOf(inst);
  const std::span<const Value> in = body().operands(inst);
  const auto word = [&](std::size_t i) { return useOf(inRegister(in[i], kVgpr)); };
  const auto number = [&](std::size_t i) { return isel::imm(def(in[i]).constant()); };
  if ((id == Intrinsic::PullLanes && !isa_.has(ds_bpermute_b32)) ||
      (id == Intrinsic::PushLanes && !isa_.has(ds_permute_b32)) ||
      (id == Intrinsic::ShiftLanes && !isa_.hasDpp))
    unsupported(cat("llvm.", info(id).spelling, " before GCN 3"));
  Operands operands = rootResults();
  switch (id) {
    case Intrinsic::Ballot:
      operands.insert(operands.end(), {phys(kExec), isConstant(in[0]) ? operandOf(in[0]) : laneMask(in[0])});
      emitList(machineOpcode(s_and_b64), operands);
      return;
    case Intrinsic::ReadFirstLane: return result(inRegister(inScalar(in[0]), kSgpr));
    case Intrinsic::ReadLane:
      emit(machineOpcode(v_readlane_b32), {operands[0], word(0), inScalar(in[1])});
      return;
    case Intrinsic::WriteLane: {
      const VReg own = vector(v_mbcnt_hi_u32_b32, {-1, vector(v_mbcnt_lo_u32_b32, {-1, 0})});
      const MachineOperand value = inScalar(in[0]);
      emitVector(v_cmp_eq_u32, {}, {scalar(s_and_b32, {inScalar(in[1]), 63}), own});
      return emitVector(v_cndmask_b32, operands, {in[2], value, phys(kVcc)});
    }
    case Intrinsic::SwizzleLanes:
      emit(machineOpcode(ds_swizzle_b32), {operands[0], word(0)}, number(1).value & 0xffff);
      return;
    case Intrinsic::ShiftLanes:
      emit(kShiftLanes,
           {operands[0].tiedTo(1), word(0), word(1), number(2), number(3), number(4), number(5)});
      return;
    default:
      emit(machineOpcode(id == Intrinsic::PullLanes ? ds_bpermute_b32 : ds_permute_b32),
           {operands[0], word(0), word(1)});
  }
}

}  // namespace lockstep::targets::gcn
