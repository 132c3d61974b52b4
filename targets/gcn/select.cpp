#include "jit/library/library.h"
#include "jit/opt/legality.h"
#include "targets/gcn/expansions.h"
#include "targets/gcn/mask_phis.h"
#include "targets/gcn/resources.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {

using enum Opcode;
using isel::defOf;
using isel::phys;

bool Selector::needsVectorUnit(const Inst& inst) const {
  switch (inst.op) {
    case Op::Load: return !isScalarLoad(inst);
    case Op::Slot: return info_.hasFrameRegister();
    case Op::Native:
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
}

FunctionInfo Selector::selectFunction(ir::Function& function, const isel::GpuContext& context,
                                      isel::MachineFunction& machine) {
  context_ = &context;
  const u32 mode = modeOf(globals_.functionOf(function.global).attrs);
  info_ = {.isKernel = function.callConv == ir::CallConv::Kernel,
           .flushesDenormals = flushesSingles(mode),
           .mode = mode};
  info_.calls.isAddressTaken =
      context.calls && !library::contains(function.global) && context.calls->isAddressTaken[function.global];
  structure_ = isel::structurize(function);
  findFrameKind(function);
  const auto findUniformity = [&] {
    uniformity_ = std::make_unique<isel::Uniformity>(function, structure_,
                                                     [&](const Inst& inst) { return needsVectorUnit(inst); });
  };
  const auto analyse = [&] {
    findUnwrittenMemory(function);
    findUniformity();
    if (dropIdleScalarLoads(function)) findUniformity();
  };
  analyse();
  if (rewriteMaskPhis(function, structure_, *uniformity_)) analyse();
  isel::clusterLoads(function);
  groups_.find(function, [&](std::span<const Value> accesses) { return groupSize(function, accesses); });

  savedExecs_.assign(structure_.regions.size(), isel::kNoVReg);
  ids_ = {};
  records_ = {};
  addresses_.clear();
  buffers_.clear();
  locals_.place(function, context.calls ? context.calls->sharedLocals : std::span<const ir::GlobalId>());
  run(function, machine);
  info_.kernel.localBytes = locals_.size();
  info_.kernel.localVariables = locals_.variables();
  info_.hasOwnConvention = !info_.isKernel && differsFromLlvm(function);
  return info_;
}

void Selector::select(const Inst& inst) {
  if (inst.type == ir::kI64 && inst.op >= Op::Shl && inst.op <= Op::AShr) return shiftPair(inst);
#include "targets/gcn/select.rules.inc"
  switch (inst.op) {
    case Op::MulAddS:
    case Op::MulAddU:
      return emitVector(inst.op == Op::MulAddS ? v_mad_i64_i32 : v_mad_u64_u32, rootResults(),
                        {inst.args[0], inst.args[1], inst.args[2]});
    case Op::Native: return native(inst, rootResults());
    case Op::Load:
    case Op::Store: return access(inst);
    case Op::AtomicRmw:
    case Op::CmpXchg: return atomic(inst);
    case Op::Fence: return fence(inst);
    case Op::Call: return call(inst);
    case Op::CondBr: return branch(inst);
    case Op::Ret:
    case Op::Unreachable: return selectReturn(inst);
    case Op::Intrinsic: return intrinsic(inst);
    case Op::StackSave: emit(kStackEnd, {defOf(reg(root()))}); return;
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

void Selector::shiftPair(const Inst& inst) {
  constexpr Opcode kShifts[][3] = {{s_lshl_b64, v_lshl_b64, v_lshlrev_b64},
                                   {s_lshr_b64, v_lshr_b64, v_lshrrev_b64},
                                   {s_ashr_i64, v_ashr_i64, v_ashrrev_i64}};
  const auto [onScalars, plain, reversed] = kShifts[static_cast<u8>(inst.op) - static_cast<u8>(Op::Shl)];
  const Value a = inst.args[0];
  const MachineOperand amount = half(inst.args[1], 0);
  Operands operands = rootResults();
  if (isDivergent(root()))
    return isa_.has(plain) ? emitVector(plain, operands, {a, amount})
                           : emitVector(reversed, operands, {amount, a});
  appendGroup(operands, {half(a, 0), half(a, 1)}, kSgpr);
  operands.push_back(amount);
  emitList(machineOpcode(onScalars), operands);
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

/// As far as a short look shows.
u32 Selector::upperBound(Value value, unsigned depth) const {
  const Inst& inst = def(value);
  if (inst.op == Op::Const) return inst.constant();
  if (inst.op == Op::Global && inst.space == isel::kLocalSpace) return locals_.addressOf(inst);
  if (inst.op == Op::Intrinsic)
    return intrinsicOf(inst) <= ir::Intrinsic::WorkItemZ && intrinsicOf(inst) >= ir::Intrinsic::WorkItemX
               ? 1023
               : kNone;
  if (inst.op == Op::Load)
    return inst.memoryBits == 0 || inst.has(ir::kSignExtended) ? kNone : lowMask(inst.memoryBits);
  if (depth == 0 || inst.op < Op::Add || inst.op > Op::Xor) return kNone;
  const u64 a = upperBound(inst.args[0], depth - 1);
  const u64 b = upperBound(inst.args[1], depth - 1);
  switch (inst.op) {
    case Op::And: return std::min(a, b);
    case Op::LShr: return def(inst.args[1]).op == Op::Const ? a >> b % 32 : a;
    case Op::Shl: return std::min<u64>(a << std::min<u64>(b, 31), kNone);
    case Op::Mul: return std::min<u64>(a * b, kNone);
    case Op::Add:
    case Op::Or:
    case Op::Xor: return std::min<u64>(a + b, kNone);
    default: return kNone;
  }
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
  if ((inst.op != Op::ICmp && inst.op != Op::Native) || !isDivergent(condition) || !canAbsorb(condition))
    return isel::useOf(reg(condition));
  inst.op == Op::ICmp ? compareVectors(inst, phys(kVcc)) : native(inst, {phys(kVcc)});
  return phys(kVcc);
}

VReg Selector::choose(Value condition, Source ifTrue, Source ifFalse) {
  if (isDivergent(root())) return vector(v_cndmask_b32, {ifFalse, ifTrue, laneMask(condition)});
  setScc(condition);
  return scalar(s_cselect_b32, {ifTrue, ifFalse});
}

}  // namespace lockstep::targets::gcn
