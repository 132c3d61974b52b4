#include "jit/ir/intrinsics.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {

using enum Opcode;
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

void Selector::selectReturn(const Inst& inst) {
  Operands results;
  for (const Value value : body().operands(inst)) {
    const VReg word =
        typeOf(value) == ir::kI1 ? vector(v_cndmask_b32, {0, 1, laneMask(value)}) : inRegister(value, kVgpr);
    results.push_back(useOf(word).fixedTo(kV0 + results.size()));
  }
  emitList(kReturn, results);
}

void Selector::intrinsic(const Inst& inst) {
  using ir::Intrinsic;
  const Intrinsic id = intrinsicOf(inst);
  if (id == Intrinsic::Barrier) {
    emit(machineOpcode(s_barrier), {});
    return;
  }
  if (id < Intrinsic::WorkItemX || id > Intrinsic::WorkGroupZ) noRule(inst);
  const bool isLocal = id <= Intrinsic::WorkItemZ;
  const unsigned axis =
      inst.imm - static_cast<unsigned>(isLocal ? Intrinsic::WorkItemX : Intrinsic::WorkGroupX);
  VReg& input = (isLocal ? localIds_ : groupIds_)[axis];
  if (input == isel::kNoVReg) input = newReg(isLocal ? kVgpr : kSgpr);
  result(input);
}

void Selector::selectEntry() { info_.isKernel ? enterKernel() : enterFunction(); }

void Selector::enterKernel() {
  const std::array arguments{newReg(kSgpr), newReg(kSgpr)};
  Operands inputs{defOf(arguments[0]).fixedTo(0), defOf(arguments[1]).fixedTo(1)};
  Operand nextSgpr = kUserSgprs;
  for (unsigned axis = 0; axis < 3; ++axis) {
    info_.groupIds[axis] = groupIds_[axis] != isel::kNoVReg;
    if (info_.groupIds[axis]) inputs.push_back(defOf(groupIds_[axis]).fixedTo(nextSgpr++));
    if (localIds_[axis] == isel::kNoVReg) continue;
    inputs.push_back(defOf(localIds_[axis]).fixedTo(kV0 + axis));
    info_.localIds = axis + 1;
  }
  emitList(isel::kEntry, inputs);

  for (std::span<const ir::Parameter> words = body().params; !words.empty();) {
    const u32 offset = words[0].attributes.detail;
    u32 run = 0;
    while (run < std::min<std::size_t>(words.size(), 4) && isWanted(words[run].value) &&
           words[run].attributes.detail == offset + 4 * run)
      ++run;
    Operands results;
    for (u32 i = 0; i < std::bit_floor(run); ++i)
      results.push_back(defOf(reg(words[i].value)).with(i == 0 ? 0 : isel::kNext));
    if (run != 0) loadScalars(results, arguments[0], arguments[1], offset);
    words = words.subspan(std::max<std::size_t>(results.size(), 1));
  }
}

void Selector::enterFunction() {
  const std::vector<ir::Parameter>& params = body().params;
  std::vector<VReg> words(params.size());
  Operands inputs;
  for (u32 i = 0; i < params.size(); ++i) {
    if (!isWanted(params[i].value)) continue;
    words[i] = params[i].type == ir::kI1 ? newReg(kVgpr) : reg(params[i].value);
    if (i < kArgumentVgprs) inputs.push_back(defOf(words[i]).fixedTo(kV0 + i));
  }
  const VReg packedIds = newReg(kVgpr);
  if (localIds_ != std::array<VReg, 3>{}) inputs.push_back(defOf(packedIds).fixedTo(kV0 + kArgumentVgprs));
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (groupIds_[axis] != isel::kNoVReg)
      inputs.push_back(defOf(groupIds_[axis]).fixedTo(kGroupIdUnit + axis));
  }
  emitList(isel::kEntry, inputs);
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (localIds_[axis] != isel::kNoVReg)
      emitVector(v_bfe_u32, {defOf(localIds_[axis])}, {packedIds, 10 * axis, 10});
  }
  for (u32 i = 0; i < params.size(); ++i) {
    if (i >= kArgumentVgprs) info_.incomingBytes += 4;
    if (words[i] == isel::kNoVReg) continue;
    if (i >= kArgumentVgprs)
      emit(kLoadIncoming,
           {defOf(words[i]), {.kind = MachineOperand::Kind::Incoming, .value = info_.incomingBytes - 4}});
    if (params[i].type == ir::kI1)
      emitVector(v_cmp_ne_u32, {defOf(reg(params[i].value))}, {0, vector(v_and_b32, {1, words[i]})});
  }
}

}  // namespace lockstep::targets::gcn
