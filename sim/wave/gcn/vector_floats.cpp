// Where the hardware gives an approximation, these give the nearest float.
#include "sim/wave/gcn/small_floats.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

/// Where extremes follow the mode, they also leave no signalling NaN.
template <class F>
Raw<F> settled(F value, FloatMode mode, Detail how) {
  if ((how.bits & kFlushesExtremes) == 0) return {value};
  return {isNan(value) ? quieted(value) : flushed(value, mode.kept<F>(false) & mode.kept<F>(true))};
}

/// In IEEE mode a signalling NaN wins.
template <class F, bool kLarger>
Raw<F> choose(Raw<F> a, Raw<F> b, FloatMode mode, Detail how) {
  const auto signals = [&](F value) {
    return mode.has(isa::KernelConfig::kIeee) && isNan(value) && (bitsOf(value) & Format<F>::kQuiet) == 0;
  };
  const F number = extreme<kLarger>(a.value, b.value);
  return settled(signals(a.value)   ? quieted(a.value)
                 : signals(b.value) ? quieted(b.value)
                                    : number,
                 mode, how);
}

/// Any NaN wins.
template <class F, bool kLarger>
Raw<F> chooseOrNan(Raw<F> a, Raw<F> b, FloatMode mode, Detail how) {
  return settled(isNan(a.value)   ? a.value
                 : isNan(b.value) ? b.value
                                  : extreme<kLarger>(a.value, b.value),
                 mode, how);
}

using Single = Raw<float>;

template <class F, auto kFirst, auto kSecond>
Raw<F> chooseTwice(Raw<F> a, Raw<F> b, Raw<F> c, FloatMode mode, Detail how) {
  return kSecond(kFirst(a, b, mode, how), c, mode, how);
}

template <class F>
Raw<F> median(Raw<F> a, Raw<F> b, Raw<F> c, FloatMode mode, Detail how) {
  const Raw<F> least = chooseTwice<F, choose<F, false>, choose<F, false>>(a, b, c, mode, how);
  const F middle = extreme<true>(extreme<false>(a.value, b.value),
                                 extreme<false>(extreme<true>(a.value, b.value), c.value));
  return settled(isNan(a.value) || isNan(b.value) || isNan(c.value) ? least.value : middle, mode, how);
}

/// Rounds twice, and has no denormals in any mode.
template <class F>
Raw<F> multiplyThenAdd(Raw<F> a, Raw<F> b, Raw<F> c) {
  return {flushed<F>(flushed<F>(flushed(a.value) * flushed(b.value)) + flushed(c.value))};
}

/// As a cast does, in any rounding mode, but in a loop that GCC can vectorise.
Half narrowed(float value) {
  constexpr u32 kSmallestNormal = 113 << 23;
  const u32 sign = bitsOf(value) & Format<float>::kSign;
  const u32 exponent = std::clamp(bitsOf(value) & Format<float>::kInfinity, kSmallestNormal, 143U << 23);
  // The last place of this number is that of the result.
  const u32 shifter = sign | (exponent + (13 << 23));
  const u32 code = bitsOf(value + fromBits<float>(shifter)) - shifter + ((exponent - kSmallestNormal) >> 13);
  const u32 overflow = isInfinite(value * 0x1p120F) ? 0x7c00 : 0x7bff;
  const u32 nan = 0x7e00 | (bitsOf(value) >> 13 & 0x3ff);
  return fromBits<Half>(sign >> 16 | (isNan(value) ? nan : code >= 0x7c00 ? overflow : code));
}

template <class F>
F fused(F a, F b, F c) {
  if constexpr (sizeof(F) == 2) {
    // The product is exact. The sum is rounded to odd, so that rounding it again does no harm.
    const float product = kHalfFormat.decode(bitsOf(a)) * kHalfFormat.decode(bitsOf(b));
    const float addend = kHalfFormat.decode(bitsOf(c));
    const double wide = double{product} + addend;
    const auto sum = static_cast<float>(wide);
    const u32 truncated = bitsOf(sum) - (std::abs(sum) > std::abs(wide) ? 1 : 0);
    return narrowed(fromBits<float>(sum < wide || sum > wide ? truncated | 1 : truncated));
  } else {
    return std::fma(a, b, c);
  }
}

template <class F, class Exponent = i32>
F scaled(F value, Exponent exponent) {
  return static_cast<F>(std::ldexp(static_cast<double>(value), exponent));
}

template <class F>
F mantissa(F value) {
  int exponent = 0;
  return static_cast<F>(std::frexp(static_cast<double>(value), &exponent));
}

template <class F, class Exponent = i32>
Exponent exponentOf(F value) {
  int exponent = 0;
  std::frexp(static_cast<double>(value), &exponent);
  return static_cast<Exponent>(isNan(value) || isInfinite(value) ? 0 : exponent);
}

/// The single-precision transcendentals have no denormals in any mode.
template <auto kOperation>
Single withoutDenormals(Single a) {
  return {flushed<float>(kOperation(flushed(a.value)))};
}

template <class F, double (*kOperation)(double)>
F ofAngle(F turns, Detail how) {
  constexpr double kLimit = 256;
  const auto wide = static_cast<double>(turns);
  return static_cast<F>(kOperation(
      (how.bits & kHasWideAngles) == 0 && std::isfinite(wide) && std::abs(wide) > kLimit ? 0 : wide));
}

float zeroIfInfinite(float value) { return isInfinite(value) ? std::copysign(0.0F, value) : value; }

/// The classes are two kinds of NaN, and then the numbers from -infinity to +infinity.
template <class F>
bool isOfClass(Raw<F> raw, u32 classes) {
  const F value = raw.value;
  const u32 distanceFromZero = magnitudeOf(value) == 0      ? 0
                               : biasedExponent(value) == 0 ? 1
                               : isInfinite(value)          ? 3
                                                            : 2;
  const u32 ofNumber = bitsOf(value) != magnitudeOf(value) ? 5 - distanceFromZero : 6 + distanceFromZero;
  const u32 ofNan = (bitsOf(value) & Format<F>::kQuiet) != 0 ? 1 : 0;
  return (classes >> (isNan(value) ? ofNan : ofNumber) & 1) != 0;
}

enum CubePart : u8 { kFace, kS, kT, kMajorAxis };

template <CubePart kPart>
float onCube(float x, float y, float z) {
  using Parts = std::array<float, 4>;
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return (z < 0 ? Parts{5, -x, -y, 2 * z} : Parts{4, x, -y, 2 * z})[kPart];
  if (std::abs(y) >= std::abs(x)) return (y < 0 ? Parts{3, x, -z, 2 * y} : Parts{2, x, z, 2 * y})[kPart];
  return (x < 0 ? Parts{1, z, -y, 2 * x} : Parts{0, -z, -y, 2 * x})[kPart];
}

}  // namespace

// clang-format off
#define TYPED(name, ...) \
  case v_##name##_f16: { using F = Half; return __VA_ARGS__; } \
  case v_##name##_f32: { using F = float; return __VA_ARGS__; } \
  case v_##name##_f64: { using F = double; return __VA_ARGS__; }
#define NARROW(name, ...) \
  case v_##name##_f16: { using F = Half; return laneByLane<__VA_ARGS__>(); } \
  case v_##name##_f32: { using F = float; return vectorised<__VA_ARGS__>(); }
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are templates and theirs.
#define TWICE(name, function, first, second) NARROW(name, chooseTwice<F, function<F, first>, function<F, second>>)
// NOLINTEND(bugprone-macro-parentheses)
#define ROUNDING(name, function) \
  TYPED(name, vectorised<[](F a) { return static_cast<F>(function(static_cast<Format<F>::Host>(a))); }>())
// clang-format on

LaneFunction floatFunction(isa::FloatOp op) {
  using enum isa::FloatOp;
  switch (op) {
    TYPED(add, vectorised<[](F a, F b) -> F { return a + b; }>());
    TYPED(mul, vectorised<[](F a, F b) -> F { return a * b; }>());
    TYPED(fma, vectorised<fused<F>>());
    TYPED(min, vectorised<choose<F, false>>());
    TYPED(max, vectorised<choose<F, true>>());
    TYPED(minimum, laneByLane<chooseOrNan<F, false>>());
    TYPED(maximum, laneByLane<chooseOrNan<F, true>>());
    TWICE(min3, choose, false, false);
    TWICE(max3, choose, true, true);
    TWICE(minmax, choose, false, true);
    TWICE(maxmin, choose, true, false);
    TWICE(minimum3, chooseOrNan, false, false);
    TWICE(maximum3, chooseOrNan, true, true);
    TWICE(minimummaximum, chooseOrNan, false, true);
    TWICE(maximumminimum, chooseOrNan, true, false);
    NARROW(med3, median<F>);
    TYPED(fract, vectorised<fraction<F>>());
    TYPED(frexp_mant, laneByLane<mantissa<F>>());
    TYPED(cmp_class, vectorised<isOfClass<F>>());
    TYPED(cmpx_class, vectorised<isOfClass<F>>());
    ROUNDING(trunc, std::trunc);
    ROUNDING(ceil, std::ceil);
    ROUNDING(floor, std::floor);
    ROUNDING(rndne, roundeven);
    case v_sub_f32: return vectorised<[](float a, float b) { return a - b; }>();
    case v_subrev_f32: return vectorised<[](float a, float b) { return b - a; }>();
    case v_sub_f16: return vectorised<[](Half a, Half b) -> Half { return a - b; }>();
    case v_subrev_f16: return laneByLane<[](Half a, Half b) -> Half { return b - a; }>();
    case v_mad_mix_f32:
    case v_mac_f32:
    case v_madmk_f32:
    case v_madak_f32:
    case v_mad_f32: return vectorised<multiplyThenAdd<float>>();
    case v_mad_legacy_f16:
    case v_mac_f16:
    case v_madmk_f16:
    case v_madak_f16:
    case v_mad_f16: return laneByLane<multiplyThenAdd<Half>>();
    case v_fmac_f64: return vectorised<fused<double>>();
    case v_fmac_f32:
    case v_fmamk_f32:
    case v_fmaak_f32:
    case v_fma_mix_f32: return vectorised<fused<float>>();
    case v_fmac_f16:
    case v_fmamk_f16:
    case v_fmaak_f16:
    case v_fma_legacy_f16: return vectorised<fused<Half>>();
    case v_fma_mixlo_f16:
    case v_fma_mixhi_f16:
      return vectorised<[](float a, float b, float c) { return static_cast<Half>(fused(a, b, c)); }>();
    case v_mad_mixlo_f16:
    case v_mad_mixhi_f16:
      return vectorised<[](Single a, Single b, Single c) {
        return static_cast<Half>(multiplyThenAdd(a, b, c).value);
      }>();
    case v_fmac_legacy_f32:
    case v_fma_legacy_f32:
      return laneByLane<[](float a, float b, float c) {
        return a == 0 || b == 0 ? 0 + c : fused(a, b, c);
      }>();
    case v_mullit_f32:
      return laneByLane<[](float a, float b, float c) {
        constexpr float kLowest = std::numeric_limits<float>::lowest();
        return kLowest < b && 0 < c ? legacyProduct(a, b) : kLowest;
      }>();
    case v_min_legacy_f32:
      return vectorised<[](Single a, Single b) { return Single{a.value < b.value ? a.value : b.value}; }>();
    case v_max_legacy_f32:
      return vectorised<[](Single a, Single b) { return Single{a.value >= b.value ? a.value : b.value}; }>();
    case v_mul_legacy_f32: return laneByLane<legacyProduct>();
    case v_mac_legacy_f32:
    case v_mad_legacy_f32:
      return laneByLane<[](float a, float b, float c) { return flushed(legacyProduct(a, b)) + c; }>();
    case v_ldexp_f16: return laneByLane<scaled<Half, i16>>();
    case v_ldexp_f32: return laneByLane<scaled<float>>();
    case v_ldexp_f64: return laneByLane<scaled<double>>();
    case v_frexp_exp_i16_f16: return laneByLane<exponentOf<Half, i16>>();
    case v_frexp_exp_i32_f32: return laneByLane<exponentOf<float>>();
    case v_frexp_exp_i32_f64: return laneByLane<exponentOf<double>>();

    case v_rcp_f32:
    case v_rcp_iflag_f32: return vectorised<withoutDenormals<[](float a) { return 1 / a; }>>();
    case v_rsq_f32: return vectorised<withoutDenormals<reciprocalRoot>>();
    case v_sqrt_f32: return vectorised<withoutDenormals<[](float a) { return std::sqrt(a); }>>();
    case v_exp_f32:
    case v_exp_legacy_f32: return laneByLane<withoutDenormals<[](float a) { return std::exp2(a); }>>();
    case v_log_f32:
    case v_log_legacy_f32: return laneByLane<withoutDenormals<[](float a) { return std::log2(a); }>>();
    case v_rcp_clamp_f32: return laneByLane<withoutDenormals<[](float a) { return finite(1 / a); }>>();
    case v_rsq_clamp_f32:
      return laneByLane<withoutDenormals<[](float a) { return finite(reciprocalRoot(a)); }>>();
    case v_log_clamp_f32: return laneByLane<withoutDenormals<[](float a) { return finite(std::log2(a)); }>>();
    case v_rcp_legacy_f32:
      return laneByLane<withoutDenormals<[](float a) { return zeroIfInfinite(1 / a); }>>();
    case v_rsq_legacy_f32:
      return laneByLane<withoutDenormals<[](float a) { return zeroIfInfinite(reciprocalRoot(a)); }>>();
    case v_sin_f32: return laneByLane<ofAngle<float, sineOfTurns>>();
    case v_cos_f32: return laneByLane<ofAngle<float, cosineOfTurns>>();
    case v_rcp_f64: return vectorised<[](double a) { return 1 / a; }>();
    case v_rsq_f64: return vectorised<[](double a) { return 1 / std::sqrt(a); }>();
    case v_sqrt_f64: return vectorised<[](double a) { return std::sqrt(a); }>();
    case v_rcp_clamp_f64: return laneByLane<[](double a) { return finite(1 / a); }>();
    case v_rsq_clamp_f64: return laneByLane<[](double a) { return finite(1 / std::sqrt(a)); }>();
    case v_rcp_f16: return laneByLane<[](Half a) { return static_cast<Half>(1 / static_cast<double>(a)); }>();
    case v_rsq_f16:
      return laneByLane<[](Half a) { return static_cast<Half>(1 / std::sqrt(static_cast<double>(a))); }>();
    case v_sqrt_f16:
      return laneByLane<[](Half a) { return static_cast<Half>(std::sqrt(static_cast<double>(a))); }>();
    case v_exp_f16:
      return laneByLane<[](Half a) { return static_cast<Half>(std::exp2(static_cast<double>(a))); }>();
    case v_log_f16:
      return laneByLane<[](Half a) { return static_cast<Half>(std::log2(static_cast<double>(a))); }>();
    case v_sin_f16: return laneByLane<ofAngle<Half, sineOfTurns>>();
    case v_cos_f16: return laneByLane<ofAngle<Half, cosineOfTurns>>();

    case v_cubeid_f32: return laneByLane<onCube<kFace>>();
    case v_cubesc_f32: return laneByLane<onCube<kS>>();
    case v_cubetc_f32: return laneByLane<onCube<kT>>();
    case v_cubema_f32: return laneByLane<onCube<kMajorAxis>>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
