#include "isel/gpu/expansions.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "isel/legalise/floats.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::FloatCond;
using ir::Intrinsic;
using ir::kF32;
using ir::kF64;
using ir::kI32;
using ir::kI64;

constexpr Type kF16 = Type::floating(16);
/// Marks a cast that takes only the low word of its operand, and no care of null.
constexpr u8 kExpanded = 1;

/// Singles have more than twice the digits of halves, so rounding twice does these no harm.
bool survivesWidening(const FloatOperation& operation) {
  return (operation.op >= Op::FAdd && operation.op <= Op::FDiv) || operation.op == Op::FSqrt ||
         operation.op == Op::FRound || operation.op == Op::FCmp ||
         (operation.op == Op::Intrinsic &&
          (operation.id == Intrinsic::MinNum || operation.id == Intrinsic::MaxNum));
}

/// The first step rounds to odd, which keeps what the second needs to know.
Value doubleToHalf(Folder& f, Value a) {
  Floats doubles(f, kF64);
  const Value nearest = doubles.convertTo(kF32, a);
  const Value back = doubles.operate(Op::FAbs, {Floats(f, kF32).convertTo(kF64, nearest)});
  const Value size = doubles.operate(Op::FAbs, {a});
  const Value toZero = f.add(nearest, f.resize(doubles.compare(FloatCond::Ogt, back, size), kI32, true));
  return Floats(f, kF32).convertTo(
      kF16, f.bitOr(toZero, f.resize(doubles.compare(FloatCond::One, back, size), kI32)));
}

/// The top 32 bits and a sticky one round as the whole does.
Value longToSingle(Folder& f, Value a, bool isSigned) {
  Floats singles(f, kF32);
  const Value size = isSigned ? f.unary(Op::Abs, a) : a;
  const Value zeros = f.unary(Op::Ctlz, f.resize(f.lshr(size, 32), kI32));
  const Value normal = f.shl(size, f.resize(zeros, kI64));
  const Value sticky = f.binary(Op::UMin, f.resize(normal, kI32), 1);
  const Value top = singles.fromInteger(f.bitOr(f.resize(f.lshr(normal, 32), kI32), sticky), false);
  const Value result = singles.operate(Op::FMul, {top, f.sub(singles.powerOfTwo(32), f.shl(zeros, 23))});
  return isSigned ? singles.copySign(result, f.resize(f.lshr(a, 32), kI32)) : result;
}

Value longToDouble(Folder& f, Value a, bool isSigned) {
  Floats doubles(f, kF64);
  const Value high = doubles.fromInteger(f.resize(f.lshr(a, 32), kI32), isSigned);
  return doubles.operate(Op::Fma,
                         {high, doubles.powerOfTwo(32), doubles.fromInteger(f.resize(a, kI32), false)});
}

Value toLong(Folder& f, Type format, Value a, bool isSigned) {
  Floats floats(f, format);
  const Value size = floats.operate(Op::FAbs, {a});
  const Value high =
      floats.round(floats.operate(Op::FMul, {size, floats.powerOfTwo(-32)}), Rounding::TowardZero);
  const Value low = floats.operate(Op::FSub, {size, floats.operate(Op::FMul, {high, floats.powerOfTwo(32)})});
  const Value upper = f.shl(f.resize(floats.toInteger(high, kI32, false), kI64), 32);
  const Value whole = f.bitOr(upper, f.resize(floats.toInteger(low, kI32, false), kI64));
  if (!isSigned) return whole;
  const Value sign = f.resize(f.signFill(a), kI64, true);
  return f.sub(f.bitXor(whole, sign), sign);
}

}  // namespace

Value native(Folder& f, u32 code, Type type, std::array<Value, 3> operands, u8 aux, u16 flags) {
  for (Value& operand : operands) {
    if (operand == ir::kNoValue) operand = f.constant(kI32, 0);
    if (f.bitsOf(operand) < 32) operand = f.resize(operand, kI32);
  }
  const Type made = type.bits() == 1 ? type : Type::integer(std::max(type.bits(), 32U));
  return f.resize(
      f.keep({.op = Op::Native, .aux = aux, .flags = flags, .type = made, .args = operands, .imm = code}),
      Type::integer(type.bits()));
}

const Inst* productOf(Folder& f, Value value, u32 code, u16 flags) {
  const Inst& inst = f.def(value);
  const bool matches = inst.op == Op::Native && inst.imm == code && (inst.flags & flags) == flags;
  return matches && inst.block == f.builder().currentBlock() ? &inst : nullptr;
}

Value GpuExpansions::expand(Folder& f, const Inst& inst) {
  if (inst.op == Op::Native) return ir::kNoValue;
  if (inst.op != Op::AddrSpaceCast) return Expansions::expand(f, inst);
  return inst.type.isVector() || inst.aux == kExpanded ? ir::kNoValue : castPointer(f, inst);
}

/// As in LLVM, null is all ones in local memory, and in private memory where that has pointers of its own.
Value GpuExpansions::castPointer(Folder& f, const Inst& inst) {
  const Value pointer = inst.args[0];
  const auto isApart = [&](u32 space) {
    return space == kLocalSpace ||
           (space == kPrivateSpace && f.legality().addressType(space) != f.legality().addressType());
  };
  const bool widens = isApart(inst.imm);
  if (inst.imm == inst.space || (!widens && !isApart(inst.space))) return f.resize(pointer, inst.type);
  if (widens == isApart(inst.space) || (widens ? inst.type : f.typeOf(pointer)) != f.legality().addressType())
    unsupported(cat("a cast from address space ", inst.imm, " to ", inst.space));

  const Value low = f.resize(pointer, kI32);
  const Value cast =
      inst.space == kLocalSpace
          ? toLocal(f, low)
          : f.keep({.op = inst.op, .aux = kExpanded, .type = inst.type, .args = {low}, .imm = inst.imm});
  const Op origin = f.def(pointer).op;
  if (origin == Op::Slot || origin == Op::StackSave || origin == Op::Global || origin == Op::Add) return cast;
  return f.select(f.icmp(Cond::Eq, pointer, widens ? -1 : 0), widens ? 0 : -1, cast);
}

Value GpuExpansions::convert(Folder& f, FloatOperation operation) {
  const bool makesFloat = operation.type.isFloat();
  const bool isSigned = operation.op == Op::SIToFP || operation.op == Op::FPToSI;
  const Type integer = makesFloat ? operation.from : operation.type;
  const Type format = makesFloat ? operation.type : operation.from;
  const Value a = operation.args[0];
  const bool hasFormat = format == kF32 || f.legality().keeps(Op::Native, kI64);
  if (integer.bits() > 64 || format.bits() > 64 || !hasFormat) return ir::kNoValue;
  if (format == kF16) {
    Floats singles(f, kF32);
    return makesFloat ? singles.convertTo(kF16, singles.fromInteger(a, isSigned))
                      : singles.toInteger(Floats(f, kF16).convertTo(kF32, a), integer, isSigned);
  }
  if (integer.bits() > 32) {
    if (!makesFloat) return f.resize(toLong(f, format, a, isSigned), integer);
    return (format == kF32 ? longToSingle : longToDouble)(f, f.resize(a, kI64, isSigned), isSigned);
  }
  (makesFloat ? operation.from : operation.type) = kI32;
  if (makesFloat) operation.args[0] = f.resize(a, kI32, isSigned);
  return f.resize(instruction(f, operation), Type::integer(makesFloat ? format.bits() : integer.bits()));
}

/// Within 2.5 units. The reciprocal must be a normal number.
Value GpuExpansions::divideRoughly(Folder& f, Value a, Value b) {
  Floats singles(f, kF32);
  const auto apply = [&](Intrinsic id, Type type, Value x, Value y = ir::kNoValue) {
    return instruction(f, {.id = id, .type = type, .from = kF32, .args = {x, y}});
  };
  if (!flushes(f)) {
    const Value inverse = apply(Intrinsic::Reciprocal, kF32, apply(Intrinsic::FrexpMantissa, kF32, b));
    const Value quotient = singles.operate(Op::FMul, {apply(Intrinsic::FrexpMantissa, kF32, a), inverse});
    const Value above = apply(Intrinsic::FrexpExponent, kI32, a);
    return apply(Intrinsic::Ldexp, kF32, quotient, f.sub(above, apply(Intrinsic::FrexpExponent, kI32, b)));
  }
  if (a == singles.powerOfTwo(0)) return apply(Intrinsic::Reciprocal, kF32, b);
  const Value isHuge =
      singles.compare(FloatCond::Ogt, singles.operate(Op::FAbs, {b}), singles.powerOfTwo(96));
  const Value scale = f.select(isHuge, singles.powerOfTwo(-32), singles.powerOfTwo(0));
  const Value inverse = apply(Intrinsic::Reciprocal, kF32, singles.operate(Op::FMul, {b, scale}));
  return singles.operate(Op::FMul, {scale, singles.operate(Op::FMul, {a, inverse})});
}

Value GpuExpansions::inWiderFormat(Folder& f, FloatOperation operation, Type wider) {
  for (Value& operand : operation.args) {
    if (operand != ir::kNoValue) operand = Floats(f, kF16).convertTo(wider, operand);
  }
  operation.from = wider;
  operation.flags = 0;
  if (operation.op == Op::FCmp) return expandLane(f, operation);
  operation.type = wider;
  return Floats(f, wider).convertTo(kF16, expandLane(f, operation));
}

Value GpuExpansions::expandFloatOnTarget(Folder& f, const FloatOperation& operation) {
  if (!operation.from.isVector()) return expandLane(f, operation);
  FloatOperation each = operation;
  each.type = operation.type.element();
  each.from = operation.from.element();
  Values lanes(operation.from.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    for (unsigned i = 0; i < 3; ++i) {
      if (f.typeOf(operation.args[i]).isVector()) each.args[i] = f.extract(operation.args[i], lane);
    }
    lanes[lane] = expandLane(f, each);
    if (lanes[lane] == ir::kNoValue) return ir::kNoValue;
  }
  return f.vector(operation.from.withElement(f.typeOf(lanes[0])), lanes);
}

Value GpuExpansions::expandLane(Folder& f, const FloatOperation& operation) {
  if (operation.op >= Op::FPToUI && operation.op <= Op::SIToFP) return convert(f, operation);
  if (operation.op == Op::FDiv && operation.type == kF32 && (operation.flags & ir::kRelaxed) != 0)
    return divideRoughly(f, operation.args[0], operation.args[1]);
  if (const Value made = instruction(f, operation); made != ir::kNoValue) return made;

  // The GPUs that have doubles are those whose conversions of halves are exact.
  if (!f.legality().keeps(Op::Native, kI64)) return ir::kNoValue;
  if (operation.from == kF64 && operation.type == kF16) return doubleToHalf(f, operation.args[0]);
  if (operation.from != kF16) return ir::kNoValue;
  if (operation.op == Op::FPExt && operation.type == kF64)
    return Floats(f, kF32).convertTo(kF64, Floats(f, kF16).convertTo(kF32, operation.args[0]));
  if (operation.op == Op::Fma) return inWiderFormat(f, operation, kF64);
  return survivesWidening(operation) ? inWiderFormat(f, operation, kF32) : ir::kNoValue;
}

}  // namespace lockstep::isel
