#include "targets/gcn/expansions.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "isel/legalise/floats.h"
#include "isel/legalise/limbs.h"

namespace lockstep::targets::gcn {
namespace {

using ir::FloatCond;
using ir::Intrinsic;
using ir::kF32;
using ir::kF64;
using ir::kI32;
using ir::kI64;
using ir::Op;
using ir::Type;
using ir::Value;
using isel::FloatOperation;
using isel::Floats;
using isel::Rounding;
using opt::Folder;
using enum Opcode;

constexpr u32 kLocalAperture = 0x10000;
constexpr Opcode kAbsentOpcode = s_nop;

/// For halves, singles and doubles.
using ByFormat = std::array<Opcode, 3>;
Opcode pick(const ByFormat& opcodes, Type format) { return opcodes[format.bits() / 32]; }

constexpr ByFormat kProducts{v_mul_f16, v_mul_f32, v_mul_f64};
constexpr ByFormat kFused{v_fma_f16, v_fma_f32, v_fma_f64};
/// In the order of Rounding.
constexpr ByFormat kRoundings[] = {{v_rndne_f16, v_rndne_f32, v_rndne_f64},
                                   {v_floor_f16, v_floor_f32, v_floor_f64},
                                   {v_ceil_f16, v_ceil_f32, v_ceil_f64},
                                   {v_trunc_f16, v_trunc_f32, v_trunc_f64}};

constexpr std::pair<Intrinsic, ByFormat> kOnFloats[] = {
    {Intrinsic::MinNum, {v_min_f16, v_min_f32, v_min_f64}},
    {Intrinsic::MaxNum, {v_max_f16, v_max_f32, v_max_f64}},
    {Intrinsic::Ldexp, {kAbsentOpcode, v_ldexp_f32, v_ldexp_f64}},
    {Intrinsic::Reciprocal, {v_rcp_f16, v_rcp_f32, v_rcp_f64}},
    {Intrinsic::ReciprocalRoot, {v_rsq_f16, v_rsq_f32, v_rsq_f64}},
    {Intrinsic::ReciprocalRootClamped, {kAbsentOpcode, v_rsq_clamp_f32, v_rsq_clamp_f64}},
    {Intrinsic::RoughSqrt, {v_sqrt_f16, v_sqrt_f32, v_sqrt_f64}},
    {Intrinsic::RoughLog2, {v_log_f16, v_log_f32, kAbsentOpcode}},
    {Intrinsic::RoughExp2, {v_exp_f16, v_exp_f32, kAbsentOpcode}},
    {Intrinsic::SinTurns, {v_sin_f16, v_sin_f32, kAbsentOpcode}},
    {Intrinsic::CosTurns, {v_cos_f16, v_cos_f32, kAbsentOpcode}},
    {Intrinsic::Fract, {v_fract_f16, v_fract_f32, v_fract_f64}},
    {Intrinsic::FrexpMantissa, {v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64}},
    {Intrinsic::FrexpExponent, {kAbsentOpcode, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64}},
    {Intrinsic::FloatClass, {v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64}},
    {Intrinsic::Median, {kAbsentOpcode, v_med3_f32, kAbsentOpcode}}};

constexpr std::pair<Intrinsic, Opcode> kOthers[] = {{Intrinsic::MulLegacy, v_mul_legacy_f32},
                                                    {Intrinsic::TwoOverPi, v_trig_preop_f64},
                                                    {Intrinsic::PackHalves, v_cvt_pkrtz_f16_f32},
                                                    {Intrinsic::PackByte, v_cvt_pk_u8_f32},
                                                    {Intrinsic::CountLowLanes, v_mbcnt_lo_u32_b32},
                                                    {Intrinsic::CountHighLanes, v_mbcnt_hi_u32_b32},
                                                    {Intrinsic::AlignByte, v_alignbyte_b32},
                                                    {Intrinsic::PermuteBytes, v_perm_b32},
                                                    {Intrinsic::AverageBytes, v_lerp_u8},
                                                    {Intrinsic::SadBytes, v_sad_u8},
                                                    {Intrinsic::SadBytesHigh, v_sad_hi_u8},
                                                    {Intrinsic::SadHalves, v_sad_u16},
                                                    {Intrinsic::SadMasked, v_msad_u8},
                                                    {Intrinsic::MulI24, v_mul_i32_i24},
                                                    {Intrinsic::MulU24, v_mul_u32_u24},
                                                    {Intrinsic::LeadingSignBits, v_ffbh_i32}};

Value native(Folder& f, Opcode opcode, Type type, std::array<Value, 3> operands, u16 flags = 0) {
  return isel::native(f, static_cast<u32>(opcode), type, operands, 0, flags);
}

/// The hardware's root is within a unit, so the answer is that or a neighbour, and two remainders tell which.
/// Small numbers are scaled up first, which keeps those remainders normal.
Value rootOfSingle(Folder& f, Value a, bool isExact) {
  Floats singles(f, kF32);
  const Value one = singles.powerOfTwo(0);
  const Value isSmall = singles.compare(FloatCond::Olt, a, singles.powerOfTwo(-64));
  const Value scaled = singles.operate(Op::FMul, {a, f.select(isSmall, singles.powerOfTwo(96), one)});
  const Value guess = native(f, v_sqrt_f32, kF32, {scaled});
  Value root = guess;
  for (int step = -1; isExact && step <= 1; step += 2) {
    const Value neighbour = f.add(guess, step);
    const Value rest = singles.operate(Op::Fma, {singles.operate(Op::FNeg, {neighbour}), guess, scaled});
    const FloatCond isBetter = step < 0 ? FloatCond::Ole : FloatCond::Ogt;
    root = f.select(singles.compare(isBetter, rest, f.constant(kI32, 0)), neighbour, root);
  }
  return singles.operate(Op::FMul, {root, f.select(isSmall, singles.powerOfTwo(-48), one)});
}

/// One of Goldschmidt's steps refines the root and half its inverse together, and two of Newton's finish.
Value rootOfDouble(Folder& f, Value a) {
  constexpr unsigned kZeroOrInfinity = 0x260;
  Floats doubles(f, kF64);
  const auto fma = [&](Value x, Value y, Value z) { return doubles.operate(Op::Fma, {x, y, z}); };
  const auto negated = [&](Value x) { return doubles.operate(Op::FNeg, {x}); };
  const Value isSmall = doubles.compare(FloatCond::Olt, a, doubles.powerOfTwo(-767));
  const Value scaled = native(f, v_ldexp_f64, kF64, {a, f.shl(f.resize(isSmall, kI32), 8)});
  const Value inverse = native(f, v_rsq_f64, kF64, {scaled});
  Value root = doubles.operate(Op::FMul, {scaled, inverse});
  Value half = doubles.operate(Op::FMul, {inverse, doubles.powerOfTwo(-1)});
  const Value error = fma(negated(half), root, doubles.powerOfTwo(-1));
  root = fma(root, error, root);
  half = fma(half, error, half);
  for (int step = 0; step < 2; ++step) root = fma(fma(negated(root), root, scaled), half, root);
  const Value result = native(f, v_ldexp_f64, kF64, {root, f.select(isSmall, f.constant(kI32, -128), 0)});
  return f.select(doubles.isInClass(scaled, kZeroOrInfinity), scaled, result);
}

/// For GCN 1. Adding 2^52 rounds to the nearest whole number, and the other ways are one step from there.
Value roundDouble(Folder& f, Value a, Rounding mode) {
  Floats doubles(f, kF64);
  const Value size = doubles.operate(Op::FAbs, {a});
  const Value big = doubles.powerOfTwo(52);
  Value whole = doubles.operate(Op::FSub, {doubles.operate(Op::FAdd, {size, big}), big});
  if (mode != Rounding::Nearest) {
    const Value subject = mode == Rounding::TowardZero ? size : a;
    whole = doubles.copySign(whole, subject);
    const Value isBeyond =
        doubles.compare(mode == Rounding::Up ? FloatCond::Olt : FloatCond::Ogt, whole, subject);
    whole = doubles.operate(mode == Rounding::Up ? Op::FAdd : Op::FSub,
                            {whole, f.select(isBeyond, doubles.powerOfTwo(0), 0)});
  }
  const Value rounded = doubles.copySign(whole, a);
  return f.select(doubles.compare(FloatCond::Olt, size, big), rounded, a);
}

/// Through a generic pointer, private memory is a range of global memory. All that lives in it lies between
/// the wave's start and the end of this function's frame.
Value isPrivate(Folder& f, Value generic) {
  const Value size = f.keep({.op = Op::StackSave, .type = kI32});
  const Value end =
      f.emit({.op = Op::AddrSpaceCast, .type = kI64, .args = {size}, .imm = isel::kPrivateSpace});
  return f.icmp(ir::Cond::Ule, f.sub(end, generic), f.resize(size, kI64));
}

}  // namespace

Value Expansions::toGeneric(Folder& f, Value local) {
  return isel::limbs::pair(f, local, f.constant(kI32, kLocalAperture));
}

Value Expansions::isLocal(Folder& f, Value generic) {
  return f.icmp(ir::Cond::Eq, f.cast(Op::High, kI32, generic), kLocalAperture);
}

Value Expansions::apply(Folder& f, Opcode opcode, const FloatOperation& operation) const {
  if (opcode == kAbsentOpcode || !isa_.has(opcode)) return ir::kNoValue;
  return native(f, opcode, operation.type, operation.args, operation.flags & ir::kContract);
}

/// v_mad_f32 rounds twice and flushes.
Value Expansions::multiplyAdd(Folder& f, FloatOperation operation) const {
  if (operation.type == kF32 && flushes(f)) return apply(f, v_mad_f32, operation);
  return operation.type == kF32 && isa_.hasSlowSingleFma ? ir::kNoValue
                                                         : apply(f, pick(kFused, operation.type), operation);
}

Value Expansions::sum(Folder& f, FloatOperation operation) const {
  if (operation.type.bits() == 16 && !isa_.has(v_add_f16)) return ir::kNoValue;
  const bool isExact = operation.type == kF32 && flushes(f);
  Floats floats(f, operation.type);
  const auto asAdded = [&](Value x, unsigned side) {
    return operation.op == Op::FSub && side == 1 ? floats.operate(Op::FNeg, {x}) : x;
  };
  for (unsigned side = 0;
       side < 2 && operation.type.bits() > 16 && (isExact || (operation.flags & ir::kContract) != 0);
       ++side) {
    const ir::Inst* product =
        isel::productOf(f, operation.args[side], static_cast<u32>(pick(kProducts, operation.type)),
                        isExact ? 0 : ir::kContract);
    if (!product) continue;
    const auto [a, b, unused] = product->args;
    const Value fused = multiplyAdd(
        f,
        {.type = operation.type, .args = {asAdded(a, side), b, asAdded(operation.args[1 - side], 1 - side)}});
    if (fused != ir::kNoValue) return fused;
  }
  if (operation.op == Op::FSub && operation.type != kF64)
    return apply(f, pick({v_sub_f16, v_sub_f32}, operation.type), operation);
  operation.args[1] = asAdded(operation.args[1], 1);
  return apply(f, pick({v_add_f16, v_add_f32, v_add_f64}, operation.type), operation);
}

Value Expansions::round(Folder& f, const FloatOperation& operation) const {
  if (operation.type == kF64 && !isa_.has(v_trunc_f64))
    return roundDouble(f, operation.args[0], static_cast<Rounding>(operation.aux));
  return apply(f, pick(kRoundings[operation.aux], operation.type), operation);
}

Value Expansions::intrinsic(Folder& f, const FloatOperation& operation) {
  if (operation.id == Intrinsic::FMulAdd) return multiplyAdd(f, operation);
  if (operation.id == Intrinsic::IsLocal) {
    const Value pointer = f.resize(operation.args[0], kI64);
    return f.icmp(ir::Cond::Eq, f.resize(f.lshr(pointer, 32), kI32), kLocalAperture);
  }
  if (operation.id == Intrinsic::IsPrivate) return isPrivate(f, f.resize(operation.args[0], kI64));
  if (const auto* found = std::ranges::find(kOthers, operation.id, &std::pair<Intrinsic, Opcode>::first);
      found != std::end(kOthers))
    return operation.type == kI32 || operation.type.isFloat() ? apply(f, found->second, operation)
                                                              : ir::kNoValue;
  const auto* found = std::ranges::find(kOnFloats, operation.id, &std::pair<Intrinsic, ByFormat>::first);
  if (found == std::end(kOnFloats) ||
      (operation.id == Intrinsic::Fract && operation.type == kF64 && isa_.hasDoubleFractBug))
    return ir::kNoValue;

  FloatOperation fitted = operation;
  if (operation.id == Intrinsic::FrexpExponent) fitted.type = kI32;
  const Value made = apply(f, pick(found->second, operation.from), fitted);
  if (made == ir::kNoValue || operation.id != Intrinsic::FrexpMantissa || !isa_.hasFrexpInfinityBug)
    return made != ir::kNoValue && fitted.type != operation.type ? f.resize(made, operation.type, true)
                                                                 : made;
  // The instruction makes a NaN of infinity.
  constexpr unsigned kInfinities = 0x204;
  return f.select(Floats(f, operation.from).isInClass(operation.args[0], kInfinities), operation.args[0],
                  made);
}

Value Expansions::instruction(Folder& f, const FloatOperation& operation) {
  const Type type = operation.type;
  const Type from = operation.from;
  if (type.bits() > 64 || from.bits() > 64) return ir::kNoValue;
  const Value a = operation.args[0];
  switch (operation.op) {
    case Op::FAdd:
    case Op::FSub: return sum(f, operation);
    case Op::FMul: return apply(f, pick(kProducts, type), operation);
    case Op::Fma: return apply(f, pick(kFused, type), operation);
    case Op::FDiv: return type.bits() == 16 ? ir::kNoValue : isel::native(f, kDivide, type, operation.args);
    case Op::FSqrt:
      if (type != kF32) return type == kF64 ? rootOfDouble(f, a) : ir::kNoValue;
      if ((operation.flags & ir::kRelaxed) != 0 && flushes(f)) return apply(f, v_sqrt_f32, operation);
      return rootOfSingle(f, a, (operation.flags & ir::kRelaxed) == 0);
    case Op::FRound: return round(f, operation);
    case Op::FCmp:
      if (from.bits() == 16 && !isa_.has(v_cmp_eq_f16)) return ir::kNoValue;
      return isel::native(f, kCompareHalves + from.bits() / 32, type, operation.args, operation.aux);
    case Op::FPExt:
    case Op::FPTrunc:
      if (from == kF32) return apply(f, type == kF64 ? v_cvt_f64_f32 : v_cvt_f16_f32, operation);
      return type == kF32 ? apply(f, from == kF64 ? v_cvt_f32_f64 : v_cvt_f32_f16, operation) : ir::kNoValue;
    case Op::SIToFP: return apply(f, type == kF64 ? v_cvt_f64_i32 : v_cvt_f32_i32, operation);
    case Op::UIToFP: return apply(f, type == kF64 ? v_cvt_f64_u32 : v_cvt_f32_u32, operation);
    case Op::FPToSI: return apply(f, from == kF64 ? v_cvt_i32_f64 : v_cvt_i32_f32, operation);
    case Op::FPToUI: return apply(f, from == kF64 ? v_cvt_u32_f64 : v_cvt_u32_f32, operation);
    case Op::Intrinsic: return intrinsic(f, operation);
    default: return ir::kNoValue;
  }
}

}  // namespace lockstep::targets::gcn
