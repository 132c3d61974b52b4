#include "sim/wave/gcn/small_floats.h"
#include "sim/wave/gcn/step.h"
#include "sim/wave/gcn/summation.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::Summation;

enum class Signs : u8 { Unsigned, Signed, AsDetailSays };

template <unsigned kBits, Signs kSigns>
u32 integerDot(u32 a, u32 b, u32 c, Detail how) {
  const auto field = [&](u32 word, unsigned shift, DetailBit sign) -> i64 {
    const bool isSigned =
        kSigns == Signs::Signed || (kSigns == Signs::AsDetailSays && (how.bits & sign) != 0);
    const u32 top = word << (32 - kBits - shift);
    return isSigned ? static_cast<i32>(top) >> (32 - kBits) : static_cast<i32>(top >> (32 - kBits));
  };
  using Sum = std::conditional_t<kSigns == Signs::Unsigned, u32, i32>;
  i64 sum = static_cast<Sum>(c);
#pragma GCC unroll 8
  for (unsigned shift = 0; shift < 32; shift += kBits)
    sum += field(a, shift, kSignedA) * field(b, shift, kSignedB);
  return (how.bits & kSaturates) != 0
             ? std::clamp<i64>(sum, std::numeric_limits<Sum>::min(), std::numeric_limits<Sum>::max())
             : sum;
}

/// Where nothing is known of the hardware: the exact sum, rounded once, and without denormal floats.
struct Unknown {
  static float add(float old, const Factors<2>& a, const Factors<2>& b) {
    return flushed(
        static_cast<float>(double{a[0].value} * b[0].value + double{a[1].value} * b[1].value + flushed(old)));
  }
};

template <class Sum, Element kFactors, Element kResult, bool kFlushes>
u32 floatDot(u32 a, u32 b, u32 c) {
  const auto widened = [](Element element, u32 bits) {
    return element == Element::F32   ? fromBits<float>(bits)
           : element == Element::F16 ? kHalfFormat.decode(bits)
                                     : widenedBfloat(bits);
  };
  const auto factor = [&](u32 bits) {
    const float value = widened(kFactors, bits);
    constexpr float kLeast = kFactors == Element::F16 ? 0x1p-14F : 0x1p-126F;
    return Factor::of(kFlushes && std::abs(value) < kLeast ? std::copysign(0.0F, value) : value, kLeast);
  };
  const float sum = Sum::add(widened(kResult, c), {factor(a), factor(a >> 16)}, {factor(b), factor(b >> 16)});
  return kResult == Element::F32   ? bitsOf(sum)
         : kResult == Element::F16 ? bitsOf(static_cast<Half>(sum))
                                   : bitsOf(sum) >> 16;
}

template <Element kFactors, Element kResult>
LaneFunction floatDotFunction(Summation summation) {
  switch (summation) {
    case Summation::AlignedTwos:
      return laneByLane<
          floatDot<Checked<AlignedTwos<double, kResult>>, kFactors, kResult, kFactors == Element::Bf16>>();
    case Summation::AlignedFours:
      return laneByLane<floatDot<Checked<AlignedFours<double, kResult, 2>>, kFactors, kResult, false>>();
    case Summation::PairwiseFlushed: return vectorised<floatDot<Unknown, kFactors, kResult, true>>();
    case Summation::Unknown:
    case Summation::Pairwise:
    case Summation::AlignedEights: break;
  }
  return vectorised<floatDot<Unknown, kFactors, kResult, false>>();
}

template <Element kA, Element kB>
Raw<float> byteDot(u32 a, u32 b, Raw<float> c) {
  Factors<4> left;
  Factors<4> right;
  for (unsigned i = 0; i < 4; ++i) {
    left[i] = Factor::of(byteFormat(kA, true).decode(a >> 8 * i), byteFormat(kA, true).smallestNormal());
    right[i] = Factor::of(byteFormat(kB, true).decode(b >> 8 * i), byteFormat(kB, true).smallestNormal());
  }
  return {Checked<AlignedFours<double, Element::F32, 4, 4>, Specials::RdnaBytes>::add(c.value, left, right)};
}

}  // namespace

LaneFunction dotFunction(isa::DotOp op, Summation summation) {
  using enum isa::DotOp;
  using enum Element;
  switch (op) {
    case v_dot2c_f32_f16:
    case v_dot2_f32_f16: return floatDotFunction<F16, F32>(summation);
    case v_dot2_f32_bf16: return floatDotFunction<Bf16, F32>(summation);
    case v_dot2_f16_f16: return floatDotFunction<F16, F16>(summation);
    case v_dot2_bf16_bf16: return floatDotFunction<Bf16, Bf16>(summation);
    case v_dot4_f32_fp8_fp8: return laneByLane<byteDot<Fp8, Fp8>>();
    case v_dot4_f32_fp8_bf8: return laneByLane<byteDot<Fp8, Bf8>>();
    case v_dot4_f32_bf8_fp8: return laneByLane<byteDot<Bf8, Fp8>>();
    case v_dot4_f32_bf8_bf8: return laneByLane<byteDot<Bf8, Bf8>>();
    case v_dot2c_i32_i16:
    case v_dot2_i32_i16: return vectorised<integerDot<16, Signs::Signed>>();
    case v_dot2_u32_u16: return vectorised<integerDot<16, Signs::Unsigned>>();
    case v_dot4c_i32_i8:
    case v_dot4_i32_i8: return vectorised<integerDot<8, Signs::Signed>>();
    case v_dot4_u32_u8: return vectorised<integerDot<8, Signs::Unsigned>>();
    case v_dot4_i32_iu8: return vectorised<integerDot<8, Signs::AsDetailSays>>();
    case v_dot8c_i32_i4:
    case v_dot8_i32_i4: return vectorised<integerDot<4, Signs::Signed>>();
    case v_dot8_u32_u4: return vectorised<integerDot<4, Signs::Unsigned>>();
    case v_dot8_i32_iu4: return vectorised<integerDot<4, Signs::AsDetailSays>>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
