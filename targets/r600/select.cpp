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

}  // namespace

FunctionInfo Selector::selectFunction(ir::Function& function, const isel::GpuContext& context,
                                      isel::MachineFunction& machine) {
  info_ = {.isKernel = function.callConv == ir::CallConv::Kernel, .kernel = context.signature.info};
  structure_ = isel::structurize(function);
  isel::clusterLoads(function);
  groups_.find(function, [&](std::span<const Value> accesses) {
    const std::size_t most = function[accesses[0]].space == kLocalSpace ? 1 : kChannels;
    return std::bit_floor(std::min(isel::countNeighbours(function, accesses), most));
  });
  locals_.place(function, {});
  ids_ = {};
  implicitOffset_ = isel::kNoVReg;
  run(function, machine);
  info_.kernel.localBytes = locals_.size();
  info_.kernel.localVariables = locals_.variables();
  return info_;
}

void Selector::select(const Inst& inst) {
#include "targets/r600/select.rules.inc"
  switch (inst.op) {
    case Op::Load: return load(inst);
    case Op::Store: return store(inst);
    case Op::AtomicRmw:
    case Op::CmpXchg: return atomic(inst);
    case Op::Fence: return;  // Memory instructions keep their order.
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

VReg Selector::alu(Opcode opcode, std::span<const Term> terms, u32 modifiers) {
  const VReg made = newReg(0);
  std::vector operands{defOf(made)};
  for (const Term& term : terms) operands.push_back(operandOf(term));
  // The constant cache delivers two aligned pairs of words at a time.
  if (std::ranges::count(operands, Kind::Incoming, &MachineOperand::kind) == 3) {
    const auto pair = [&](unsigned i) { return operands[i].value / 8; };
    if (pair(1) != pair(2) && pair(1) != pair(3) && pair(2) != pair(3))
      operands[1] = useOf(reg(terms.begin()->value));
  }
  emitList(machineOpcode(opcode), operands, modifiers);
  return made;
}

/// Changes of sign are modifiers. Only an instruction of two sources or one can take absolute values.
VReg Selector::native(const Inst& inst) {
  constexpr u32 kSign = 0x80000000;
  const auto opcode = static_cast<Opcode>(inst.imm);
  const unsigned count = rowOf(opcode).sources;
  const bool takesFloats = opcode != INT_TO_FLT && opcode != UINT_TO_FLT;
  std::vector<Term> terms;
  u32 modifiers = 0;
  for (Value source : std::span(inst.args).first(count)) {
    const auto peel = [&](Op op, u32 mask) -> u32 {
      const Inst& outer = def(source);
      if (!takesFloats || outer.op != op || !opt::equalsConstant(def(outer.args[1]), static_cast<i32>(mask)))
        return 0;
      source = outer.args[0];
      return 1;
    };
    modifiers |= peel(Op::Xor, kSign) << terms.size();
    if (count < 3) modifiers |= peel(Op::And, ~kSign) << (3 + terms.size());
    terms.emplace_back(source);
  }
  return alu(opcode, terms, modifiers);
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
  const bool isLoop =
      structure_.regions[structure_.boundaryAfter(inst.block)].kind == isel::Region::Kind::Loop;
  const bool isFused = test.op == Op::ICmp && test.block == inst.block;
  std::array operands{operandOf(isFused ? test.args[0] : inst.args[0]),
                      isFused ? operandOf(test.args[1]) : imm(0)};
  Cond cond = isFused ? test.cond() : Cond::Ne;
  if (isLoop) cond = negated(cond);
  if (cond == Cond::Ult || cond == Cond::Ule || cond == Cond::Slt || cond == Cond::Sle) {
    cond = swapped(cond);
    std::swap(operands[0], operands[1]);
  }
  const Opcode opcode = cond == Cond::Eq    ? PRED_SETE_INT
                        : cond == Cond::Ne  ? PRED_SETNE_INT
                        : cond == Cond::Ugt ? PRED_SETGT_UINT
                        : cond == Cond::Uge ? PRED_SETGE_UINT
                        : cond == Cond::Sgt ? PRED_SETGT_INT
                                            : PRED_SETGE_INT;
  emit(kBranch, {operands[0], operands[1], successor(0), successor(1)}, static_cast<u8>(opcode));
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
  if (id == Intrinsic::WaveBarrier) return;
  if (id > Intrinsic::WorkGroupZ)
    unsupported(cat("llvm.", info(id).spelling, " on R600, but to load from a fixed offset"));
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
  if (implicitOffset_ != isel::kNoVReg) inputs.push_back(defOf(implicitOffset_).fixedTo(kImplicitOffset));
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

}  // namespace lockstep::targets::r600
