// The portable meanings of the GPUs' floating-point intrinsics, and the C library's functions on a GPU, which
// build on the hardware's approximations.
#include "isel/lower/gpu_floats.h"

#include <algorithm>
#include <numbers>

#include "isel/legalise/floats.h"
#include "isel/lower/float_instructions.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {
namespace {

using ir::FloatCond;
using ir::Intrinsic;
using ir::kF32;
using ir::kI32;
using ir::kI64;
using enum ir::Intrinsic;

constexpr Type kF16 = Type::floating(16);
constexpr unsigned kFloatClasses = 10;

/// Arithmetic in one format.
class Maths : public Floats {
 public:
  Maths(Folder& folder, Type type)
      : Floats(folder, type),
        f_(folder),
        shape_(type),
        integer_(type.withIntBits(type.bits())),
        format_(library::FloatFormat::of(type)) {}

  /// For singles and doubles.
  Value number(double value) {
    return f_.constant(type(), format_.bits == 32 ? std::bit_cast<i32>(static_cast<float>(value))
                                                  : std::bit_cast<i64>(value));
  }
  Value add(Value a, Value b) { return operate(Op::FAdd, {a, b}); }
  Value mul(Value a, Value b) { return operate(Op::FMul, {a, b}); }
  Value min(Value a, Value b) { return extreme(a, b, true, false, false); }
  Value max(Value a, Value b) { return extreme(a, b, false, false, false); }
  Value bits(Value a) { return f_.bitcast(a, integer_); }
  /// The neighbour towards zero.
  Value justBelow(Value a) { return f_.bitcast(f_.sub(bits(a), 1), type()); }
  /// The target's instruction, which every GPU has for singles.
  Value rough(Intrinsic id, Value a) { return tryIntrinsic(id, shape_, {a}); }

  /// Unlike `min` and `max`, this keeps a NaN.
  Value clamp(Value a, Value low, Value high) {
    const Value capped = f_.select(compare(FloatCond::Ogt, a, high), high, a);
    return f_.select(compare(FloatCond::Olt, a, low), low, capped);
  }

  Value fract(Value a) {
    const Value rest = operate(Op::FSub, {a, round(a, Rounding::Down)});
    const Value most = justBelow(powerOfTwo(0));
    return f_.select(compare(FloatCond::Ogt, rest, most), most, rest);
  }

  /// The mantissa in [0.5, 1) and the exponent. Zero, infinity and NaN stay, with exponent 0.
  std::array<Value, 2> split(Value a) {
    const unsigned point = format_.fieldBits();
    const Value magnitude = bits(operate(Op::FAbs, {a}));
    const Value lift = f_.binary(Op::USubSat, f_.unary(Op::Ctlz, magnitude), format_.bits - 1 - point);
    const Value normal = f_.shl(magnitude, lift);
    const Value exponent = f_.sub(f_.sub(f_.lshr(normal, point), lift), format_.bias() - 1);
    const Value fraction = f_.bitAnd(normal, f_.lowBits(integer_, point));
    const Value mantissa = copySign(f_.bitcast(f_.bitOr(fraction, bits(powerOfTwo(-1))), type()), a);
    constexpr unsigned kZeroInfinityOrNan = 0x267;
    const Value stays = isInClass(a, kZeroInfinityOrNan);
    return {f_.select(stays, a, mantissa), f_.select(stays, 0, exponent)};
  }

  /// ldexp, for singles and doubles. Only the last product can round, as the steps down stop short of the
  /// denormals.
  Value scale(Value a, Value count) {
    if (const Value made = tryIntrinsic(Ldexp, shape_, {a, count}); made != ir::kNoValue) return made;
    const int most = format_.bias();
    const auto timesPower = [&](Value exponent) {
      const Value field = f_.resize(f_.add(exponent, most), integer_);
      a = mul(a, f_.bitcast(f_.shl(field, format_.fieldBits()), type()));
    };
    const auto constant = [&](int value) { return f_.constant(f_.typeOf(count), value); };
    for (int round = 0; round < 2; ++round) {
      const Value down = f_.select(f_.icmp(Cond::Slt, count, 1 - most),
                                   constant(1 - most + static_cast<int>(format_.precision)), 0);
      const Value step = f_.select(f_.icmp(Cond::Sgt, count, most), most, down);
      timesPower(step);
      count = f_.sub(count, step);
    }
    timesPower(f_.binary(Op::SMin, f_.binary(Op::SMax, count, 1 - most), most));
    return a;
  }

  // The hardware's logarithm and exponential know no denormals, so those are scaled into their range.

  Value log2(Value a, bool keepsDenormals) {
    if (!keepsDenormals) return rough(RoughLog2, a);
    const Value isTiny = compare(FloatCond::Olt, a, powerOfTwo(-126));
    const Value scaled = rough(RoughLog2, mul(a, f_.select(isTiny, powerOfTwo(32), powerOfTwo(0))));
    return add(scaled, f_.select(isTiny, number(-32), 0));
  }

  Value exp2(Value a, bool keepsDenormals) {
    if (!keepsDenormals) return rough(RoughExp2, a);
    const Value isTiny = compare(FloatCond::Olt, a, number(-126));
    const Value scaled = rough(RoughExp2, add(a, f_.select(isTiny, number(64), 0)));
    return mul(scaled, f_.select(isTiny, powerOfTwo(-64), powerOfTwo(0)));
  }

  /// The power of the base whose binary logarithm is `log2Base`. Cody and Waite's reduction takes whole
  /// powers of two out first, with a constant in two parts of which the first multiplies exactly.
  Value exponential(Value a, double log2Base) {
    const Value low = number(-160 / log2Base);
    a = clamp(a, low, number(160 / log2Base));
    const Value twos = round(mul(a, number(log2Base)), Rounding::Nearest);
    const double coarse = static_cast<i32>(4096 / log2Base) / 4096.0;
    const Value partly = add(a, mul(twos, number(-coarse)));
    const Value rest = add(partly, mul(twos, number(coarse - 1 / log2Base)));
    const Value power = rough(RoughExp2, mul(rest, number(log2Base)));
    return scale(power, toInteger(twos, shape_.withIntBits(32), true));
  }

  Value ofAngle(Intrinsic id, Value radians) {
    const Value turns = mul(radians, number(std::numbers::inv_pi / 2));
    return rough(id, operate(Op::FSub, {turns, round(turns, Rounding::Nearest)}));
  }

  /// A negative base has a power only for a whole exponent, with its sign if that is odd.
  Value power(Value a, Value b) {
    const Value one = powerOfTwo(0);
    const Value magnitude = operate(Op::FAbs, {a});
    const Value size = exp2(mul(b, log2(magnitude, true)), true);
    const auto isWhole = [&](Value x) { return compare(FloatCond::Oeq, round(x, Rounding::TowardZero), x); };
    const Value isEven = isWhole(mul(b, powerOfTwo(-1)));
    const Value isOfOne = compare(FloatCond::Oeq, magnitude, one);
    const Value isTrivial = f_.bitOr(isOfOne, compare(FloatCond::Oeq, b, number(0)));
    const Value plain = f_.select(isTrivial, one, size);
    const Value withSign = f_.select(isEven, plain, copySign(plain, a));
    const Value fractional = f_.select(compare(FloatCond::Olt, a, number(0)), -1, plain);
    return f_.select(isWhole(b), withSign, fractional);
  }

 private:
  Folder& f_;
  Type shape_;
  Type integer_;
  library::FloatFormat format_;
};

Value halfTowardZero(Folder& f, Value a) {
  Maths singles(f, kF32);
  Maths halves(f, kF16);
  const Value nearest = singles.convertTo(kF16, a);
  const Value back = singles.operate(Op::FAbs, {halves.convertTo(kF32, nearest)});
  const Value grew = singles.compare(FloatCond::Ogt, back, singles.operate(Op::FAbs, {a}));
  return f.select(grew, halves.justBelow(nearest), nearest);
}

/// 53 bits of 2/π, at their own scale: segment `which` of those that matter when `a` is reduced.
Value segmentOfTwoOverPi(Folder& f, Value a, Value which) {
  constexpr i64 kLastWord = 19;
  Maths doubles(f, ir::kF64);
  const Value exponent = f.bitAnd(f.resize(f.lshr(doubles.bits(a), 52), kI32), 0x7ff);
  const Value skipped = f.binary(Op::USubSat, exponent, 1077);
  const Value shift = f.add(f.mul(f.bitAnd(which, 31), 53), skipped);
  const Type address = f.legality().addressType();
  const Value offset = f.resize(f.shl(f.binary(Op::UMin, f.lshr(shift, 6), kLastWord), 3), address);
  const Access word{f.add(f.global(library::support("two.over.pi"), address), offset), 0, 3};
  const auto [high, low] = std::array{f.load(kI64, word), f.load(kI64, word.plus(8))};
  const Value digits = f.lshr(f.funnel(Op::Fshl, high, low, f.resize(shift, kI64)), 11);
  const Value boost = f.select(f.icmp(Cond::Uge, exponent, 1968), f.constant(kI32, 128 - 53), -53);
  return doubles.scale(doubles.fromInteger(digits, false), f.sub(boost, shift));
}

}  // namespace

Value approximateMaths(Context& c, Intrinsic id, Type type, Values arguments) {
  Folder& f = c.folder();
  if (type.bits() > (id == Ldexp ? 64 : 32))
    unsupported(cat("llvm.", info(id).spelling, " of ", ir::spell(type), " on a GPU"));
  if (type.bits() == 16) {
    const Type singles = type.withElement(kF32);
    for (Value& argument : std::span(arguments).first(id == Ldexp ? 1 : arguments.size()))
      argument = Floats(f, type).convertTo(singles, argument);
    return Floats(f, singles).convertTo(type, approximateMaths(c, id, singles, arguments));
  }
  Maths m(f, type);
  const Value a = arguments[0];
  const bool keepsDenormals =
      c.environment.singleDenormals != SingleDenormals::Flushed && !flushesDenormals(c.source().attrs);
  const auto logarithm = [&](double ofTwo) {
    const Value binary = m.log2(a, keepsDenormals);
    return m.mul(binary, m.number(ofTwo));
  };
  switch (id) {
    case Ldexp: {
      Value count = arguments[1];
      if (f.bitsOf(count) > 32) count = f.binary(Op::SMin, f.binary(Op::SMax, count, -0x10000), 0x10000);
      return m.scale(a, f.resize(count, type.withIntBits(32), true));
    }
    case Log2: return m.log2(a, keepsDenormals);
    case Log: return logarithm(std::numbers::ln2);
    case Log10: return logarithm(std::numbers::ln2 / std::numbers::ln10);
    case Exp2: return m.exp2(a, keepsDenormals);
    case Exp: return m.exponential(a, std::numbers::log2e);
    case Exp10: return m.exponential(a, std::numbers::ln10 / std::numbers::ln2);
    case Pow: return m.power(a, arguments[1]);
    case Sin: return m.ofAngle(SinTurns, a);
    case Cos: return m.ofAngle(CosTurns, a);
    case Tan: return m.operate(Op::FDiv, {m.ofAngle(SinTurns, a), m.ofAngle(CosTurns, a)});
    default: unsupported(cat("llvm.", info(id).spelling, " on a GPU"));
  }
}

Value lowerGpuFloatIntrinsic(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  const Type type = c.source().typeOf(c.source().arguments(inst)[0]);
  if (type.bits() > 64) unsupported(cat("llvm.", info(id).spelling, " of ", ir::spell(type)));
  Maths m(f, type);
  std::array<Value, 3> operands{};
  std::ranges::copy(arguments, operands.begin());
  if (const Value made = m.tryIntrinsic(id, id == PackHalves ? kI32 : inst.type, operands);
      made != ir::kNoValue)
    return f.bitcast(made, c.lowered(inst.type));

  const auto [a, b, third] = operands;
  const auto call = [&](Intrinsic function, Value argument) {
    return lowerMaths(c, function, type, {argument});
  };
  const auto reciprocal = [&](Value x) { return m.operate(Op::FDiv, {m.powerOfTwo(0), x}); };
  switch (id) {
    case Reciprocal: return reciprocal(a);
    case ReciprocalRoot: return reciprocal(m.operate(Op::FSqrt, {a}));
    case ReciprocalRootClamped: {
      const Value largest = m.justBelow(m.powerOfTwo(1 << 14));
      const Value least = m.operate(Op::FNeg, {largest});
      return m.clamp(reciprocal(m.operate(Op::FSqrt, {a})), least, largest);
    }
    case RoughSqrt: return m.operate(Op::FSqrt, {a});
    case RoughLog2: return call(Log2, a);
    case RoughExp2: return call(Exp2, a);
    case SinTurns:
    case CosTurns: {
      Maths singles(f, type.withElement(kF32));
      Value turn = singles.number(2 * std::numbers::pi);
      if (type.bits() != 32) turn = singles.convertTo(type, turn);
      return call(id == SinTurns ? Sin : Cos, m.mul(m.fract(a), turn));
    }
    case Fract: return m.fract(a);
    case FrexpMantissa: return m.split(a)[0];
    case FrexpExponent: return f.resize(m.split(a)[1], inst.type, true);
    case FloatClass: {
      if (f.def(b).op == Op::Const) return m.isInClass(a, f.def(b).constant());
      Value found = f.constant(inst.type, 0);
      for (unsigned bit = 0; bit < kFloatClasses; ++bit) {
        const Value isAsked = f.splat(inst.type, f.icmp(Cond::Ne, f.bitAnd(b, 1 << bit), 0));
        found = f.bitOr(found, f.bitAnd(isAsked, m.isInClass(a, 1 << bit)));
      }
      return found;
    }
    case Median: {
      const Value lesser = m.min(a, b);
      return m.max(lesser, m.min(m.max(a, b), third));
    }
    case MulLegacy: {
      const Value zero = m.number(0);
      const std::array isZero{m.compare(FloatCond::Oeq, a, zero), m.compare(FloatCond::Oeq, b, zero)};
      const Value product = m.mul(a, b);
      return f.select(f.bitOr(isZero[0], isZero[1]), zero, product);
    }
    case TwoOverPi: return segmentOfTwoOverPi(f, a, b);
    case PackHalves:
      return f.vector(c.lowered(inst.type), std::array{halfTowardZero(f, a), halfTowardZero(f, b)});
    default: {
      const Value byte = f.resize(m.toIntegerSaturating(m.round(a, Rounding::Nearest), ir::kI8, false), kI32);
      const Value first = f.shl(f.bitAnd(b, 3), 3);
      const Value others = f.bitAnd(third, f.bitNot(f.shl(f.constant(kI32, 0xff), first)));
      return f.bitOr(others, f.shl(byte, first));
    }
  }
}

}  // namespace lockstep::isel::lower
