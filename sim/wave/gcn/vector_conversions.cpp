#include "sim/wave/gcn/small_floats.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::gcn {
namespace {

template <class To, class From>
To converted(From value) {
  return static_cast<To>(value);
}

template <unsigned kByte>
float byteToFloat(u32 a) {
  return static_cast<float>(a >> 8 * kByte & 255);
}

template <class Narrow, class F>
u16 normalised(F value) {
  constexpr double kMost = std::numeric_limits<Narrow>::max();
  return saturated<Narrow>(roundeven(std::max<double>(value, -1) * kMost));
}

template <class F, auto kNarrow>
u32 packed(F low, F high) {
  return static_cast<u16>(kNarrow(low)) | u32{static_cast<u16>(kNarrow(high))} << 16;
}

using isa::Element;
using Single = Raw<float>;

SmallFormat formatOf(Element element, Detail how) {
  return byteFormat(element, (how.bits & kHasOcpBytes) != 0);
}

template <Element kElement>
u32 expandByte(u32 byte, Detail how) {
  return bitsOf(formatOf(kElement, how).decode(byte));
}

template <Element kElement>
u64 expandBytes(u32 bytes, Detail how) {
  return expandByte<kElement>(bytes, how) | u64{expandByte<kElement>(bytes >> 8, how)} << 32;
}

template <Element kElement>
u16 roundToBytes(Single low, Single high, FloatMode mode, Detail how) {
  const auto narrow = [&](float value) {
    return formatOf(kElement, how).encode(value, mode.has(isa::KernelConfig::kClampHalfOverflow), roundeven);
  };
  return narrow(low.value) | narrow(high.value) << 8;
}

/// The high bits of `random` are added below the last place, and then the rest is cut off.
template <Element kElement>
u8 roundAtRandom(Single a, u32 random, FloatMode mode, Detail how) {
  const SmallFormat format = formatOf(kElement, how);
  const double part = std::ldexp(random & ~lowMask(9 + format.fractionBits), -32);
  return format.encode(a.value, mode.has(isa::KernelConfig::kClampHalfOverflow),
                       [&](double units) { return std::floor(units + part); });
}

u32 insertByte(float value, u32 byte, u32 others) {
  const u32 shift = 8 * (byte % 4);
  return (others & ~(255U << shift)) | u32{saturated<u8>(roundevenf(value))} << shift;
}

}  // namespace

LaneFunction conversionFunction(isa::ConversionOp op) {
  using enum isa::ConversionOp;
  switch (op) {
    case v_cvt_f32_i32: return vectorised<converted<float, i32>>();
    case v_cvt_f32_u32: return vectorised<converted<float, u32>>();
    case v_cvt_f64_i32: return vectorised<converted<double, i32>>();
    case v_cvt_f64_u32: return vectorised<converted<double, u32>>();
    case v_cvt_f16_i16: return laneByLane<converted<Half, i16>>();
    case v_cvt_f16_u16: return laneByLane<converted<Half, u16>>();
    case v_cvt_f32_ubyte0: return vectorised<byteToFloat<0>>();
    case v_cvt_f32_ubyte1: return vectorised<byteToFloat<1>>();
    case v_cvt_f32_ubyte2: return vectorised<byteToFloat<2>>();
    case v_cvt_f32_ubyte3: return vectorised<byteToFloat<3>>();
    case v_cvt_off_f32_i4:
      return laneByLane<[](u32 a) { return static_cast<float>(signExtend(a, 4)) / 16; }>();

    case v_cvt_i32_f32: return vectorised<saturated<i32, float>>();
    case v_cvt_u32_f32: return vectorised<saturated<u32, float>>();
    case v_cvt_i32_f64: return vectorised<saturated<i32, double>>();
    case v_cvt_u32_f64: return vectorised<saturated<u32, double>>();
    case v_cvt_i16_f16: return laneByLane<saturated<i16, Half>>();
    case v_cvt_u16_f16: return laneByLane<saturated<u16, Half>>();
    case v_cvt_flr_i32_f32: return laneByLane<[](float a) { return saturated<i32>(std::floor(a)); }>();
    case v_cvt_rpi_i32_f32: return laneByLane<[](float a) { return saturated<i32>(std::floor(a + 0.5F)); }>();

    case v_cvt_f64_f32: return vectorised<converted<double, float>>();
    case v_cvt_f32_f64: return vectorised<converted<float, double>>();
    case v_cvt_f32_f16:
      return vectorised<[](Half a) { return kHalfFormat.decode(bitsOf(isNan(a) ? quieted(a) : a)); }>();
    case v_cvt_f16_f32: return vectorised<converted<Half, float>>();
    case v_cvt_pkrtz_f16_f32:
      return laneByLane<[](float a, float b) {
        return bitsOf(truncatedToHalf(a)) | u32{bitsOf(truncatedToHalf(b))} << 16;
      }>();
    case v_cvt_pknorm_i16_f32: return laneByLane<packed<float, normalised<i16, float>>>();
    case v_cvt_pknorm_u16_f32: return laneByLane<packed<float, normalised<u16, float>>>();
    case v_cvt_pknorm_i16_f16: return laneByLane<packed<Half, normalised<i16, Half>>>();
    case v_cvt_pknorm_u16_f16: return laneByLane<packed<Half, normalised<u16, Half>>>();
    case v_cvt_norm_i16_f16: return laneByLane<normalised<i16, Half>>();
    case v_cvt_pk_i16_f32: return laneByLane<packed<float, saturated<i16, float>>>();
    case v_cvt_norm_u16_f16: return laneByLane<normalised<u16, Half>>();
    case v_cvt_pk_u16_f32: return laneByLane<packed<float, saturated<u16, float>>>();
    case v_pack_b32_f16: return vectorised<packed<Half, bitsOf<Half>>>();
    case v_cvt_pk_u8_f32: return laneByLane<insertByte>();

    case v_cvt_f32_fp8: return vectorised<expandByte<Element::Fp8>>();
    case v_cvt_f32_bf8: return vectorised<expandByte<Element::Bf8>>();
    case v_cvt_pk_f32_fp8: return vectorised<expandBytes<Element::Fp8>>();
    case v_cvt_pk_f32_bf8: return vectorised<expandBytes<Element::Bf8>>();
    case v_cvt_pk_fp8_f32: return laneByLane<roundToBytes<Element::Fp8>>();
    case v_cvt_pk_bf8_f32: return laneByLane<roundToBytes<Element::Bf8>>();
    case v_cvt_sr_fp8_f32: return laneByLane<roundAtRandom<Element::Fp8>>();
    case v_cvt_sr_bf8_f32: return laneByLane<roundAtRandom<Element::Bf8>>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
