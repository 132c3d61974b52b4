// A float has more than twice a bfloat's digits, so rounding to it first changes no sum, product, quotient or
// root. Any other number is first rounded to odd: cut off, with the last bit set if that lost something.
// Rounding that again gives what rounding the number itself would.
#include "isel/legalise/bfloats.h"

#include "isel/legalise/floats.h"

namespace lockstep::isel {
namespace {

using ir::FloatCond;

constexpr unsigned kDroppedBits = 16;
constexpr u64 kQuietBit = 0x40;
/// Enough for rounding to odd, and few enough for a float.
constexpr unsigned kKeptDigits = 20;

Value widen(Floats& singles, Folder& f, Value a) {
  return f.bitcast(f.shl(f.resize(a, singles.bitsType()), kDroppedBits), singles.type());
}

Value narrow(Floats& singles, Folder& f, Value a) {
  const Value bits = singles.bitsOf(a);
  const Value upper = f.lshr(bits, kDroppedBits);
  const Value rounded =
      f.lshr(f.add(f.add(bits, lowMask(kDroppedBits - 1)), f.bitAnd(upper, 1)), kDroppedBits);
  const Value nan = f.bitOr(upper, kQuietBit);
  return f.resize(f.select(singles.compare(FloatCond::Uno, a, a), nan, rounded),
                  singles.bitsType().withIntBits(16));
}

/// `rounded` is a neighbour of the number that it stands for, and further from zero if `isBeyond`.
Value toOdd(Floats& floats, Folder& f, Value rounded, Value isInexact, Value isBeyond) {
  const Value cut = f.sub(floats.bitsOf(rounded), f.resize(isBeyond, floats.bitsType()));
  return f.bitcast(f.bitOr(cut, f.resize(isInexact, floats.bitsType())), floats.type());
}

Value floatToOddSingle(Floats& singles, Folder& f, Type from, Value a) {
  if (from.bits() == 32) return a;
  Floats wide(f, from);
  const Value rounded = wide.convertTo(from.withElement(ir::kF32), a);
  const Value given = wide.operate(Op::FAbs, {a});
  const Value back = wide.operate(Op::FAbs, {singles.convertTo(from, rounded)});
  const Value isInexact = wide.compare(FloatCond::One, back, given);
  return toOdd(singles, f, rounded, isInexact, wide.compare(FloatCond::Ogt, back, given));
}

Value integerToOddSingle(Floats& singles, Folder& f, Value a, bool isSigned) {
  const unsigned bits = f.bitsOf(a);
  if (bits <= kKeptDigits) return singles.fromInteger(a, isSigned);
  const Value magnitude = isSigned ? f.unary(Op::Abs, a) : a;
  const Value lost =
      f.sub(bits - kKeptDigits, f.binary(Op::UMin, f.unary(Op::Ctlz, magnitude), bits - kKeptDigits));
  const Value below = f.sub(f.shl(1, lost), 1);
  // Adding the mask carries into the last kept bit if any lost one is set.
  const Value odd = f.bitAnd(f.bitOr(magnitude, f.add(f.bitAnd(magnitude, below), below)), f.bitNot(below));
  const Value single = singles.fromInteger(odd, false);
  if (!isSigned) return single;
  const Value sign = f.shl(f.resize(f.lshr(a, bits - 1), singles.bitsType()), 31);
  return f.bitcast(f.bitOr(singles.bitsOf(single), sign), singles.type());
}

/// The product is exact as a double, and Knuth's two-sum gives the error of the sum.
Value fusedToOddSingle(Floats& singles, Folder& f, Type shape, std::array<Value, 3> operands) {
  const Type wide = shape.withElement(ir::kF64);
  Floats doubles(f, wide);
  for (Value& operand : operands) operand = singles.convertTo(wide, operand);
  const auto minus = [&](Value a, Value b) { return doubles.operate(Op::FSub, {a, b}); };
  const Value product = doubles.operate(Op::FMul, {operands[0], operands[1]});
  const Value sum = doubles.operate(Op::FAdd, {product, operands[2]});
  const Value added = minus(sum, product);
  const Value productError = minus(product, minus(sum, added));
  const Value error = doubles.operate(Op::FAdd, {productError, minus(operands[2], added)});
  const Value zero = f.constant(doubles.type(), 0);
  const Value isInexact = doubles.compare(FloatCond::One, error, zero);
  const Value isBeyond = doubles.compare(FloatCond::Olt, doubles.operate(Op::FMul, {error, sum}), zero);
  return floatToOddSingle(singles, f, wide, toOdd(doubles, f, sum, isInexact, isBeyond));
}

}  // namespace

Value computeWithBfloats(Folder& f, const FloatOperation& operation) {
  const Op op = operation.op;
  const Type shape = operation.from.withElement(ir::kF32);
  Floats singles(f, shape);
  std::array operands = operation.args;
  if (operation.from.isInt())
    return narrow(singles, f, integerToOddSingle(singles, f, operands[0], op == Op::SIToFP));
  if (op == Op::FPTrunc) return narrow(singles, f, floatToOddSingle(singles, f, operation.from, operands[0]));
  for (Value& operand : operands) {
    if (operand != ir::kNoValue) operand = widen(singles, f, operand);
  }
  switch (op) {
    case Op::FCmp: return singles.compare(static_cast<FloatCond>(operation.aux), operands[0], operands[1]);
    case Op::FPExt:
      return operation.type == shape ? operands[0] : singles.convertTo(operation.type, operands[0]);
    case Op::FPToSI:
    case Op::FPToUI: return singles.toInteger(operands[0], operation.type, op == Op::FPToSI);
    case Op::Fma: return narrow(singles, f, fusedToOddSingle(singles, f, shape, operands));
    default: return narrow(singles, f, singles.operate(op, operands, operation.aux));
  }
}

}  // namespace lockstep::isel
