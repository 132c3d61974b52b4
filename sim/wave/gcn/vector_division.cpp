// The steps of a correctly rounded division, after AMD's manuals. v_div_scale moves the operands to where
// Newton's iteration meets no denormal, and flags the lanes whose quotient has moved; v_div_fmas moves that
// back as it rounds; v_div_fixup settles zeros, infinities and NaNs. v_trig_preop serves range reduction.
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class F>
struct Division {
  static constexpr F kUp = sizeof(F) == 4 ? 0x1p64 : 0x1p128;
  static constexpr int kFarApart = sizeof(F) == 4 ? 96 : 768;
  static constexpr int kTinyExponent = sizeof(F) == 4 ? 24 : 53;
};

/// It goes by exponents alone, as RDNA's hardware was seen to. The manuals speak of denormal quotients.
template <class F>
Flagged<F> scaleForDivision(F value, F denominator, F numerator) {
  using D = Division<F>;
  const F up = value * D::kUp;
  const F down = value / D::kUp;
  const int apart = biasedExponent(numerator) - biasedExponent(denominator);
  const bool hasTinyReciprocal = biasedExponent(denominator) >= 2 * Format<F>::kBias - 1;
  const bool hasTinyQuotient = apart <= -D::kFarApart;
  if (numerator == 0 || denominator == 0)
    return {-std::numeric_limits<F>::quiet_NaN(), std::abs(apart) >= D::kFarApart};
  if (apart >= D::kFarApart) return {value == denominator ? up : value, true};
  if (biasedExponent(denominator) == 0) return {up, false};
  if (hasTinyReciprocal && hasTinyQuotient) return {value == denominator ? down : value, true};
  if (hasTinyReciprocal) return {down, false};
  if (hasTinyQuotient) return {value == numerator ? up : value, true};
  return {biasedExponent(numerator) <= D::kTinyExponent ? up : value, false};
}

template <class F>
F fusedAndScaled(Raw<F> a, Raw<F> b, Raw<F> c, u32 isScaled) {
  const F rounded = std::fma(a.value, b.value, c.value);
  if (isScaled == 0) return rounded;
  const F scale = biasedExponent(c.value) > Format<F>::kBias ? Division<F>::kUp : 1 / Division<F>::kUp;
  if (std::abs(rounded * scale) > std::numeric_limits<F>::min()) return rounded * scale;
  // This holds the product exactly, so that a denormal quotient is rounded once.
  using Exact = std::conditional_t<sizeof(F) == 4, double, __float128>;
  return static_cast<F>((Exact{a.value} * b.value + c.value) * scale);
}

template <class F>
F fixUp(F quotient, F denominator, F numerator) {
  using Form = Format<F>;
  if (isNan(numerator) || isNan(denominator)) return quieted(isNan(numerator) ? numerator : denominator);
  const bool isHuge = denominator == 0 || isInfinite(numerator);
  const bool isZero = numerator == 0 || isInfinite(denominator);
  if (isHuge && isZero) return fromBits<F>(Form::kSign | Form::kInfinity | Form::kQuiet);
  const bool underflows =
      biasedExponent(numerator) - biasedExponent(denominator) < -Form::kBias - Form::kFractionBits;
  const auto sign = (bitsOf(numerator) ^ bitsOf(denominator)) & Form::kSign;
  if (!isHuge && (isZero || underflows)) return fromBits<F>(sign);
  return fromBits<F>(sign | (isHuge || isNan(quotient) ? Form::kInfinity : magnitudeOf(quotient)));
}

/// 53 bits of 2/π, from as far in as the angle's exponent and the segment's number say.
double segmentOfTwoOverPi(double angle, u32 segment) {
  constexpr std::array<u64, 19> kFraction{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  constexpr int kKnownBits = 1201;
  constexpr int kFirstLargeExponent = 1077;
  constexpr int kFirstHugeExponent = 1968;
  const int exponent = biasedExponent(angle);
  const int first = 53 * static_cast<int>(segment % 32) + std::max(exponent - kFirstLargeExponent, 0);
  u64 bits = 0;
  for (int bit = first; bit < first + 53; ++bit)
    bits = bits << 1 | (bit < kKnownBits ? kFraction[bit / 64] >> (63 - bit % 64) & 1 : 0);
  return std::ldexp(static_cast<double>(bits), (exponent >= kFirstHugeExponent ? 128 : 0) - 53 - first);
}

}  // namespace

LaneFunction divisionFunction(isa::DivisionOp op) {
  using enum isa::DivisionOp;
  switch (op) {
    case v_div_scale_f32: return vectorised<scaleForDivision<float>>();
    case v_div_scale_f64: return laneByLane<scaleForDivision<double>>();
    case v_div_fmas_f32: return vectorised<fusedAndScaled<float>>();
    case v_div_fmas_f64: return vectorised<fusedAndScaled<double>>();
    case v_div_fixup_legacy_f16:
    case v_div_fixup_f16: return laneByLane<fixUp<Half>>();
    case v_div_fixup_f32: return vectorised<fixUp<float>>();
    case v_div_fixup_f64: return vectorised<fixUp<double>>();
    case v_trig_preop_f64: return laneByLane<segmentOfTwoOverPi>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
