#include "sim/compare/inputs/numbers.h"

#include <algorithm>

namespace lockstep::compare {

using reference::Integer;

namespace {

Integer limit(u64 which, unsigned width) {
  if (which < 3) return Integer::fromSigned(width, which == 2 ? -1 : static_cast<i64>(which));
  return which == 3 ? Integer::signBit(width) : ~Integer::signBit(width);
}

/// Limits side by side, for carries between words and for elements packed in a register.
Integer packedLimits(Random& random, unsigned width) {
  const unsigned piece = 8U << random.below(std::clamp(floorLog2(width), 4U, 7U) - 3);
  const u64 favourite = random.below(Numbers::kLimitCount);
  Integer value(width, 0);
  for (unsigned filled = 0; filled < width; filled += piece) {
    const u64 which = random.oneIn(2) ? favourite : random.below(Numbers::kLimitCount + 2);
    const Integer part = which < Numbers::kLimitCount ? limit(which, piece) : uniform(random, piece);
    value = value.shl(piece) | part.zext(width);
  }
  return value;
}

}  // namespace

Integer uniform(Random& random, unsigned width) {
  Integer value(width, random.next());
  for (unsigned filled = 64; filled < width; filled += 64) value = value.shl(64) | value.with(random.next());
  return value;
}

Integer Numbers::notable(u64 position, unsigned width) const {
  if (position < kLimitCount) return limit(position, width);
  position -= kLimitCount;
  Integer constant = constants_[position % constants_.size()].sext(width);
  switch (position / constants_.size()) {
    case 0: return constant;
    case 1: return constant - constant.with(1);
    case 2: return constant + constant.with(1);
    default: return -constant;
  }
}

Integer Numbers::drawAny(Random& random, unsigned width) const {
  const Integer one(width, 1);
  const auto nearby = [&](const Integer& value) { return value + one.with(random.below(3)) - one; };
  const auto eitherSign = [&](const Integer& value) { return random.oneIn(2) ? value : -value; };
  switch (random.below(16)) {
    case 0: return limit(random.below(kLimitCount), width);
    case 1: return nearby(limit(random.below(kLimitCount), width));
    case 2:
    case 3: return notable(random.below(notableCount()), width);
    case 4: {
      // A constant may be a shift amount or a divisor.
      const Integer constant = notable(random.below(notableCount()), width);
      return nearby(random.oneIn(2) ? one.shl(constant.low() % width)
                                    : constant * uniform(random, width / 2 + 1).sext(width));
    }
    case 5: return eitherSign(one.with(random.below(2 * width + 2)));
    case 6: return nearby(eitherSign(one.shl(random.below(width))));
    case 7: {
      const unsigned narrower = 8U << random.below(4);
      return nearby(eitherSign(limit(2 + random.below(3), narrower).zext(width)));
    }
    case 8:
    case 9:
    case 10: return packedLimits(random, width);
    case 11: {
      const Integer value = uniform(random, width);
      return value.ashr(random.below(width));
    }
    case 12: return draw(random, Style::Aligned, width);
    default: return uniform(random, width);
  }
}

Integer Numbers::draw(Random& random, Style style, unsigned width) const {
  switch (style) {
    case Style::Any: return drawAny(random, width);
    case Style::Tiny: return {width, random.below(4)};
    case Style::Index: return {width, random.below(kIndexLimit)};
    case Style::ShiftAmount: return {width, random.below(width)};
    case Style::Modest: {
      const Integer value = uniform(random, width);
      return value.lshr(width / 2 + random.below(width / 4 + 1));
    }
    default: {
      const Integer value = uniform(random, width);
      return value.shl(random.below(width));
    }
  }
}

}  // namespace lockstep::compare
