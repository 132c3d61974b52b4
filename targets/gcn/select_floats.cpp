#include <algorithm>

#include "targets/gcn/expansions.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using isel::defOf;
using isel::phys;
using isel::useOf;

constexpr u32 kSingleOne = 0x3f800000;
constexpr u32 kDoubleOneHigh = 0x3ff00000;

/// `outcomes` is a FloatCond, whose bits stand for equal, greater, less and unordered.
Opcode floatCompare(u32 sequence, u8 outcomes) {
  using Type = Comparison::Type;
  static const auto kCompares = [] {
    std::map<std::pair<Type, u8>, Opcode> found;
    for (std::size_t i = 0; i < rows().size(); ++i) {
      const Row& row = rows()[i];
      if (row.group == Group::Compare && !row.has(kWritesExec))
        found[{row.comparison.type, row.comparison.relations}] = static_cast<Opcode>(i);
    }
    return found;
  }();
  constexpr std::array kTypes{Type::F16, Type::F32, Type::F64};
  constexpr std::array kRelations{kEqual, kGreater, kLess, kUnordered};
  u8 relations = 0;
  for (unsigned bit = 0; bit < kRelations.size(); ++bit) relations |= (outcomes >> bit & 1) * kRelations[bit];
  return kCompares.at({kTypes[sequence - kCompareHalves], relations});
}

}  // namespace

void Selector::native(const Inst& inst, Operands results, bool isInverted) {
  const auto [a, b, c] = inst.args;
  if (inst.imm == kDivide)
    return inst.type == ir::kI32 ? divideSingles(a, b, results) : divideDoubles(a, b, results);
  if (inst.imm >= kCompareHalves) {
    const u8 outcomes = isInverted ? 15 - inst.aux : inst.aux;
    if (isDivergent(b)) return emitVector(floatCompare(inst.imm, outcomes), results, {a, b});
    const u8 mirrored = (outcomes & 9) | (outcomes & 2) << 1 | (outcomes & 4) >> 1;
    return emitVector(floatCompare(inst.imm, mirrored), results, {b, a});
  }
  const auto opcode = static_cast<Opcode>(inst.imm);
  if (opcode == v_mad_f32 && multiplyAddLiteral(inst, results[0])) return;
  const std::array<Source, 3> sources{a, b, c};
  emitVector(opcode, results, std::span(sources).first(3 - std::ranges::count(rowOf(opcode).sources, 0)));
}

VReg Selector::invertedCompare(Value compare) {
  const VReg mask = newReg(kMask);
  native(def(compare), {defOf(mask)}, true);
  return mask;
}

/// Two forms of v_mad_f32 take a literal, if the other operands are plain vector registers.
bool Selector::multiplyAddLiteral(const Inst& inst, const MachineOperand& result) {
  std::array inputs{resolve(inst.args[0], 'f'), resolve(inst.args[1], 'f'), resolve(inst.args[2], 'f')};
  const auto isPlain = [&](const Source& input) {
    return isVector(input.operand) && !input.negate && !input.absolute;
  };
  const auto isNumber = [&](const Source& input) {
    return isLiteral(input.operand) && !input.negate && !input.absolute;
  };
  if (std::ranges::count_if(inputs, isPlain) != 2 || std::ranges::none_of(inputs, isNumber)) return false;
  if (isNumber(inputs[0])) std::swap(inputs[0], inputs[1]);
  emit(machineOpcode(isNumber(inputs[1]) ? v_madmk_f32 : v_madak_f32),
       {result, inputs[0].operand, inputs[1].operand, inputs[2].operand});
  return true;
}

Selector::Source Selector::step(Opcode opcode, Sources sources) {
  if (rowOf(opcode).result != 'd') return vector(opcode, sources);
  const Pair made{newReg(kVgpr), newReg(kVgpr)};
  emitVector(opcode, {defOf(made[0]), defOf(made[1]).with(isel::kNext)}, sources);
  return {useOf(made[0]), useOf(made[1])};
}

// Both divisions scale their operands into a safe range, refine a reciprocal by Newton's method, and correct
// the quotient by its remainder. v_div_fmas scales back as vcc says, and v_div_fixup gives the special cases.

void Selector::divideSingles(Source a, Source b, Operands results) {
  a = inRegister(a, kVgpr);
  b = inRegister(b, kVgpr);
  const Source below = step(v_div_scale_f32, {b, b, a});
  const Source above = step(v_div_scale_f32, {a, b, a});
  const Source guess = step(v_rcp_f32, {below});
  // The remainders can be denormal.
  if (info_.flushesDenormals) emit(kSetDenormals, {isel::imm(3)});
  const Source inverse = step(v_fma_f32, {step(v_fma_f32, {-below, guess, kSingleOne}), guess, guess});
  const Source rough = step(v_mul_f32, {above, inverse});
  const Source quotient = step(v_fma_f32, {step(v_fma_f32, {-below, rough, above}), inverse, rough});
  const Source rest = step(v_fma_f32, {-below, quotient, above});
  if (info_.flushesDenormals) emit(kSetDenormals, {isel::imm(0)});
  emitVector(v_div_fixup_f32, std::move(results), {step(v_div_fmas_f32, {rest, inverse, quotient}), b, a});
}

void Selector::divideDoubles(Value dividend, Value divisor, Operands results) {
  const Source a = inVectorRegisters({half(dividend, 0), half(dividend, 1)});
  const Source b = inVectorRegisters({half(divisor, 0), half(divisor, 1)});
  const Source one(isel::imm(0), isel::imm(kDoubleOneHigh));
  const Source below = step(v_div_scale_f64, {b, b, a});
  const Source above = step(v_div_scale_f64, {a, b, a});
  Source inverse = step(v_rcp_f64, {below});
  for (int round = 0; round < 2; ++round)
    inverse = step(v_fma_f64, {inverse, step(v_fma_f64, {-below, inverse, one}), inverse});
  const Source quotient = step(v_mul_f64, {above, inverse});
  const Source rest = step(v_fma_f64, {-below, quotient, above});
  if (isa_.hasDoubleDivScaleBug) {
    // Compute the flag here: it says whether exactly one of the operands was scaled.
    const VReg keptAbove = newReg(kMask);
    emitVector(v_cmp_eq_u32, {defOf(keptAbove)}, {a.high, above.high});
    emitVector(v_cmp_eq_u32, {}, {b.high, below.high});
    emit(machineOpcode(s_xor_b64), {phys(kVcc), phys(kVcc), useOf(keptAbove)});
  }
  emitVector(v_div_fixup_f64, std::move(results), {step(v_div_fmas_f64, {rest, inverse, quotient}), b, a});
}

}  // namespace lockstep::targets::gcn
