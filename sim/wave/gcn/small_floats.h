#pragma once

#include "sim/wave/floats.h"
#include "targets/gcn/isa/operation.h"

namespace lockstep::sim::wave::gcn {

/// A format of 8 or 16 bits, all of whose values a float holds.
struct SmallFormat {
  u32 signBit() const { return u32{1} << (bits - 1); }
  float smallestNormal() const { return fromBits<float>((128 - bias) << 23); }

  /// It has no branch, so a loop over lanes can be vectorised.
  float decode(u32 code) const {
    const u32 magnitude = code & (signBit() - 1);
    const u32 normal = (magnitude << (23 - fractionBits)) + ((127 - bias) << 23);
    const float denormal =
        static_cast<float>(static_cast<i32>(magnitude)) * fromBits<float>((128 - bias - fractionBits) << 23);
    // GCC turns a conditional here into a branch, if the format is not a constant.
    const auto choose = [](bool first, u32 a, u32 b) { return b ^ ((a ^ b) & -u32{first}); };
    const u32 special = choose(magnitude == infinity, 0, normal & 0x7fffff) | Format<float>::kInfinity;
    const u32 number = choose(magnitude > largest, special,
                              choose(magnitude >> fractionBits == 0, bitsOf(denormal), normal));
    const u32 onlyNan = choose(largest == signBit() - 1, signBit(), ~u32{0});
    return fromBits<float>(choose((code & (2 * signBit() - 1)) == onlyNan, 0x7fc00000, number) |
                           code >> (bits - 1) << 31);
  }

  /// `round` makes a whole number of a count of units in the last place.
  template <class Round>
  u32 encode(float value, bool saturates, Round round) const {
    const bool hasOneZero = largest == signBit() - 1;
    const u32 sign = std::signbit(value) ? signBit() : 0;
    if (isNan(value))
      return hasOneZero ? signBit()
                        : sign | (infinity != 0 ? infinity | 1 << (fractionBits - 1) : largest + 1);
    const int exponent = std::max(biasedExponent(value) - 127, 1 - static_cast<int>(bias));
    const double units = std::ldexp(std::abs(double{value}), static_cast<int>(fractionBits) - exponent);
    const double code = round(units) + ((exponent + bias - 1) << fractionBits);
    if (code > largest) return saturates ? sign | largest : hasOneZero ? signBit() : sign | (largest + 1);
    return code == 0 && hasOneZero ? 0 : sign | static_cast<u32>(code);
  }

  u32 bits;
  u32 fractionBits;
  u32 bias;
  u32 largest;   ///< The code of the largest number. If none is above it, the only NaN stands in place of -0.
  u32 infinity;  ///< Its code, or 0 if there is none.
};

inline constexpr SmallFormat kHalfFormat{16, 10, 15, 0x7bff, 0x7c00};

/// Of an 8-bit element. `isOcp` chooses the formats of the Open Compute Project over AMD's first ones.
constexpr SmallFormat byteFormat(targets::gcn::Element element, bool isOcp) {
  if (element == targets::gcn::Element::Fp8)
    return isOcp ? SmallFormat{8, 3, 7, 0x7e, 0} : SmallFormat{8, 3, 8, 0x7f, 0};
  return isOcp ? SmallFormat{8, 2, 15, 0x7b, 0x7c} : SmallFormat{8, 2, 16, 0x7f, 0};
}

}  // namespace lockstep::sim::wave::gcn
