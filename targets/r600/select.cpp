#include <algorithm>

#include "jit/ir/intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/r600/selector.h"

namespace lockstep::targets::r600 {
namespace {

using enum Opcode;
using isel::defOf;
using isel::imm;
using isel::kLocalSpace;
using isel::useOf;
using Kind = MachineOperand::Kind;

constexpr unsigned kLastAddressSpace = 5;

/// 0, 1 or 2, for a byte, a half or a word.
unsigned sizeLog2(const Inst& access) {
  return access.memoryBits == 0 ? 2 : floorLog2(access.memoryBits / 8);
}

bool isLocal(const Inst& access) {
  if (access.space > kLastAddressSpace) unsupported(cat("address space ", access.space));
  return access.space == kLocalSpace;
}

}  // namespace

FunctionInfo Selector::selectFunction(ir::Function& function, isel::MachineFunction& machine) {
  info_ = {.isKernel = function.callConv == ir::CallConv::Kernel};
  structure_ = isel::structurize(function);
  locals_.reset(info_.isKernel);
  ids_ = {};
  run(function, machine);
  info_.localBytes = locals_.size();
  return info_;
}

void Selector::select(const Inst& inst) {
#include "targets/r600/select.rules.inc"
  switch (inst.op) {
    case Op::Store: return store(inst);
    case Op::CondBr: return branch(inst);
    case Op::Ret:
    case Op::Unreachable: return selectReturn(inst);
    case Op::Intrinsic: return intrinsic(inst);
    case Op::Trap: emit(kStore, {imm(0), imm(0)}); return;  // No instruction traps, but no memory is at null.
    default: noRule(inst);
  }
}

MachineOperand Selector::constantOperand(const Inst& constant) {
  if (constant.op == Op::Undef) return imm(0);
  if (constant.op == Op::Global)
    return constant.space == kLocalSpace ? imm(locals_.addressOf(constant)) : addressOperand(constant);
  return imm(constant.type == ir::kI1 ? -(constant.constant() & 1) : constant.constant());
}

void Selector::materialize(VReg reg, const Inst& constant) {
  if (constant.op == Op::Slot) {
    emit(machineOpcode(ADD_INT), {defOf(reg), isel::phys(kFrameBytes), addressOperand(constant)});
  } else {
    emit(machineOpcode(MOV), {defOf(reg), constantOperand(constant)});
  }
}

MachineOperand Selector::operandOf(const Term& term) {
  if (term.value == ir::kNoValue) return term.operand;
  const Inst& inst = def(term.value);
  if (isConstant(term.value) && inst.op != Op::Slot) return constantOperand(inst);
  if (inst.op == Op::Param && info_.isKernel) {
    const u32 offset = body().params[inst.imm].attributes.detail;
    if (offset < kCachedArgumentBytes) return {.kind = Kind::Incoming, .value = offset};
  }
  return useOf(reg(term.value));
}

VReg Selector::alu(Opcode opcode, std::initializer_list<Term> terms) {
  const VReg made = newReg(0);
  std::vector operands{defOf(made)};
  for (const Term& term : terms) operands.push_back(operandOf(term));
  // The constant cache delivers two aligned pairs of words at a time.
  if (std::ranges::count(operands, Kind::Incoming, &MachineOperand::kind) == 3) {
    const auto pair = [&](unsigned i) { return operands[i].value / 8; };
    if (pair(1) != pair(2) && pair(1) != pair(3) && pair(2) != pair(3))
      operands[1] = useOf(reg(terms.begin()->value));
  }
  emitList(machineOpcode(opcode), operands);
  return made;
}

VReg Selector::compare(Cond cond, Value a, Value b) {
  switch (cond) {
    case Cond::Eq: return alu(SETE_INT, {a, b});
    case Cond::Ne: return alu(SETNE_INT, {a, b});
    case Cond::Ugt: return alu(SETGT_UINT, {a, b});
    case Cond::Uge: return alu(SETGE_UINT, {a, b});
    case Cond::Sgt: return alu(SETGT_INT, {a, b});
    case Cond::Sge: return alu(SETGE_INT, {a, b});
    default: return compare(swapped(cond), b, a);
  }
}

// One Newton step on the reciprocal leaves the quotient at most two short.
VReg Selector::divide(Value dividend, Value divisor) {
  const VReg estimate = alu(RECIP_UINT, {divisor});
  const VReg error = alu(MULLO_INT, {alu(SUB_INT, {0, divisor}), estimate});
  const VReg inverse = alu(ADD_INT, {estimate, alu(MULHI, {estimate, error})});
  const VReg quotient = alu(MULHI, {dividend, inverse});
  const VReg rest = alu(SUB_INT, {dividend, alu(MULLO_INT, {quotient, divisor})});
  const VReg once = alu(SETGE_UINT, {rest, divisor});
  const VReg twice = alu(SETGE_UINT, {alu(CNDE_INT, {once, rest, alu(SUB_INT, {rest, divisor})}), divisor});
  return alu(SUB_INT, {alu(SUB_INT, {quotient, once}), twice});
}

void Selector::branch(const Inst& inst) {
  const Inst& test = def(inst.args[0]);
  const bool isFused = test.op == Op::ICmp && isEquality(test.cond()) && canAbsorb(inst.args[0]);
  const bool isLoop =
      structure_.regions[structure_.boundaryAfter(inst.block)].kind == isel::Region::Kind::Loop;
  const bool whenEqual = (isFused && test.cond() == Cond::Eq) != isLoop;
  emit(kBranch,
       {operandOf(isFused ? test.args[0] : inst.args[0]), isFused ? operandOf(test.args[1]) : imm(0),
        successor(0), successor(1)},
       static_cast<u8>(whenEqual ? PRED_SETE_INT : PRED_SETNE_INT));
}

void Selector::selectReturn(const Inst& inst) {
  std::vector<MachineOperand> results;
  for (const Value value : body().operands(inst)) {
    const VReg word = typeOf(value) == ir::kI1 ? alu(AND_INT, {value, 1}) : reg(value);
    results.push_back(useOf(word).fixedTo(kFirstArgument + results.size()));
  }
  emitList(kReturn, results);
}

void Selector::intrinsic(const Inst& inst) {
  using ir::Intrinsic;
  const Intrinsic id = intrinsicOf(inst);
  if (id == Intrinsic::Barrier) {
    emit(machineOpcode(GROUP_BARRIER), {});
    return;
  }
  if (id < Intrinsic::WorkItemX || id > Intrinsic::WorkGroupZ) noRule(inst);
  VReg& input = ids_[inst.imm - static_cast<unsigned>(Intrinsic::WorkItemX)];
  if (input == isel::kNoVReg) input = newReg(0);
  result(input);
}

void Selector::selectEntry() {
  const std::vector<ir::Parameter>& params = body().params;
  std::vector<MachineOperand> inputs;
  for (unsigned i = 0; i < ids_.size(); ++i) {
    if (ids_[i] != isel::kNoVReg)
      inputs.push_back(defOf(ids_[i]).fixedTo((i < 3 ? kLocalIds : kGroupIds) + i % 3));
  }
  const u32 inRegisters = info_.isKernel ? 0 : std::min<u32>(params.size(), kArgumentUnits);
  if (!info_.isKernel) info_.incomingBytes = 4 * (params.size() - inRegisters);
  std::vector<VReg> words(params.size());
  for (u32 i = 0; i < params.size(); ++i) {
    if (!isWanted(params[i].value)) continue;
    words[i] = newReg(0);
    if (i < inRegisters) inputs.push_back(defOf(words[i]).fixedTo(kFirstArgument + i));
  }
  emitList(isel::kEntry, inputs);
  for (u32 i = 0; i < params.size(); ++i) {
    if (words[i] == isel::kNoVReg) continue;
    if (i >= inRegisters)
      loadArgument(words[i], info_.isKernel ? params[i].attributes.detail : 4 * (i - inRegisters));
    define(params[i].value, params[i].type == ir::kI1 ? alu(BFE_INT, {words[i], 0, 1}) : words[i]);
  }
}

void Selector::loadArgument(VReg word, u32 offset) {
  constexpr u8 kWord = static_cast<u8>(FetchOp::VTX_READ_32);
  if (!info_.isKernel) {
    emit(kLoad, {defOf(word), isel::phys(kFrameBytes), imm(offset), imm(kGlobalBuffer)}, kWord);
  } else if (offset < kCachedArgumentBytes) {
    emit(machineOpcode(MOV), {defOf(word), {.kind = Kind::Incoming, .value = offset}});
  } else {
    emit(kLoad,
         {defOf(word), useOf(constantReg(machineOpcode(MOV), imm(0), 0)), imm(offset), imm(kArgumentBuffer)},
         kWord);
  }
}

Selector::Term Selector::fullAddress(const Inst& access) {
  if (access.offset() == 0) return access.args[0];
  return alu(ADD_INT, {access.args[0], access.offset()});
}

VReg Selector::load(const Inst& inst) {
  const unsigned size = sizeLog2(inst);
  const bool extendsSign = size < 2 && inst.has(ir::kSignExtended);
  if (isLocal(inst)) {
    constexpr std::array kUnsigned{LDS_UBYTE_READ_RET, LDS_USHORT_READ_RET, LDS_READ_RET};
    constexpr std::array kSigned{LDS_BYTE_READ_RET, LDS_SHORT_READ_RET};
    return alu(extendsSign ? kSigned[size] : kUnsigned[size], {fullAddress(inst)});
  }
  const Inst& base = def(inst.args[0]);
  const VReg word = newReg(0);
  emit(kLoad,
       {defOf(word), base.op == Op::Slot ? addressOperand(base) : useOf(reg(inst.args[0])),
        imm(inst.offset()), imm(kGlobalBuffer)},
       static_cast<u8>(FetchOp::VTX_READ_8) + size);
  return extendsSign ? alu(BFE_INT, {word, 0, inst.memoryBits}) : word;
}

void Selector::store(const Inst& inst) {
  const unsigned size = sizeLog2(inst);
  const Value data = inst.args[1];
  if (isLocal(inst)) {
    constexpr std::array kWrites{LDS_BYTE_WRITE, LDS_SHORT_WRITE, LDS_WRITE};
    emit(machineOpcode(kWrites[size]), {operandOf(fullAddress(inst)), operandOf(data)});
  } else if (size == 2) {
    const Inst& base = def(inst.args[0]);
    emit(kStore, {base.op == Op::Slot ? addressOperand(base, inst.offset()) : operandOf(fullAddress(inst)),
                  operandOf(data)});
  } else {
    const Term address = fullAddress(inst);
    const u32 mask = lowMask(inst.memoryBits);
    const Term field =
        def(data).op == Op::Const ? Term(def(data).constant() & mask) : alu(AND_INT, {data, mask});
    const Term firstBit = inst.alignLog2 >= 2 ? Term(0) : alu(LSHL, {alu(AND_INT, {address, 3}), 3});
    emit(kStoreField, {operandOf(address), operandOf(field), operandOf(firstBit), imm(mask)});
  }
}

}  // namespace lockstep::targets::r600
