#include "isel/legalise/floats.h"

#include <algorithm>

namespace lockstep::isel {

using ir::FloatCond;

Value Floats::emit(FloatOperation operation) {
  if (operation.hasInstructionForm(f_.legality())) return f_.emit(operation.asInstruction());
  operation.flags = flags_;
  return expansionsOf(f_).expandFloat(f_, operation);
}

Value Floats::test(Cond cond, Value a, opt::Term b) {
  const Value right = b.value != ir::kNoValue ? b.value : f_.constant(f_.typeOf(a), b.number);
  return f_.emit(
      {.op = Op::ICmp, .aux = static_cast<u8>(cond), .type = shape_.withIntBits(1), .args = {a, right}});
}

Value Floats::magnitudeOf(Value a) {
  const Value bits = bitsOf(a);
  return f_.bitAnd(bits, f_.signedMaximum(bitsType()));
}

Value Floats::withField(int field) {
  const __uint128_t leading = format_.fieldBits() == format_.precision ? u64{1} << 63 : 0;
  const __uint128_t bits = static_cast<__uint128_t>(field) << format_.fieldBits() | leading;
  return f_.wideConstant(bitsType(), std::array{static_cast<u64>(bits), static_cast<u64>(bits >> 64)});
}

Value Floats::powerOfTwo(int exponent) {
  return f_.bitcast(withField(std::min(exponent + format_.bias(), format_.maxField())), type());
}

Value Floats::compare(FloatCond cond, Value a, Value b) {
  const Type result = shape_.withIntBits(1);
  if (cond == FloatCond::False || cond == FloatCond::True)
    return f_.constant(result, cond == FloatCond::True ? 1 : 0);
  return emit({.op = Op::FCmp, .aux = static_cast<u8>(cond), .type = result, .from = shape_, .args = {a, b}});
}

Value Floats::convertTo(Type other, Value a) {
  const Op op = other.bits() > format_.bits ? Op::FPExt : Op::FPTrunc;
  return emit({.op = op, .type = other, .from = shape_, .args = {a}});
}

Value Floats::fromInteger(Value integer, bool isSigned) {
  const unsigned bits = f_.bitsOf(integer);
  const unsigned registerBits = f_.legality().registerBits;
  isSigned = isSigned || f_.isNonNegative(integer);
  if (isNative() && bits <= registerBits) {
    // Instructions take whole words, and a wider signed integer holds an unsigned one.
    const unsigned needed = bits + (isSigned || (shape_.isVector() && bits == 32) ? 0 : 1);
    const unsigned wide = std::min(std::bit_ceil(std::max(needed, 32U)), registerBits);
    integer = f_.resize(integer, shape_.withIntBits(wide), isSigned);
    isSigned = isSigned || wide > bits;
  }
  return emit({.op = isSigned ? Op::SIToFP : Op::UIToFP,
               .type = shape_,
               .from = f_.typeOf(integer),
               .args = {integer}});
}

Value Floats::toInteger(Value a, Type integer, bool isSigned) {
  const unsigned bits = integer.bits();
  const unsigned registerBits = f_.legality().registerBits;
  const unsigned wide = isNative() && bits <= registerBits
                            ? std::min(std::bit_ceil(std::max(bits + (isSigned ? 0 : 1), 32U)), registerBits)
                            : bits;
  const Op op = isSigned || wide > bits ? Op::FPToSI : Op::FPToUI;
  return f_.resize(emit({.op = op, .type = integer.withIntBits(wide), .from = shape_, .args = {a}}), integer);
}

Value Floats::toIntegerSaturating(Value a, Type integer, bool isSigned) {
  const Value limit = powerOfTwo(static_cast<int>(integer.bits()) - (isSigned ? 1 : 0));
  const Value most = f_.lowBits(integer, integer.bits() - (isSigned ? 1 : 0));
  Value result = toInteger(a, integer, isSigned);
  const Value isAbove = compare(FloatCond::Oge, a, limit);
  result = f_.select(isAbove, most, result);
  if (!isSigned) return f_.select(compare(FloatCond::Ule, a, f_.constant(type(), 0)), 0, result);
  const Value isBelow = compare(FloatCond::Ole, a, operate(Op::FNeg, {limit}));
  result = f_.select(isBelow, f_.bitNot(most), result);
  return f_.select(compare(FloatCond::Uno, a, a), 0, result);
}

Value Floats::copySign(Value magnitude, Value sign) {
  const Value low = magnitudeOf(magnitude);
  const Value bits = bitsOf(sign);
  return f_.bitcast(f_.bitOr(low, f_.bitAnd(bits, f_.bitNot(f_.signedMaximum(bitsType())))), type());
}

Value Floats::roundAwayFromZero(Value a) {
  const Value whole = round(a, Rounding::TowardZero);
  const Value fraction = operate(Op::FAbs, {operate(Op::FSub, {a, whole})});
  const Value goesOn = compare(FloatCond::Oge, fraction, powerOfTwo(-1));
  return f_.select(goesOn, operate(Op::FAdd, {whole, copySign(powerOfTwo(0), a)}), whole);
}

Value Floats::extreme(Value a, Value b, bool isMinimum, bool spreadsNan, bool ordersZeros) {
  if (!spreadsNan && !ordersZeros) {
    const ir::Intrinsic id = isMinimum ? ir::Intrinsic::MinNum : ir::Intrinsic::MaxNum;
    if (const Value made = tryIntrinsic(id, shape_, {a, b}); made != ir::kNoValue) return made;
  }
  // This gives b if either is a NaN.
  Value chosen = f_.select(compare(isMinimum ? FloatCond::Olt : FloatCond::Ogt, a, b), a, b);
  if (ordersZeros) {
    const auto [left, right] = std::array{bitsOf(a), bitsOf(b)};
    Value merged = f_.bitcast(f_.binary(isMinimum ? Op::Or : Op::And, left, right), type());
    // Where denormals are flushed they are all equal, and their bits must not show.
    if (environmentOf(f_).singleDenormals != SingleDenormals::Kept && format_.bits == 32)
      merged = operate(Op::FMul, {merged, powerOfTwo(0)});
    chosen = f_.select(compare(FloatCond::Oeq, a, b), merged, chosen);
  }
  const Value suspect = spreadsNan ? a : b;
  return f_.select(compare(FloatCond::Uno, suspect, suspect), a, chosen);
}

Value Floats::isInClass(Value a, unsigned classes) {
  const Value mask = f_.constant(ir::kI32, classes);
  if (const Value made = tryIntrinsic(ir::Intrinsic::FloatClass, shape_.withIntBits(1), {a, mask});
      made != ir::kNoValue)
    return made;
  const Value magnitude = magnitudeOf(a);
  const Value infinity = withField(format_.maxField());
  const Value quiet = f_.bitOr(infinity, f_.shl(f_.constant(bitsType(), 1), format_.precision - 2));
  const Value one = f_.constant(bitsType(), 1);
  // Zero, subnormal, normal, infinite, signalling and quiet follow each other; each has a bit for either
  // sign.
  const std::array starts = {f_.constant(bitsType(), 0), one,  withField(1), infinity,
                             f_.add(infinity, one),      quiet};
  constexpr std::array<std::pair<int, int>, 6> kBits = {{{5, 6}, {4, 7}, {3, 8}, {2, 9}, {0, 0}, {1, 1}}};
  const Value isNegative = test(Cond::Slt, bitsOf(a), 0);
  const Type result = f_.typeOf(isNegative);
  Value answer = f_.constant(result, 0);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const Value ifNegative = f_.constant(result, classes >> kBits[i].first & 1);
    const Value here = f_.select(isNegative, ifNegative, f_.constant(result, classes >> kBits[i].second & 1));
    answer = f_.select(test(Cond::Uge, magnitude, starts[i]), here, answer);
  }
  return answer;
}

}  // namespace lockstep::isel
