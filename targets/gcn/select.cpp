#include "jit/opt/traits.h"
#include "targets/gcn/mask_phis.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {

using enum Opcode;
using isel::defOf;
using isel::phys;

FunctionInfo Selector::selectFunction(ir::Function& function, isel::MachineFunction& machine) {
  info_ = {.isKernel = function.callConv == ir::CallConv::Kernel};
  structure_ = isel::structurize(function);
  findFrameKind(function);
  const auto needsVectorUnit = [&](const Inst& inst) {
    switch (inst.op) {
      case Op::Load: return !isScalarLoad(inst);
      case Op::Slot: return info_.hasFrameRegister();
      case Op::MulHiS:
      case Op::MulHiU:
      case Op::MulAddS:
      case Op::MulAddU:
      case Op::UDiv:
      case Op::Bswap:
      case Op::SBfe:  // The scalar extracts read a wider width.
      case Op::UBfe:
      case Op::AddrSpaceCast: return true;
      default: return false;
    }
  };
  const auto analyse = [&] {
    uniformity_ = std::make_unique<isel::Uniformity>(function, structure_, needsVectorUnit);
  };
  analyse();
  if (rewriteMaskPhis(function, structure_, *uniformity_)) analyse();

  savedExecs_.assign(structure_.regions.size(), isel::kNoVReg);
  localIds_ = groupIds_ = {};
  locals_.reset(info_.isKernel);
  run(function, machine);
  info_.localBytes = locals_.size();
  return info_;
}

void Selector::select(const Inst& inst) {
#include "targets/gcn/select.rules.inc"
  switch (inst.op) {
    case Op::MulAddS:
    case Op::MulAddU: return multiplyAdd(inst);
    case Op::Load:
    case Op::Store: return access(inst);
    case Op::CondBr: return branch(inst);
    case Op::Ret:
    case Op::Unreachable: return selectReturn(inst);
    case Op::Intrinsic: return intrinsic(inst);
    case Op::Trap: emit(machineOpcode(s_trap), {}, 2); return;
    default: noRule(inst);
  }
}

VReg Selector::alu(Opcode onScalars, Opcode onVectors, Source a) {
  return isDivergent(root()) ? vector(onVectors, {a}) : scalar(onScalars, {a});
}

VReg Selector::alu(Opcode onScalars, Opcode onVectors, Source a, Source b) {
  return isDivergent(root()) ? vector(onVectors, {a, b}) : scalar(onScalars, {a, b});
}

VReg Selector::shift(Opcode onScalars, Opcode reversed, Value a, Value amount) {
  return isDivergent(root()) ? vector(reversed, {amount, a}) : scalar(onScalars, {a, amount});
}

VReg Selector::field(Value source, unsigned offset, unsigned width, bool isSigned) {
  if (isDivergent(root())) return vector(isSigned ? v_bfe_i32 : v_bfe_u32, {source, offset, width});
  if (isSigned && offset == 0 && (width == 8 || width == 16))
    return scalar(width == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {source});
  return scalar(isSigned ? s_bfe_i32 : s_bfe_u32, {source, offset | width << 16});
}

VReg Selector::scalarFunnel(Value high, Value low, Value amount, bool isLeft) {
  const Source count =
      def(amount).op == Op::Const ? Source(def(amount).constant() & 31) : scalar(s_and_b32, {amount, 31});
  const std::array halves{newReg(kSgpr), newReg(kSgpr)};
  Operands operands{defOf(halves[0]), defOf(halves[1]).with(isel::kNext)};
  appendGroup(operands, {low, high}, kSgpr);
  operands.push_back(operandOf(count));
  emitList(machineOpcode(isLeft ? s_lshl_b64 : s_lshr_b64), operands);
  return halves[isLeft ? 1 : 0];
}

// Rodeheffer's "Software Integer Division": a reciprocal that errs low, one Newton step, two corrections.
VReg Selector::divide(Value dividend, Value divisor) {
  constexpr u32 kJustBelowTwoToThe32 = 0x4f7ffffe;
  const VReg reciprocal = vector(v_rcp_iflag_f32, {vector(v_cvt_f32_u32, {divisor})});
  const VReg estimate = vector(v_cvt_u32_f32, {vector(v_mul_f32, {kJustBelowTwoToThe32, reciprocal})});
  const VReg error = vector(v_mul_lo_u32, {vector(v_sub_i32, {0, divisor}), estimate});
  const VReg inverse = vector(v_add_i32, {estimate, vector(v_mul_hi_u32, {estimate, error})});
  VReg quotient = vector(v_mul_hi_u32, {dividend, inverse});
  VReg rest = vector(v_sub_i32, {dividend, vector(v_mul_lo_u32, {quotient, divisor})});
  for (const bool isLast : {false, true}) {
    const VReg less = isLast ? rest : vector(v_subrev_i32, {divisor, rest});
    emitVector(v_cmp_le_u32, {}, {divisor, rest});
    if (!isLast) rest = vector(v_cndmask_b32, {rest, less, phys(kVcc)});
    quotient = vector(v_addc_u32, {0, quotient, phys(kVcc)});
  }
  return quotient;
}

VReg Selector::withCarry(const Inst& inst) {
  const auto [a, b, carry] = inst.args;
  const bool adds = inst.op == Op::AddCarry;
  const bool hasCarry = !opt::equalsConstant(def(carry), 0);
  // The carry of the instruction just before, in the same unit, is still in SCC or vcc.
  const Value producer = def(carry).args[0];
  const bool isChained = def(carry).op == Op::Flag && useCount(carry) == 1 && directlyPrecedes(producer) &&
                         isDivergent(producer) == isDivergent(root());
  if (isChained) reg(producer);
  const VReg carryOut = wantedPart(root(), 0);

  if (!isDivergent(root())) {
    if (hasCarry && !isChained) setScc(carry);
    const VReg sum =
        scalar(hasCarry ? (adds ? s_addc_u32 : s_subb_u32) : (adds ? s_add_u32 : s_sub_u32), {a, b});
    if (carryOut != isel::kNoVReg)
      emit(machineOpcode(s_cselect_b64), {defOf(carryOut), isel::imm(-1), isel::imm(0)});
    return sum;
  }
  const VReg sum = newReg(kVgpr);
  const Operands results{defOf(sum), carryOut != isel::kNoVReg ? defOf(carryOut) : phys(kVcc)};
  if (hasCarry) {
    emitVector(adds ? v_addc_u32 : v_subb_u32, results, {a, b, isChained ? phys(kVcc) : laneMask(carry)});
  } else {
    emitVector(adds ? v_add_i32 : v_sub_i32, results, {a, b});
  }
  return sum;
}

void Selector::multiplyAdd(const Inst& inst) {
  const MachineOperand low = half(inst.args[2], 0, kVgpr);
  const MachineOperand high = half(inst.args[2], 1, kVgpr);
  Operands addend;
  const bool isImmediate = low.is(MachineOperand::Kind::Imm) && high.is(MachineOperand::Kind::Imm);
  if (isImmediate && isInlineInteger(low.value) && high.value == low.value >> 31) {
    addend.push_back(low);
  } else {
    appendGroup(addend, {low, high}, kVgpr);
  }
  emitVector(inst.op == Op::MulAddS ? v_mad_i64_i32 : v_mad_u64_u32,
             {defOf(part(root(), 0, kVgpr)), defOf(part(root(), 1, kVgpr)).with(isel::kNext)},
             {inst.args[0], inst.args[1]}, addend);
}

void Selector::compareScalars(const Inst& compare) {
  constexpr std::array kByCond{s_cmp_eq_u32, s_cmp_lg_u32, s_cmp_lt_u32, s_cmp_ge_u32, s_cmp_gt_u32,
                               s_cmp_le_u32, s_cmp_lt_i32, s_cmp_ge_i32, s_cmp_gt_i32, s_cmp_le_i32};
  scalar(kByCond[compare.aux], {compare.args[0], compare.args[1]});
}

void Selector::compareVectors(const Inst& compare, MachineOperand mask) {
  constexpr std::array kByCond{v_cmp_eq_u32, v_cmp_ne_u32, v_cmp_lt_u32, v_cmp_ge_u32, v_cmp_gt_u32,
                               v_cmp_le_u32, v_cmp_lt_i32, v_cmp_ge_i32, v_cmp_gt_i32, v_cmp_le_i32};
  emitVector(kByCond[compare.aux], {mask}, {compare.args[0], compare.args[1]});
}

VReg Selector::compare(const Inst& inst) {
  if (!isDivergent(root())) {
    compareScalars(inst);
    return scalar(s_cselect_b64, {-1, 0});
  }
  const VReg mask = newReg(kMask);
  compareVectors(inst, defOf(mask));
  return mask;
}

/// Repeating a compare costs no more than testing its saved result.
void Selector::setScc(Value condition) {
  const Inst& inst = def(condition);
  if (inst.op == Op::ICmp && inst.block == def(root()).block) return compareScalars(inst);
  scalar(s_bitcmp1_b64, {condition, 0});
}

MachineOperand Selector::laneMask(Value condition) {
  const Inst& inst = def(condition);
  if (inst.op != Op::ICmp || !isDivergent(condition) || !canAbsorb(condition))
    return isel::useOf(reg(condition));
  compareVectors(inst, phys(kVcc));
  return phys(kVcc);
}

VReg Selector::choose(Value condition, Source ifTrue, Source ifFalse) {
  if (isDivergent(root())) return vector(v_cndmask_b32, {ifFalse, ifTrue, laneMask(condition)});
  setScc(condition);
  return scalar(s_cselect_b32, {ifTrue, ifFalse});
}

}  // namespace lockstep::targets::gcn
