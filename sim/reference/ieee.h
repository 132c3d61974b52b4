#pragma once

#include "jit/ir/inst.h"
#include "sim/reference/integer.h"

/// Exactly rounded arithmetic on floating-point numbers, which are held as their bits. The width names the
/// format. A result that is no number is some quiet NaN.
namespace lockstep::reference::ieee {

/// With its leading bit: see bfloats.h.
inline constexpr unsigned kBfloatWidth = 17;

struct Format {
  explicit Format(unsigned width)
      : width(width),
        exponentBits(width == 16                            ? 5
                     : width == 32 || width == kBfloatWidth ? 8
                     : width == 64                          ? 11
                                                            : 15),
        storedBits(width - 1 - exponentBits),
        fractionBits(width == 80 || width == kBfloatWidth ? storedBits - 1 : storedBits),
        bias(static_cast<i64>(lowMask(exponentBits - 1))) {}

  u64 topExponent() const { return lowMask(exponentBits); }
  u64 exponentOf(const Integer& bits) const { return bits.lshr(storedBits).low() & topExponent(); }
  Integer fractionOf(const Integer& bits) const { return bits.zext(fractionBits).zext(width); }
  /// A finite number's magnitude is its significand times two to the power of its scale.
  Integer significandOf(const Integer& bits) const {
    return fractionOf(bits) | bits.with(exponentOf(bits) != 0 ? 1 : 0).shl(fractionBits);
  }
  i64 scaleOf(const Integer& bits) const { return std::max<i64>(exponentOf(bits), 1) - bias - fractionBits; }
  /// Only x86_fp80 and bfloat hold their leading bit.
  Integer pack(u64 exponent, const Integer& fraction) const {
    const Integer leading(width, storedBits != fractionBits && exponent != 0 ? 1 : 0);
    return Integer(width, exponent).shl(storedBits) | leading.shl(fractionBits) | fractionOf(fraction);
  }
  Integer infinity() const { return pack(topExponent(), Integer(width, 0)); }
  Integer quietBit() const { return Integer(width, 1).shl(fractionBits - 1); }
  Integer quietNan() const { return infinity() | quietBit(); }

  unsigned width;
  unsigned exponentBits;
  unsigned storedBits;
  unsigned fractionBits;
  i64 bias;
};

inline Integer absolute(const Integer& a) { return a & ~Integer::signBit(a.width()); }
inline Integer negated(const Integer& a) { return a ^ Integer::signBit(a.width()); }
inline bool isZero(const Integer& a) { return absolute(a).isZero(); }
inline bool isInfinite(const Integer& a) { return absolute(a) == Format(a.width()).infinity(); }
inline bool isNan(const Integer& a) { return Format(a.width()).infinity().ult(absolute(a)); }
inline bool isSignalling(const Integer& a) { return isNan(a) && (a & Format(a.width()).quietBit()).isZero(); }
/// False for an x86_fp80 whose leading bit contradicts its exponent.
bool isCanonical(const Integer& a);
/// Orders numbers, with -0 below +0.
bool precedes(const Integer& a, const Integer& b);

/// FAdd to FRem.
Integer arithmetic(ir::Op op, const Integer& a, const Integer& b);
/// The result has the format of `c`, which the factors need not share.
Integer fusedMultiplyAdd(const Integer& a, const Integer& b, const Integer& c);
Integer squareRoot(const Integer& a);
Integer convert(const Integer& a, unsigned width);
Integer fromInteger(const Integer& value, bool isSigned, unsigned width);

enum class Rounding : u8 { TiesToEven, TiesAway, Down, Up, ToZero };
Integer roundToIntegral(const Integer& a, Rounding rounding);
/// Empty if the rounded number does not fit.
std::optional<Integer> toInteger(const Integer& a, Rounding rounding, bool isSigned, unsigned width);

}  // namespace lockstep::reference::ieee
