// The GPUs' floating-point intrinsics, from AMD's GCN3 manual, and the functions of the C library.
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "sim/reference/arithmetic.h"
#include "sim/reference/float_unit.h"
#include "sim/reference/ieee.h"

namespace lockstep::reference {
namespace {

using ieee::Format;
using ieee::isNan;
using ieee::Rounding;
using ir::Op;
using enum ir::Intrinsic;

constexpr unsigned kWidest = 128;

Integer numberOf(i64 value, unsigned width) {
  return ieee::fromInteger(Integer::fromSigned(64, value), true, width);
}

/// `a` times two to the power of `count`, for a format narrower than the widest.
Integer scaled(const Integer& a, i64 count, unsigned width) {
  const Format wide(kWidest);
  const Integer power = wide.pack(wide.bias + std::clamp<i64>(count, -8000, 8000), Integer(kWidest, 0));
  return ieee::convert(ieee::arithmetic(Op::FMul, ieee::convert(a, kWidest), power), width);
}

bool isSpecial(const Integer& a) { return isNan(a) || ieee::isInfinite(a) || ieee::isZero(a); }

i64 exponentOf(const Integer& a) {
  const Format format(a.width());
  return isSpecial(a) ? 0 : format.scaleOf(a) + format.significandOf(a).activeBits();
}

/// The first 1,201 bits of 2/π, by Machin's formula.
Integer twoOverPi(unsigned bits) {
  const Integer one = Integer(ir::kMaxIntegerBits, 1).shl(bits + 64);
  const auto arctangentOfInverse = [&](unsigned x) {
    Integer sum = one.with(0);
    Integer power = one.udiv(one.with(x));
    for (unsigned n = 1; !power.isZero(); n += 2, power = power.udiv(one.with(x * x)))
      sum = n % 4 == 1 ? sum + power.udiv(one.with(n)) : sum - power.udiv(one.with(n));
    return sum;
  };
  return one.shl(bits + 1).udiv(arctangentOfInverse(5).shl(4) - arctangentOfInverse(239).shl(2));
}

Integer segmentOfTwoOverPi(const Integer& a, u64 which) {
  constexpr i64 kKnownBits = 1201;
  static const Integer kBits = twoOverPi(kKnownBits);
  const i64 exponent = Format(64).exponentOf(a);
  const i64 end = 53 * static_cast<i64>(which % 32 + 1) + std::max<i64>(exponent - 1077, 0);
  const Integer digits =
      (end <= kKnownBits ? kBits.lshr(kKnownBits - end) : kBits.shl(end - kKnownBits)).zext(53);
  return scaled(ieee::fromInteger(digits, false, kWidest), (exponent >= 1968 ? 128 : 0) - end, 64);
}

Integer halfTowardZero(const Integer& a) {
  const Integer nearest = ieee::convert(a, 16);
  const bool grew =
      !isNan(a) && ieee::precedes(ieee::absolute(a), ieee::absolute(ieee::convert(nearest, 32)));
  return grew ? nearest - nearest.with(1) : nearest;
}

/// The host's long double is x86_fp80.
long double toHost(const Integer& a) {
  const Integer extended = ieee::convert(a, 80);
  const std::array<u64, 2> words{extended.low(), extended.lshr(64).low()};
  long double value = 0;
  std::memcpy(&value, words.data(), sizeof(words));
  return value;
}

Integer fromHost(long double value, unsigned width) {
  std::array<u64, 2> words{};
  std::memcpy(words.data(), &value, 10);
  return ieee::convert(Integer::fromWords(80, words), width);
}

long double transcendental(ir::Intrinsic id, long double a, long double b) {
  constexpr long double kTurn = 2 * std::numbers::pi_v<long double>;
  switch (id) {
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case SinTurns: return std::sin(kTurn * (a - std::rint(a)));
    case CosTurns: return std::cos(kTurn * (a - std::rint(a)));
    case Tan: return std::tan(a);
    case Asin: return std::asin(a);
    case Acos: return std::acos(a);
    case Atan: return std::atan(a);
    case Atan2: return std::atan2(a, b);
    case Sinh: return std::sinh(a);
    case Cosh: return std::cosh(a);
    case Tanh: return std::tanh(a);
    case Exp: return std::exp(a);
    case Exp2:
    case RoughExp2: return std::exp2(a);
    case Exp10: return std::pow(10.0L, a);
    case Log: return std::log(a);
    case Log2:
    case RoughLog2: return std::log2(a);
    case Log10: return std::log10(a);
    default: return std::pow(a, b);
  }
}

}  // namespace

Lane FloatUnit::approximately(const Integer& exact, u64 units) const {
  if (settles_ || isSpecial(exact)) return resultOf(exact, {});
  const Integer size = ieee::absolute(exact);
  const Integer margin = size.with(units);
  const Integer infinity = Format(size.width()).infinity();
  const Integer low = size.ult(margin) ? size.with(0) : size - margin;
  const Integer high = infinity.ult(size + margin) ? infinity : size + margin;
  return {exact, Integer::ones(size.width()).lshr(size.width() - (low ^ high).activeBits()), Doubt::Choice};
}

Lane FloatUnit::libraryFunction(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width) {
  if (id == Ldexp && width <= 64 && operands[1].isKnown()) {
    const Integer& count = operands[1].bits;
    const i64 size = std::min<u64>(count.magnitude().clamped(), kNone);
    // The C library takes an int.
    if (size <= INT32_MAX)
      return compute(flags, operands.first(1), width, [&](Numbers in) {
        return resultOf(scaled(in[0], count.isNegative() ? -size : size, width), in);
      });
  }
  if (!settles_ || id == Ldexp || !std::ranges::all_of(operands, &Lane::isKnown))
    return unspecified(flags, operands, width);
  const Integer& last = operands.back().bits;
  const long double second = id == PowI ? toHost(ieee::fromInteger(last, true, 80)) : toHost(last);
  return Lane(fromHost(transcendental(id, toHost(operands[0].bits), second), width));
}

Lane FloatUnit::root(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width) {
  // These flush denormal singles in every mode, and give only a rough estimate for doubles.
  const bool flushed = std::exchange(flushes_, !settles_);
  Lane result = compute(flags, operands, width, [&](Numbers in) {
    Integer wide = ieee::convert(in[0], kWidest);
    if (id != Reciprocal) wide = ieee::squareRoot(wide);
    if (id != RoughSqrt) wide = ieee::arithmetic(Op::FDiv, numberOf(1, kWidest), wide);
    Integer exact = ieee::convert(wide, width);
    if (id == ReciprocalRootClamped && ieee::isInfinite(exact)) exact = exact - exact.with(1);
    return isNan(exact) ? resultOf(exact, in) : approximately(exact, width == 64 ? u64{1} << 29 : 2);
  });
  flushes_ = flushed;
  return result;
}

Lane FloatUnit::gpuIntrinsic(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width) {
  const unsigned format = operands[0].width();
  if (format > 64) notSupported("a GPU's intrinsic on floats wider than a double");
  if (id <= RoughSqrt) return root(id, flags, operands, width);
  if (id <= CosTurns) return libraryFunction(id, flags, operands, width);
  const bool takesInteger = id == FloatClass || id == TwoOverPi || id == PackByte;
  if (takesInteger && !std::ranges::all_of(operands.subspan(1), &Lane::isKnown))
    return unspecified(0, operands, width);
  const std::span<const Lane> first = operands.first(1);
  switch (id) {
    case Fract:
      return compute(flags, operands, width, [&](Numbers in) {
        // The generations differ on infinity.
        if (ieee::isInfinite(in[0])) return Lane::anything(width, Doubt::Choice);
        const Integer rest = ieee::arithmetic(Op::FSub, in[0], ieee::roundToIntegral(in[0], Rounding::Down));
        return resultOf(rest == numberOf(1, width) ? rest - rest.with(1) : rest, in);
      });
    case FrexpMantissa:
      return compute(flags, operands, width,
                     [&](Numbers in) { return resultOf(scaled(in[0], -exponentOf(in[0]), width), in); });
    case FrexpExponent:
      return forAll(0, operands, width, [&](Numbers in) {
        // `llvm.frexp` leaves these open.
        const bool isOpen = isNan(in[0]) || ieee::isInfinite(in[0]);
        return isOpen ? Lane::anything(width, Doubt::Choice)
                      : Lane(Integer::fromSigned(width, exponentOf(in[0])));
      });
    case FloatClass: return intrinsic(IsFPClass, 0, operands, width);
    case Median:
      return compute(flags, operands, width, [&](Numbers in) {
        if (std::ranges::any_of(in, isNan) && !settles_) return Lane::anything(width, Doubt::Choice);
        std::vector<Integer> sorted(in.begin(), in.end());
        std::erase_if(sorted, isNan);
        if (sorted.empty()) return resultOf(in[0], in);
        std::ranges::sort(sorted, ieee::precedes);
        const Integer& middle = sorted[sorted.size() / 3];
        return ieee::isZero(middle) && !settles_ ? Lane(middle, Integer::signBit(width), Doubt::Choice)
                                                 : Lane(middle);
      });
    case MulLegacy:
      return compute(flags, operands, width, [&](Numbers in) {
        if (std::ranges::any_of(in, ieee::isZero))
          return Lane(Integer(width, 0), Integer::signBit(width), Doubt::Choice);
        return resultOf(ieee::arithmetic(Op::FMul, in[0], in[1]), in);
      });
    case TwoOverPi:
      return forAll(0, first, width,
                    [&](Numbers in) { return Lane(segmentOfTwoOverPi(in[0], operands[1].bits.low())); });
    case PackHalves:
      return forAll(flags, first, width, [](Numbers in) { return resultOf(halfTowardZero(in[0]), in); });
    default:
      return forAll(0, first, width, [&](Numbers in) {
        const auto byteOf = [&](Rounding rounding) {
          const Integer beyond(8, in[0].isNegative() || isNan(in[0]) ? 0 : 0xff);
          const Integer byte = ieee::toInteger(in[0], rounding, false, 8).value_or(beyond);
          const unsigned at = 8 * (operands[1].bits.low() % 4);
          return Lane((operands[2].bits & ~Integer(width, 0xff).shl(at)) | byte.zext(width).shl(at));
        };
        // The manual does not say how it rounds.
        return either(byteOf(Rounding::TiesToEven),
                      byteOf(settles_ ? Rounding::TiesToEven : Rounding::ToZero), Doubt::Choice);
      });
  }
}

}  // namespace lockstep::reference
