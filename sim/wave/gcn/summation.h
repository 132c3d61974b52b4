#pragma once

#include <algorithm>
#include <array>

#include "sim/wave/floats.h"
#include "targets/gcn/isa/operation.h"

// How the hardware adds a few products to an accumulator. Each struct is one way: `add` takes kTerms pairs of
// factors, and has no branch, so that a loop over columns can be vectorised.
//
// The aligned ways turn each term into an integer on a grid, add those, and round once. The grid follows from
// the factors' exponents, and not from the product's, so a factor comes with its `unit`. They take only
// finite factors; `Checked` adds the rest. Their `Real` must hold every product, and every term over the
// grid.
namespace lockstep::sim::wave::gcn {

using targets::gcn::Element;

/// The largest power of two that does not exceed the magnitude. Zero for a denormal.
template <class Real>
Real leadingPower(Real value) {
  return fromBits<Real>(bitsOf(value) & Format<Real>::kInfinity);
}

template <class Real>
Real larger(Real a, Real b) {
  return a > b ? a : b;
}

struct Factor {
  static Factor of(float value, float smallestNormal) {
    return {value, value == 0 ? 0 : larger(leadingPower(value), smallestNormal)};
  }

  float value;
  float unit;  ///< Two to the power of its exponent field, or 0 for zero.
};

template <unsigned kTerms>
using Factors = std::array<Factor, kTerms>;

/// A power of two below any that matters, which keeps zero out of divisions.
template <class Real>
inline constexpr Real kTiny = sizeof(Real) == 4 ? 0x1p-90 : 0x1p-600;

/// Whether float will do as Real for this accumulator, given factors of 8 bits or halves.
inline bool isTame(float sum) { return sum == 0 || (std::abs(sum) >= 0x1p-80F && std::abs(sum) <= 0x1p100F); }

template <class Real>
Real reciprocalOfPower(Real power) {
  return fromBits<Real>(2 * bitsOf(Real{1}) - bitsOf(power));
}

/// How often `low` must be doubled to give `high`, up to 31.
template <class Real>
i32 doublings(Real low, Real high) {
  return std::min(biasedExponent(high) - biasedExponent(low), 31);
}

/// Rounds `total` times `grid` to the result's format. A zero is positive.
template <Element kResult, bool kFlushes, class Real>
float narrowed(i32 total, Real grid) {
  if constexpr (kResult == Element::F16) {
    const double exact = total * double{grid};
    const double magic = larger(leadingPower(exact), 0x1p-14) * 0x1.8p42;
    const double rounded = (exact + magic) - magic;
    return static_cast<float>(std::abs(rounded) < 65536 ? rounded : rounded * HUGE_VAL);
  } else {
    const Real wide = (kFlushes ? static_cast<float>(total) : static_cast<Real>(total)) * grid;
    const float single = kFlushes && std::abs(wide) < Real{0x1p-126} ? 0 : static_cast<float>(wide) + 0;
    return kResult == Element::Bf16 ? fromBits<float>(bitsOf(single) & 0xffff0000) : single;
  }
}

/// An accumulator that has overflowed stays so.
template <class Real>
float keptIfInfinite(float old, float sum) {
  return sizeof(Real) == 8 && !(std::abs(old) < HUGE_VALF) ? old : sum;
}

/// RDNA 3. Magnitudes are cut off at the grid, and one whose sign is not the accumulator's counts as its
/// one's complement. There are no denormal floats.
template <class Real, Element kResult>
struct AlignedTwos {
  static constexpr unsigned kTerms = 2;
  static float add(float old, const Factors<2>& a, const Factors<2>& b) {
    const Real sum = sizeof(Real) == 8 ? flushed(std::abs(old) < HUGE_VALF ? old : 0) : old;
    const Real reach =
        larger(4 * larger(Real{a[0].unit} * b[0].unit, Real{a[1].unit} * b[1].unit), leadingPower(sum));
    const Real top = larger(reach, kResult == Element::F16 ? Real{0x1p-14} : kTiny<Real>);
    const Real scale = reciprocalOfPower(top) * Real{0x1p26};
    const auto term = [&](unsigned i) {
      const i32 opposes = static_cast<i32>(bitsOf(a[i].value) ^ bitsOf(b[i].value) ^ bitsOf(old)) >> 31;
      return static_cast<i32>(std::abs(Real{a[i].value} * b[i].value) * scale) ^ opposes;
    };
    const i32 total = static_cast<i32>(std::abs(sum) * scale) + term(0) + term(1);
    const i32 sign = static_cast<i32>(bitsOf(old)) >> 31;
    const float result = narrowed<kResult, true>((total ^ sign) - sign, top * Real{0x1p-26});
    return keptIfInfinite<Real>(old, reach == 0 ? 0 : result);
  }
};

/// RDNA 4. One or two groups of products are each summed on their own grid first: pairs of 16 bits, or fours
/// of 8. Terms are rounded down, but an accumulator that lies wholly below the grid counts as zero, unless
/// the grid is as fine as the least normal number.
template <class Real, Element kResult, unsigned kCount = 4, unsigned kGroup = 2>
struct AlignedFours {
  static constexpr unsigned kTerms = kCount;
  static constexpr unsigned kLast = kCount - kGroup;
  static float add(float old, const Factors<kCount>& a, const Factors<kCount>& b) {
    const Real sum = sizeof(Real) == 8 && !(std::abs(old) < HUGE_VALF) ? 0 : old;
    const auto reachOf = [&](unsigned first) {
      Real unit = kTiny<Real> / 4;
#pragma GCC unroll 4
      for (unsigned i = 0; i < kGroup; ++i) unit = larger(Real{a[first + i].unit} * b[first + i].unit, unit);
      return 4 * unit;
    };
    const Real least = kResult == Element::F16 ? 0x1p-14 : 0x1p-126;
    const Real top = larger(larger(reachOf(0), reachOf(kLast)), larger(leadingPower(sum), least));
    const auto group = [&](unsigned first) {
      const Real scale = reciprocalOfPower(reachOf(first)) * Real{0x1p26};
      i32 terms = 0;
#pragma GCC unroll 4
      for (unsigned i = 0; i < kGroup; ++i)
        terms += static_cast<i32>(std::floor(Real{a[first + i].value} * b[first + i].value * scale));
      return terms >> doublings(reachOf(first), top);
    };
    const Real scaled = sum * (reciprocalOfPower(top) * Real{0x1p26});
    const bool counts = std::abs(scaled) >= 1 || top <= least * Real{0x1p26};
    const i32 total =
        static_cast<i32>(std::floor(counts ? scaled : 0)) + group(0) + (kLast != 0 ? group(kLast) : 0);
    return keptIfInfinite<Real>(old, narrowed<kResult, false>(total, top * Real{0x1p-26}));
  }
};

/// CDNA 3. Products are cut off 24 bits below the largest unit, and their sum and the accumulator are then
/// rounded down to meet. Of sixteen products, the even and the odd ones are summed apart.
template <class Real, unsigned kCount>
struct AlignedEights {
  static constexpr unsigned kTerms = kCount;
  static constexpr unsigned kSets = kCount == 16 ? 2 : 1;

  static std::pair<i32, Real> sumOf(unsigned first, const Factors<kCount>& a, const Factors<kCount>& b) {
    Real top = kTiny<Real>;
#pragma GCC unroll 8
    for (unsigned i = first; i < kCount; i += kSets) top = larger(top, Real{a[i].unit} * b[i].unit);
    const Real scale = reciprocalOfPower(top) * Real{0x1p24};
    i32 total = 0;
#pragma GCC unroll 8
    for (unsigned i = first; i < kCount; i += kSets)
      total += static_cast<i32>(Real{a[i].value} * b[i].value * scale);
    return {total, top};
  }

  static float add(float old, const Factors<kCount>& a, const Factors<kCount>& b) {
    auto [total, reach] = sumOf(0, a, b);
    if constexpr (kSets == 2) {
      const auto [odd, oddReach] = sumOf(1, a, b);
      const Real both = larger(reach, oddReach);
      total = (total >> doublings(reach, both)) + (odd >> doublings(oddReach, both));
      reach = both;
    }
    const double own = Factor::of(old, 0x1p-126F).unit;
    const double top = larger<double>(total == 0 && reach == kTiny<Real> ? kTiny<double> : reach, own);
    const double scale = reciprocalOfPower(top);
    const double products = std::floor(total * (reach * 0x1p7 * scale)) * 0x1p-31;
    const double sum = kSets == 2 && own < top * 0x1p-25 ? 0 : std::floor(old * scale * 0x1p24) * 0x1p-24;
    return keptIfInfinite<double>(old, static_cast<float>((products + sum) * top));
  }
};

/// CDNA 1 and 2. A tree of float additions, whose sum then joins the accumulator.
template <unsigned kCount, bool kFlushes>
struct Pairwise {
  static constexpr unsigned kTerms = kCount;
  static float add(float old, const Factors<kCount>& a, const Factors<kCount>& b) {
    const auto settled = [](float value) { return kFlushes ? flushed(value) : value; };
    const auto product = [&](unsigned i) { return settled(a[i].value * b[i].value + 0); };
    const auto pair = [&](unsigned i) { return settled(product(i) + product(i + 1)); };
    return settled((kFlushes && std::abs(old) < 0x1p-126F ? 0 : old) +
                   (kCount == 2 ? pair(0) : settled(pair(0) + pair(kCount - 2))));
  }
};

/// One fused multiply-add after the other. It is exact for sums of small integers.
struct Chained {
  static constexpr unsigned kTerms = 1;
  static float add(float old, const Factors<1>& a, const Factors<1>& b) {
    return std::fma(a[0].value, b[0].value, old);
  }
};

/// Which NaNs a sum makes. On CDNA there is only one, and a product beyond any float is infinite.
enum class Specials : u8 { RdnaHalves, RdnaBytes, Cdna };

/// An aligned sum that also takes infinities and NaNs. A sum of finite numbers is clamped to `most`.
template <class Sum, Specials kSpecials = Specials::RdnaHalves>
struct Checked {
  static constexpr unsigned kTerms = Sum::kTerms;
  static float add(float old, const Factors<kTerms>& a, const Factors<kTerms>& b, float most = HUGE_VALF) {
    constexpr bool kOverflows = kSpecials == Specials::Cdna;
    constexpr u32 kFromFactor = kOverflows ? 0xffc00000 : 0xffc00a3d;
    constexpr u32 kInvalid = kSpecials == Specials::RdnaBytes ? kFromFactor : 0xffc00000;
    double products = 0;
    for (unsigned i = 0; i < kTerms; ++i) {
      if (isNan(a[i].value) || isNan(b[i].value)) return fromBits<float>(kFromFactor);
      const double product = double{a[i].value} * b[i].value;
      products += kOverflows && std::abs(product) >= 0x1p128 ? product * HUGE_VAL : product;
    }
    if (!kOverflows && isNan(old) && !isNan(products)) return quieted(old);
    const double sum = products + old;
    if (isNan(sum)) return fromBits<float>(kInvalid);
    return isInfinite(sum) ? static_cast<float>(sum) : std::clamp(Sum::add(old, a, b), -most, most);
  }
};

}  // namespace lockstep::sim::wave::gcn
