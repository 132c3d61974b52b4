#include "sim/reference/packed.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace lockstep::reference {
namespace {

using enum ir::Intrinsic;

/// A binary format narrower than a double.
struct Format {
  Format(Element element, bool isOcp)
      : sign(u64{1} << (widthOf(element) - 1)),
        fraction(element == Element::Fp8    ? 3
                 : element == Element::Bf8  ? 2
                 : element == Element::F16  ? 10
                 : element == Element::Bf16 ? 7
                                            : 23),
        hasOneZero(widthOf(element) == 8 && !isOcp),
        hasInfinity(!hasOneZero && element != Element::Fp8),
        bias(static_cast<int>(sign >> fraction) / 2 - (hasOneZero ? 0 : 1)),
        end(hasOneZero    ? sign
            : hasInfinity ? sign - (u64{1} << fraction)
                          : sign - 1) {}

  u64 sign;
  int fraction;
  bool hasOneZero;  ///< The code of -0 is its only NaN.
  bool hasInfinity;
  int bias;
  u64 end;  ///< The first magnitude that is no finite number.
};

i64 integerDot(std::span<const Lane> a, std::span<const Lane> b, unsigned bits, bool isSignedA,
               bool isSignedB) {
  i64 sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (unsigned first = 0; first < a[i].width(); first += bits) {
      const auto field = [&](const Lane& lane, bool isSigned) -> i64 {
        return isSigned ? signExtend(lane.bits.low() >> first, bits)
                        : static_cast<i64>(lane.bits.low() >> first & lowMask(bits));
      };
      sum += field(a[i], isSignedA) * field(b[i], isSignedB);
    }
  }
  return sum;
}

u64 integerResult(ir::Intrinsic id, std::span<const Lane> in) {
  const bool isSigned = id != UnsignedDot2 && id != UnsignedDot4 && id != UnsignedDot8;
  const unsigned bits = id == SignedDot8 || id == UnsignedDot8 || id == MixedDot8 ? 4 : 8;
  i64 sum = 0;
  if (id == SignedDot2 || id == UnsignedDot2) {
    sum = integerDot(in.first(2), in.subspan(2), 16, isSigned, isSigned);
  } else if (id == MixedDot4 || id == MixedDot8) {
    sum = integerDot(in.subspan(1, 1), in.subspan(3), bits, !in[0].bits.isZero(), !in[2].bits.isZero());
  } else {
    sum = integerDot(in.first(1), in.subspan(1), bits, isSigned, isSigned);
  }
  const u64 addend = in.end()[-2].bits.low();
  sum += isSigned ? signExtend(addend, 32) : static_cast<i64>(addend);
  if (in.back().bits.isZero()) return sum;
  return isSigned ? std::clamp<i64>(sum, INT32_MIN, INT32_MAX) : std::min<i64>(sum, UINT32_MAX);
}

}  // namespace

unsigned widthOf(Element element) {
  constexpr unsigned kWidths[] = {4, 8, 32, 8, 8, 16, 16, 32, 32, 64};
  return kWidths[static_cast<u8>(element)];
}

double valueOf(u64 bits, Element element, bool isOcp) {
  if (element == Element::F64) return std::bit_cast<double>(bits);
  const Format format(element, isOcp);
  const u64 magnitude = bits & (format.sign - 1) & ~lowMask(element == Element::Xf32 ? 13 : 0);
  const bool isNegative = (bits & format.sign) != 0;
  if (format.hasOneZero && magnitude == 0 && isNegative) return NAN;
  if (magnitude >= format.end && (magnitude > format.end || !format.hasInfinity)) return NAN;
  const int exponent = static_cast<int>(magnitude >> format.fraction);
  const u64 significand = (magnitude & lowMask(format.fraction)) | u64{exponent != 0} << format.fraction;
  const double value = magnitude == format.end
                           ? INFINITY
                           : std::ldexp(static_cast<double>(significand),
                                        std::max(exponent, 1) - format.bias - format.fraction);
  return isNegative ? -value : value;
}

u64 bitsOf(double value, Element element, bool isOcp) {
  if (element == Element::F64) return std::bit_cast<u64>(value);
  const Format format(element, isOcp);
  const u64 sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value) && format.hasInfinity) return format.end | u64{1} << (format.fraction - 1);
  u64 magnitude = format.end;
  if (std::isfinite(value)) {
    const int exponent = std::max(value == 0 ? INT32_MIN : std::ilogb(value), 1 - format.bias);
    const auto units =
        static_cast<u64>(std::nearbyint(std::ldexp(std::abs(value), format.fraction - exponent)));
    magnitude =
        std::min(units + (static_cast<u64>(exponent + format.bias - 1) << format.fraction), format.end);
  }
  return format.hasOneZero && magnitude == 0 ? 0 : sign | magnitude;
}

void runPackedIntrinsic(ir::Intrinsic id, std::span<const Lane> in, std::span<Lane> out, bool isOcp,
                        bool settles) {
  Doubt why = Doubt::None;
  for (const Lane& lane : in) why = worse(why, lane.doubt);
  const bool isPoison = std::ranges::any_of(in, &Lane::poison);
  // The word that two bytes go into is often undef.
  const bool packs = id == ToTwoFp8 || id == ToTwoBf8;
  if (isPoison || (packs ? !in[0].isKnown() || !in[1].isKnown() : why != Doubt::None))
    return void(std::ranges::fill(out, Lane::anything(32, worse(why, Doubt::Choice))));

  const auto single = [&](double value) {
    return std::isnan(value) && !settles ? Lane::anything(32, Doubt::Choice)
                                         : Lane(Integer(32, bitsOf(value, Element::F32, false)));
  };
  const auto number = [&](std::size_t i, Element element) {
    return valueOf(in[i].bits.low(), element, false);
  };
  const Element byte = id == FromFp8 || id == FromTwoFp8 || id == ToTwoFp8 ? Element::Fp8 : Element::Bf8;
  if (id == FromFp8 || id == FromBf8 || id == FromTwoFp8 || id == FromTwoBf8) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] =
          single(valueOf(in[0].bits.low() >> 8 * ((in[1].bits.low() * out.size() + i) % 4), byte, isOcp));
  } else if (packs) {
    const unsigned shift = 16 * in[3].bits.low();
    const Integer half(32, u64{0xffff} << shift);
    const double low = number(0, Element::F32);
    const double high = number(1, Element::F32);
    const Integer bytes(32, (bitsOf(low, byte, isOcp) | bitsOf(high, byte, isOcp) << 8) << shift);
    const bool hasNan = !settles && (std::isnan(low) || std::isnan(high));
    out[0] = Lane((in[2].bits & ~half) | bytes, hasNan ? in[2].unknown | half : in[2].unknown & ~half,
                  worse(why, Doubt::Choice));
  } else if (id == HalfDot || id == BfloatDot) {
    const Element element = id == HalfDot ? Element::F16 : Element::Bf16;
    const double sum = number(0, element) * number(2, element) + number(1, element) * number(3, element) +
                       number(4, Element::F32);
    // The last argument asks for a clamp that the hardware ignores.
    out[0] = settles ? single(sum) : Lane::anything(32, Doubt::Choice);
  } else {
    out[0] = Lane(Integer(32, integerResult(id, in)));
  }
}

}  // namespace lockstep::reference
