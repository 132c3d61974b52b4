#include "sim/compare/inputs/float_numbers.h"

#include <algorithm>
#include <array>

#include "sim/reference/ieee.h"

namespace lockstep::compare {

namespace ieee = reference::ieee;
using ieee::Format;
using reference::Integer;

namespace {

constexpr u64 kFloatLimitCount = 9;

Format anyFormat(Random& random) { return Format(std::array{16U, 32U, 64U, 80U, 128U}[random.below(5)]); }

i64 within(Random& random, i64 reach) { return static_cast<i64>(random.below(2 * reach + 1)) - reach; }

/// Halves, quarters and so on of a small integer.
Integer simpleFraction(u64 numerator, unsigned halvings, unsigned width) {
  const auto real = [&](u64 value) { return ieee::fromInteger(Integer(64, value), false, width); };
  return ieee::arithmetic(ir::Op::FDiv, real(numerator), real(u64{1} << halvings));
}

/// The magnitude itself, or the one before or after it.
Integer nearby(Random& random, const Integer& number) {
  const Format format(number.width());
  if (ieee::isNan(number) || ieee::isInfinite(number) || ieee::isZero(number)) return ieee::absolute(number);
  const Integer rank =
      number.with(format.exponentOf(number)).shl(format.fractionBits) | format.fractionOf(number);
  const Integer moved = rank + Integer::fromSigned(format.width, within(random, 1));
  return format.pack(moved.lshr(format.fractionBits).low(), moved);
}

/// Short fractions give exact results and ties, and runs of ones give long carries.
Integer fraction(Random& random, const Format& format) {
  Integer bits = uniform(random, format.width);
  Integer high = Integer::ones(format.width).shl(random.below(format.fractionBits + 1));
  switch (random.below(6)) {
    case 0: return bits & high;
    case 1: return high;
    case 2: return random.oneIn(2) ? -high : ~high;
    case 3: return FloatNumbers::hardToConvert(random, format.fractionBits + 1).zext(format.width);
    default: return bits;
  }
}

/// Where sums round, where integers and narrower formats end, and where products leave the range.
i64 exponent(Random& random, const Format& format) {
  const Format other = random.oneIn(2) ? format : anyFormat(random);
  switch (random.below(8)) {
    case 0: return within(random, format.bias);
    case 1: return other.bias - static_cast<i64>(random.below(3)) + 1;
    case 2: return 2 - other.bias - static_cast<i64>(random.below(other.fractionBits + 5));
    case 3: return (random.oneIn(2) ? format.bias : -format.bias) / 2 + within(random, 4);
    case 4: return (i64{8} << random.below(5)) - static_cast<i64>(random.below(3));
    case 5: return within(random, format.fractionBits + 3);
    default: return within(random, 3);
  }
}

}  // namespace

Integer FloatNumbers::limit(u64 which, unsigned width) {
  const Format format(width);
  Integer zero(width, 0);
  switch (which) {
    case 0: return zero;
    case 1: return format.pack(format.bias, zero);
    case 2: return format.quietNan();
    case 3: return ieee::negated(zero);
    case 4: return format.infinity();
    case 5: return zero.with(1);
    case 6: return format.pack(0, ~zero);
    case 7: return format.pack(1, zero);
    default: return format.pack(format.topExponent() - 1, ~zero);
  }
}

Integer FloatNumbers::hardToConvert(Random& random, unsigned width) {
  const unsigned precision = anyFormat(random).fractionBits + 1;
  Integer value = uniform(random, width) | Integer::signBit(width);
  if (width <= precision) return value;
  const unsigned dropped = width - precision;
  value = (value.lshr(dropped - 1) | value.with(1)).shl(dropped - 1);
  if (random.oneIn(2)) value = value.lshr(random.below(dropped));
  value = value + Integer::fromSigned(width, within(random, 1));
  return random.oneIn(4) ? -value : value;
}

Integer FloatNumbers::factorOfTie(Random& random, unsigned width) const {
  // A tie is an odd number with one bit more than the precision p. So each factor is odd, and its square has
  // p + 1 bits.
  const unsigned precision = Format(width).fractionBits + 1;
  unsigned bits = precision / 2 + 1;
  u64 leading =
      precision % 2 == 0 ? 32 + random.below(13) : 46 + random.below(18);  // Six bits; 45.25 is a root.
  if (!constants_.empty() && random.oneIn(2)) {
    const Integer other =
        Format(width).significandOf(ieee::convert(constants_[random.below(constants_.size())], width));
    const unsigned taken = other.isZero() ? 0 : other.activeBits() - other.trailingZeros();
    bits = std::clamp<unsigned>(precision + 1 - taken + random.below(2), 1, precision);
    leading = 32 + random.below(32);
  }
  const Integer digits = Integer(128, leading).shl(122) | uniform(random, 122).zext(128);
  const Integer factor = ieee::fromInteger(digits.lshr(128 - bits) | digits.with(1), false, width);
  return random.oneIn(4) ? ieee::negated(factor) : factor;
}

Integer FloatNumbers::tieBreaker(Random& random, unsigned width) {
  // A subnormal number might be flushed.
  const Integer least = Format(width).pack(1, Integer(width, 0));
  return random.oneIn(2) ? ieee::negated(least) : least;
}

Integer FloatNumbers::drawMagnitude(Random& random, unsigned width) const {
  const Format format(width);
  const u64 kind = random.below(16);
  if (kind < 3) return limit(random.below(kFloatLimitCount), width);
  if (kind < 5) return simpleFraction(random.below(32), random.below(3), width);
  if (kind < 6) return nearby(random, simpleFraction(1 + random.below(8), 1, width));
  if (kind < 9 && !constants_.empty())
    return nearby(random, ieee::convert(constants_[random.below(constants_.size())], width));

  const i64 biased = std::min<i64>(exponent(random, format) + format.bias, format.topExponent() - 1);
  const Integer bits = format.fractionOf(fraction(random, format));
  if (biased > 0) return format.pack(biased, bits);
  return format.pack(0, (bits | bits.with(1).shl(format.fractionBits)).lshr(1 - biased));
}

Integer FloatNumbers::draw(Random& random, Style style, unsigned width) const {
  const Format format(width);
  switch (style) {
    case Style::Any: {
      const Integer magnitude = drawMagnitude(random, width);
      if (ieee::isNan(magnitude)) return format.quietNan();
      return random.oneIn(2) ? magnitude : ieee::negated(magnitude);
    }
    case Style::Tiny: return simpleFraction(random.below(4), 0, width);
    case Style::Index: return simpleFraction(random.below(kIndexLimit), 0, width);
    case Style::ShiftAmount: return simpleFraction(random.below(kIndexLimit), 2, width);
    default: {
      const i64 power = within(random, 6);
      return format.pack(format.bias + power, fraction(random, format));
    }
  }
}

}  // namespace lockstep::compare
