#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "jit/support/bits.h"

// The float arithmetic that both families share. It rests on the host's, and has no branch that would keep a
// loop over lanes from being vectorised.
namespace lockstep::sim::wave {

using Half = _Float16;

template <class F>
inline constexpr bool kIsFloat = std::is_same_v<F, Half> || std::is_floating_point_v<F>;

template <class F>
struct Format {
  using Bits = std::conditional_t<sizeof(F) == 2, u16, std::conditional_t<sizeof(F) == 4, u32, u64>>;
  /// What the maths library takes in its stead.
  using Host = std::conditional_t<sizeof(F) == 8, double, float>;

  static constexpr int kFractionBits = sizeof(F) == 2 ? 10 : sizeof(F) == 4 ? 23 : 52;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(F) - 1);
  static constexpr Bits kMagnitude = kSign - 1;
  static constexpr Bits kSmallestNormal = Bits{1} << kFractionBits;
  static constexpr Bits kInfinity = kSign - kSmallestNormal;
  static constexpr Bits kQuiet = kSmallestNormal >> 1;
  static constexpr int kBias = (kInfinity >> kFractionBits) / 2;
};

template <class F>
auto bitsOf(F value) {
  return std::bit_cast<typename Format<F>::Bits>(value);
}

template <class F>
F fromBits(typename Format<F>::Bits bits) {
  return std::bit_cast<F>(bits);
}

template <class F>
auto magnitudeOf(F value) {
  return static_cast<typename Format<F>::Bits>(bitsOf(value) & Format<F>::kMagnitude);
}

template <class F>
bool isNan(F value) {
  return magnitudeOf(value) > Format<F>::kInfinity;
}

template <class F>
bool isInfinite(F value) {
  return magnitudeOf(value) == Format<F>::kInfinity;
}

template <class F>
int biasedExponent(F value) {
  return static_cast<int>(magnitudeOf(value) >> Format<F>::kFractionBits);
}

template <class F>
F quieted(F nan) {
  return fromBits<F>(bitsOf(nan) | Format<F>::kQuiet);
}

/// A denormal number keeps only the bits of `kept`: by default, it becomes a zero.
template <class F>
F flushed(F value, typename Format<F>::Bits kept = Format<F>::kSign) {
  const auto bits = bitsOf(value);
  return fromBits<F>((bits & Format<F>::kInfinity) == 0 ? bits & kept : bits);
}

/// A NaN loses to a number, and -0 is below +0.
template <bool kLarger, class F>
F extreme(F a, F b) {
  using Signed = std::make_signed_t<typename Format<F>::Bits>;
  const auto rank = [](F value) {
    const auto bits = static_cast<Signed>(bitsOf(value));
    return static_cast<Signed>(bits < 0 ? bits ^ Format<F>::kMagnitude : bits);
  };
  const F number = (rank(a) > rank(b)) == kLarger ? a : b;
  return isNan(a) ? b : isNan(b) ? a : number;
}

/// Rounds towards zero. A NaN gives 0.
template <class Integer, class F>
Integer saturated(F value) {
  using Limits = std::numeric_limits<Integer>;
  const auto wide = static_cast<double>(value);
  return static_cast<Integer>(std::clamp<double>(isNan(value) ? 0 : wide, Limits::min(), Limits::max()));
}

/// Always below 1.
template <class F>
F fraction(F value) {
  const F exact = value - static_cast<F>(std::floor(static_cast<typename Format<F>::Host>(value)));
  return exact >= 1 ? fromBits<F>(bitsOf(static_cast<F>(1)) - 1) : exact;
}

/// Direct3D 9's product, where zero times anything is zero.
inline float legacyProduct(float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }

template <class F>
F finite(F value) {
  return isInfinite(value) ? fromBits<F>(bitsOf(value) - 1) : value;
}

inline Half truncatedToHalf(float value) {
  const auto nearest = static_cast<Half>(value);
  return std::abs(static_cast<float>(nearest)) > std::abs(value) ? fromBits<Half>(bitsOf(nearest) - 1)
                                                                 : nearest;
}

inline float widenedBfloat(u32 bits) { return fromBits<float>(bits << 16); }

inline u16 roundedToBfloat(float value) {
  const u32 bits = bitsOf(value);
  return (isNan(value) ? bitsOf(quieted(value)) : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline float reciprocalRoot(float value) { return static_cast<float>(1 / std::sqrt(double{value})); }

/// The angle counts whole turns.
inline double sineOfTurns(double turns) {
  const double part = std::remainder(turns, 1);
  return std::sin(2 * M_PI * (std::abs(part) > 0.25 ? std::copysign(0.5, part) - part : part));
}

inline double cosineOfTurns(double turns) { return sineOfTurns(0.25 - std::abs(std::remainder(turns, 1))); }

}  // namespace lockstep::sim::wave
