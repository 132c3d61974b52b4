// MPFR computes each result with a few bits more than any format has, cut towards zero, and says whether it
// cut anything. That is enough to round it once, to whichever precision its exponent leaves.

#include "sim/reference/ieee.h"

#include <mpfr.h>

#include <algorithm>
#include <array>

namespace lockstep::reference::ieee {

using ir::Op;

namespace {

constexpr unsigned kPrecision = 120;
constexpr unsigned kLimbBits = 128;

/// An MPFR number that needs no allocation.
class Real {
 public:
  Real() { set(MPFR_ZERO_KIND, 0); }
  explicit Real(const Integer& bits) {
    const Format format(bits.width());
    const int sign = bits.isNegative() ? -1 : 1;
    if (isNan(bits)) {
      set(MPFR_NAN_KIND, 0);
    } else if (isInfinite(bits) || isZero(bits)) {
      set(sign * (isZero(bits) ? MPFR_ZERO_KIND : MPFR_INF_KIND), 0);
    } else {
      const Integer significand = format.significandOf(bits).zext(kLimbBits);
      const Integer normal = significand.shl(kLimbBits - significand.activeBits());
      limbs_ = {normal.low(), normal.lshr(64).low()};
      set(sign * MPFR_REGULAR_KIND, format.scaleOf(bits) + significand.activeBits());
    }
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;

  mpfr_ptr get() { return &number_; }

  Integer rounded(unsigned width, bool wasCut) {
    const Format format(width);
    if ((mpfr_nan_p)(get()) != 0) return format.quietNan();
    const Integer sign = (mpfr_signbit)(get()) != 0 ? Integer::signBit(width) : Integer(width, 0);
    if ((mpfr_regular_p)(get()) == 0) return (mpfr_inf_p)(get()) != 0 ? sign | format.infinity() : sign;
    const u128 all = u128{limbs_[1]} << 64 | limbs_[0] | (wasCut ? 1 : 0);
    return sign | nearest(Integer(kLimbBits, all), (mpfr_get_exp)(get())-kLimbBits, format);
  }

 private:
  void set(int kind, i64 exponent) {
    (mpfr_custom_init_set)(&number_, kind, exponent, kPrecision, limbs_.data());
  }

  /// The float nearest to `significand` × 2^`scale`. The significand's top bit is set.
  static Integer nearest(const Integer& significand, i64 scale, const Format& format) {
    const i64 exponent = std::max<i64>(scale + kLimbBits - 1, 1 - format.bias);
    const unsigned dropped = std::min<i64>(exponent - format.fractionBits - scale, kLimbBits + 1);
    Integer kept = significand.lshr(dropped);
    const bool half = significand.lshr(dropped - 1).bit(0);
    const bool more = significand.trailingZeros() < dropped - 1;
    if (half && (more || kept.bit(0))) kept = kept + kept.with(1);
    // The leading bits are 0 for a subnormal number, and 2 where rounding carried.
    const u64 biased = exponent + format.bias - 1 + kept.lshr(format.fractionBits).low();
    return biased >= format.topExponent() ? format.infinity() : format.pack(biased, kept);
  }

  std::array<mp_limb_t, 2> limbs_{};
  __mpfr_struct number_{};
};

template <class Function, class... Operands>
Integer compute(unsigned width, Function function, const Operands&... operands) {
  Real result;
  const int cut = function(result.get(), Real(operands).get()..., MPFR_RNDZ);
  return result.rounded(width, cut != 0);
}

template <class Number, class Bits>
Integer onHost(Op op, const Integer& a, const Integer& b) {
  const auto x = std::bit_cast<Number>(static_cast<Bits>(a.low()));
  const auto y = std::bit_cast<Number>(static_cast<Bits>(b.low()));
  return a.with(std::bit_cast<Bits>(op == Op::FAdd   ? x + y
                                    : op == Op::FSub ? x - y
                                    : op == Op::FMul ? x * y
                                                     : x / y));
}

}  // namespace

bool isCanonical(const Integer& a) {
  const Format format(a.width());
  return format.storedBits == format.fractionBits || absolute(a) == format.pack(format.exponentOf(a), a);
}

bool precedes(const Integer& a, const Integer& b) {
  return a.isNegative() && b.isNegative() ? b.ult(a) : a.slt(b);
}

Integer arithmetic(Op op, const Integer& a, const Integer& b) {
  if (op == Op::FRem) return compute(a.width(), mpfr_fmod, a, b);
  if (a.width() == 32) return onHost<float, u32>(op, a, b);
  if (a.width() == 64) return onHost<double, u64>(op, a, b);
  const auto function = op == Op::FAdd   ? mpfr_add
                        : op == Op::FSub ? mpfr_sub
                        : op == Op::FMul ? mpfr_mul
                                         : mpfr_div;
  return compute(a.width(), function, a, b);
}

Integer fusedMultiplyAdd(const Integer& a, const Integer& b, const Integer& c) {
  return compute(c.width(), mpfr_fma, a, b, c);
}

Integer squareRoot(const Integer& a) { return compute(a.width(), mpfr_sqrt, a); }

Integer convert(const Integer& a, unsigned width) { return Real(a).rounded(width, false); }

Integer fromInteger(const Integer& value, bool isSigned, unsigned width) {
  const bool negative = isSigned && value.isNegative();
  const Integer magnitude = negative ? -value : value;
  std::vector<mp_limb_t> limbs;
  for (unsigned at = 0; at < magnitude.activeBits(); at += 64) limbs.push_back(magnitude.lshr(at).low());
  if (limbs.empty()) return {width, 0};
  const auto size = static_cast<mp_size_t>(limbs.size());
  __mpz_struct view;
  Real result;
  const int cut =
      mpfr_set_z(result.get(), mpz_roinit_n(&view, limbs.data(), negative ? -size : size), MPFR_RNDZ);
  return result.rounded(width, cut != 0);
}

Integer roundToIntegral(const Integer& a, Rounding rounding) {
  constexpr std::array kModes{MPFR_RNDN, MPFR_RNDNA, MPFR_RNDD, MPFR_RNDU, MPFR_RNDZ};
  Real result;
  mpfr_rint(result.get(), Real(a).get(), kModes[static_cast<u8>(rounding)]);
  return result.rounded(a.width(), false);
}

std::optional<Integer> toInteger(const Integer& a, Rounding rounding, bool isSigned, unsigned width) {
  if (isNan(a) || isInfinite(a)) return {};
  const Integer whole = roundToIntegral(a, rounding);
  if (isZero(whole)) return Integer(width, 0);
  const Format format(a.width());
  const Integer significand = format.significandOf(whole);
  const i64 scale = format.scaleOf(whole);
  if (significand.activeBits() + scale > width) return {};
  const Integer magnitude =
      scale < 0 ? significand.lshr(-scale).zext(width) : significand.zext(width).shl(scale);
  Integer value = whole.isNegative() ? -magnitude : magnitude;
  if ((isSigned && value.isNegative()) != whole.isNegative()) return {};
  return value;
}

}  // namespace lockstep::reference::ieee
