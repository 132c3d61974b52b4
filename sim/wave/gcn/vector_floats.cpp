// Where the hardware gives an approximation, these give the nearest float.
#include "sim/wave/gcn/step.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::sim::wave::gcn {
namespace {

/// The host has no arithmetic on halves to vectorise.
template <class F, auto kOperation>
LaneFunction each() {
  if constexpr (sizeof(F) == 2) {
    return laneByLane<kOperation>();
  } else {
    return vectorised<kOperation>();
  }
}

/// In IEEE mode a signalling NaN wins. Denormals pass whatever the mode.
template <class F, bool kLarger>
Raw<F> choose(Raw<F> a, Raw<F> b, FloatMode mode) {
  const auto signals = [&](F value) {
    return mode.has(isa::KernelConfig::kIeee) && isNan(value) && (bitsOf(value) & Format<F>::kQuiet) == 0;
  };
  const F number = extreme<kLarger>(a.value, b.value);
  return {signals(a.value) ? quieted(a.value) : signals(b.value) ? quieted(b.value) : number};
}

using Single = Raw<float>;

template <bool kLarger>
Single chooseOfThree(Single a, Single b, Single c, FloatMode mode) {
  return choose<float, kLarger>(choose<float, kLarger>(a, b, mode), c, mode);
}

Single median(Single a, Single b, Single c, FloatMode mode) {
  const Single least = chooseOfThree<false>(a, b, c, mode);
  const float middle = extreme<true>(extreme<false>(a.value, b.value),
                                     extreme<false>(extreme<true>(a.value, b.value), c.value));
  return {isNan(a.value) || isNan(b.value) || isNan(c.value) ? least.value : middle};
}

/// Rounds twice, and has no denormals in any mode.
template <class F>
Raw<F> multiplyThenAdd(Raw<F> a, Raw<F> b, Raw<F> c) {
  return {flushed<F>(flushed<F>(flushed(a.value) * flushed(b.value)) + flushed(c.value))};
}

template <class F>
F fused(F a, F b, F c) {
  if constexpr (sizeof(F) == 2) {
    return static_cast<F>(std::fma(static_cast<double>(a), static_cast<double>(b), static_cast<double>(c)));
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
F ofAngle(F turns) {
  constexpr double kLimit = 256;
  const auto wide = static_cast<double>(turns);
  return static_cast<F>(kOperation(std::isfinite(wide) && std::abs(wide) > kLimit ? 0 : wide));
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
#define ROUNDING(name, function) \
  TYPED(name, each<F, [](F a) { return static_cast<F>(function(static_cast<Format<F>::Host>(a))); }>())
// clang-format on

LaneFunction floatFunction(isa::FloatOp op) {
  using enum isa::FloatOp;
  switch (op) {
    TYPED(add, each<F, [](F a, F b) -> F { return a + b; }>());
    TYPED(mul, each<F, [](F a, F b) -> F { return a * b; }>());
    TYPED(fma, each<F, fused<F>>());
    TYPED(min, each<F, choose<F, false>>());
    TYPED(max, each<F, choose<F, true>>());
    TYPED(fract, each<F, fraction<F>>());
    TYPED(frexp_mant, laneByLane<mantissa<F>>());
    TYPED(cmp_class, each<F, isOfClass<F>>());
    TYPED(cmpx_class, each<F, isOfClass<F>>());
    ROUNDING(trunc, std::trunc);
    ROUNDING(ceil, std::ceil);
    ROUNDING(floor, std::floor);
    ROUNDING(rndne, roundeven);
    case v_sub_f32: return vectorised<[](float a, float b) { return a - b; }>();
    case v_subrev_f32: return vectorised<[](float a, float b) { return b - a; }>();
    case v_sub_f16: return laneByLane<[](Half a, Half b) -> Half { return a - b; }>();
    case v_subrev_f16: return laneByLane<[](Half a, Half b) -> Half { return b - a; }>();
    case v_mac_f32:
    case v_madmk_f32:
    case v_madak_f32:
    case v_mad_f32: return vectorised<multiplyThenAdd<float>>();
    case v_mac_f16:
    case v_madmk_f16:
    case v_madak_f16:
    case v_mad_f16: return laneByLane<multiplyThenAdd<Half>>();
    case v_min3_f32: return vectorised<chooseOfThree<false>>();
    case v_max3_f32: return vectorised<chooseOfThree<true>>();
    case v_med3_f32: return vectorised<median>();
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
