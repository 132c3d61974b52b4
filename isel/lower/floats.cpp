#include "isel/lower/floats.h"

#include <algorithm>

#include "jit/library/library.h"

namespace lockstep::isel::lower {
namespace {

using ir::FloatCond;

constexpr Type kI128 = Type::integer(128);

}  // namespace

/// Calls `apply` with the scalar format and each lane's operands as integers.
template <class Apply>
Value Floats::byLanes(Type result, std::array<Value, 3> operands, Apply apply) {
  Floats scalar(f_, shape_.element());
  std::vector<Value> lanes(shape_.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    std::array<Value, 3> inputs{};
    for (unsigned i = 0; i < 3 && operands[i] != ir::kNoValue; ++i) {
      const Value input = shape_.isVector() ? f_.extract(operands[i], lane) : operands[i];
      inputs[i] = f_.bitcast(input, Type::integer(f_.bitsOf(input)));
    }
    lanes[lane] = f_.bitcast(apply(scalar, inputs), result.element());
  }
  return shape_.isVector() ? f_.vector(result, lanes) : lanes[0];
}

Value Floats::tryOnTarget(FloatOperation whole) {
  if (!f_.traits().isGpu) return f_.expander().take(f_, whole);
  FloatOperation each{whole.op, whole.id, whole.aux, flags_, whole.type.element(), whole.from.element()};
  std::vector<Value> lanes(shape_.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    for (unsigned i = 0; i < 3; ++i)
      each.args[i] = f_.typeOf(whole.args[i]).isVector() ? f_.extract(whole.args[i], lane) : whole.args[i];
    lanes[lane] = f_.expander().take(f_, each);
    if (lanes[lane] == ir::kNoValue) return ir::kNoValue;
  }
  return shape_.isVector() ? f_.vector(shape_.withElement(f_.typeOf(lanes[0])), lanes) : lanes[0];
}

Value Floats::call(std::string_view name, Type result, std::initializer_list<Value> arguments) {
  return f_.callRoutine(library::softFloat(name, format_.bits), result, arguments);
}

Value Floats::test(Cond cond, Value a, Term b) {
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

Value Floats::operate(Op op, std::array<Value, 3> operands, u8 aux) {
  return isNative() ? f_.emit({.op = op, .aux = aux, .type = shape_, .args = operands})
                    : operateInSoftware(op, operands, aux);
}

Value Floats::operateInSoftware(Op op, std::array<Value, 3> operands, u8 aux) {
  if (op == Op::FAbs) return f_.bitcast(magnitudeOf(operands[0]), type());
  if (op == Op::FNeg) {
    const Value bits = bitsOf(operands[0]);
    return f_.bitcast(f_.bitXor(bits, f_.bitNot(f_.signedMaximum(bitsType()))), type());
  }
  if (const Value taken =
          tryOnTarget({.op = op, .aux = aux, .type = shape_, .from = shape_, .args = operands});
      taken != ir::kNoValue)
    return taken;
  if (op == Op::FSub) return operateInSoftware(Op::FAdd, {operands[0], operate(Op::FNeg, {operands[1]})});
  return byLanes(type(), operands, [&](Floats& scalar, std::array<Value, 3> inputs) {
    if (op == Op::FRound) inputs[1] = f_.constant(ir::kI32, aux);
    const std::span<const Value> arguments(inputs.begin(), std::ranges::find(inputs, ir::kNoValue));
    return f_.callRoutine(library::softFloat(spelling(op), format_.bits), scalar.bitsType(), arguments);
  });
}

Value Floats::compare(FloatCond cond, Value a, Value b) {
  const Type result = shape_.withIntBits(1);
  if (cond == FloatCond::False || cond == FloatCond::True)
    return f_.constant(result, cond == FloatCond::True ? 1 : 0);
  if (isNative())
    return f_.emit({.op = Op::FCmp, .aux = static_cast<u8>(cond), .type = result, .args = {a, b}});
  if (const Value taken = tryOnTarget(
          {.op = Op::FCmp, .aux = static_cast<u8>(cond), .type = result, .from = shape_, .args = {a, b}});
      taken != ir::kNoValue)
    return taken;
  return byLanes(result, {a, b}, [&](Floats& scalar, const std::array<Value, 3>& inputs) {
    return f_.icmp(
        Cond::Ne, f_.bitAnd(scalar.call("fcmp", ir::kI32, {inputs[0], inputs[1]}), static_cast<u8>(cond)), 0);
  });
}

Value Floats::convertTo(Type other, Value a) {
  const Floats target(f_, other);
  if (isNative() && target.isNative())
    return f_.cast(other.bits() > format_.bits ? Op::FPExt : Op::FPTrunc, other, a);
  if (const Value taken = tryOnTarget({.op = other.bits() > format_.bits ? Op::FPExt : Op::FPTrunc,
                                       .type = other,
                                       .from = shape_,
                                       .args = {a}});
      taken != ir::kNoValue)
    return taken;
  return byLanes(target.type(), {a}, [&](Floats& scalar, const std::array<Value, 3>& inputs) {
    const Value x = inputs[0];
    return Floats(f_, other.element())
        .call("make", Type::integer(other.bits()),
              {f_.icmp(Cond::Slt, x, 0), scalar.call("exponent", ir::kI32, {x}),
               scalar.call("significand", kI128, {x})});
  });
}

/// Each half converts exactly to a double, so only their sum rounds. For a float, what a double would drop
/// is first gathered in one bit, so that rounding twice does no harm.
Value Floats::fromTwoWords(Value integer, bool isSigned) {
  Floats doubles(f_, ir::kF64);
  if (format_.bits == 32) {
    const Value isLong = f_.icmp(Cond::Uge, f_.add(integer, isSigned ? i64{1} << 52 : 0), i64{1} << 53);
    const Value gathered = f_.bitAnd(f_.bitOr(integer, f_.add(f_.bitAnd(integer, 0x7ff), 0x7ff)), -0x800);
    return doubles.convertTo(shape_, doubles.fromTwoWords(f_.select(isLong, gathered, integer), isSigned));
  }
  const Value high = fromInteger(f_.resize(f_.lshr(integer, 32), ir::kI32), isSigned);
  const Value scaled = operate(Op::FMul, {high, powerOfTwo(32)});
  return operate(Op::FAdd, {scaled, fromInteger(f_.resize(integer, ir::kI32), false)});
}

Value Floats::toTwoWords(Value a, bool isSigned) {
  if (format_.bits == 32) return Floats(f_, ir::kF64).toTwoWords(convertTo(ir::kF64, a), isSigned);
  const Value magnitude = isSigned ? operate(Op::FAbs, {a}) : a;
  const Value high = toInteger(operate(Op::FMul, {magnitude, powerOfTwo(-32)}), ir::kI32, false);
  const Value rest =
      operate(Op::FSub, {magnitude, operate(Op::FMul, {fromInteger(high, false), powerOfTwo(32)})});
  const Value low = f_.resize(toInteger(rest, ir::kI32, false), ir::kI64);
  const Value whole = f_.bitOr(f_.shl(f_.resize(high, ir::kI64), 32), low);
  return isSigned ? f_.select(compare(FloatCond::Olt, a, f_.constant(shape_, 0)), f_.neg(whole), whole)
                  : whole;
}

Value Floats::fromInteger(Value integer, bool isSigned) {
  const unsigned bits = f_.bitsOf(integer);
  isSigned = isSigned || f_.isNonNegative(integer);
  if (isNative() && bits <= f_.traits().registerBits) {
    // A wider signed integer holds an unsigned one.
    const unsigned wide =
        std::min(std::bit_ceil(std::max(bits + (isSigned || (shape_.isVector() && bits == 32) ? 0 : 1), 32U)),
                 f_.traits().registerBits);
    return f_.cast(isSigned || wide > bits ? Op::SIToFP : Op::UIToFP, shape_,
                   f_.resize(integer, shape_.withIntBits(wide), isSigned));
  }
  if (const Value taken = tryOnTarget({.op = isSigned ? Op::SIToFP : Op::UIToFP,
                                       .type = shape_,
                                       .from = f_.typeOf(integer),
                                       .args = {integer}});
      taken != ir::kNoValue)
    return taken;
  return byLanes(type(), {integer}, [&](Floats& scalar, const std::array<Value, 3>& inputs) {
    if (isNative() && f_.traits().hasFloat(64) && bits <= 64)
      return scalar.fromTwoWords(f_.resize(inputs[0], ir::kI64, isSigned), isSigned);
    const Value negative = isSigned ? f_.icmp(Cond::Slt, inputs[0], 0) : f_.constant(ir::kI1, 0);
    Value magnitude = isSigned ? f_.unary(Op::Abs, inputs[0]) : inputs[0];
    Value dropped = f_.constant(ir::kI32, 0);
    if (bits > 128) {
      dropped = f_.binary(Op::USubSat, bits - 128, f_.resize(f_.unary(Op::Ctlz, magnitude), ir::kI32));
      const Value amount = f_.resize(dropped, f_.typeOf(magnitude));
      const Value kept = f_.lshr(magnitude, amount);
      magnitude =
          f_.bitOr(kept, f_.resize(f_.icmp(Cond::Ne, f_.shl(kept, amount), magnitude), f_.typeOf(kept)));
    }
    return scalar.call("make", scalar.bitsType(), {negative, dropped, f_.resize(magnitude, kI128)});
  });
}

Value Floats::toInteger(Value a, Type integer, bool isSigned) {
  const unsigned bits = integer.bits();
  if (isNative() && bits <= f_.traits().registerBits) {
    const unsigned wide =
        std::min(std::bit_ceil(std::max(bits + (isSigned ? 0 : 1), 32U)), f_.traits().registerBits);
    return f_.resize(f_.cast(isSigned || wide > bits ? Op::FPToSI : Op::FPToUI, integer.withIntBits(wide), a),
                     integer);
  }
  if (const Value taken = tryOnTarget(
          {.op = isSigned ? Op::FPToSI : Op::FPToUI, .type = integer, .from = shape_, .args = {a}});
      taken != ir::kNoValue)
    return taken;
  return byLanes(integer, {a}, [&](Floats& scalar, const std::array<Value, 3>& inputs) {
    if (isNative() && f_.traits().hasFloat(64) && bits <= 64)
      return f_.resize(scalar.toTwoWords(f_.bitcast(inputs[0], scalar.type()), isSigned), integer.element());
    const Type wide = Type::integer(std::max(bits, 128U));
    const Value exponent = scalar.call("exponent", ir::kI32, {inputs[0]});
    const Value digits = scalar.call("significand", wide, {inputs[0]});
    const auto limited = [&](Value count) {
      return f_.resize(f_.binary(Op::UMin, f_.binary(Op::SMax, count, 0), wide.bits() - 1), wide);
    };
    const Value raised = f_.shl(digits, limited(exponent));
    const Value magnitude = f_.resize(f_.lshr(raised, limited(f_.neg(exponent))), integer.element());
    const Value negative = f_.icmp(Cond::Slt, inputs[0], 0);
    return f_.select(negative, f_.neg(magnitude), magnitude);
  });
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
    if (const Value taken = tryOnTarget({.id = id, .type = shape_, .from = shape_, .args = {a, b}});
        taken != ir::kNoValue)
      return taken;
  }
  // This gives b if either is a NaN.
  Value chosen = f_.select(compare(isMinimum ? FloatCond::Olt : FloatCond::Ogt, a, b), a, b);
  if (ordersZeros) {
    const auto [left, right] = std::array{bitsOf(a), bitsOf(b)};
    Value merged = f_.bitcast(f_.binary(isMinimum ? Op::Or : Op::And, left, right), type());
    // Where denormals are flushed they are all equal, and their bits must not show.
    if (f_.traits().isGpu && format_.bits == 32) merged = operate(Op::FMul, {merged, powerOfTwo(0)});
    chosen = f_.select(compare(FloatCond::Oeq, a, b), merged, chosen);
  }
  const Value suspect = spreadsNan ? a : b;
  return f_.select(compare(FloatCond::Uno, suspect, suspect), a, chosen);
}

Value Floats::isInClass(Value a, unsigned classes) {
  if (const Value taken = tryOnTarget({.id = ir::Intrinsic::FloatClass,
                                       .type = shape_.withIntBits(1),
                                       .from = shape_,
                                       .args = {a, f_.constant(ir::kI32, classes)}});
      taken != ir::kNoValue)
    return taken;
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

}  // namespace lockstep::isel::lower
