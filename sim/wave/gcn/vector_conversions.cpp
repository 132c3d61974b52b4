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

template <class Narrow>
u32 packNormalised(float low, float high) {
  const auto narrow = [](float value) -> u32 {
    constexpr double kMost = std::numeric_limits<Narrow>::max();
    return static_cast<u16>(saturated<Narrow>(roundeven(std::max<double>(value, -1) * kMost)));
  };
  return narrow(low) | narrow(high) << 16;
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
    case v_cvt_f32_f16: return laneByLane<converted<float, Half>>();
    case v_cvt_f16_f32: return laneByLane<converted<Half, float>>();
    case v_cvt_pkrtz_f16_f32:
      return laneByLane<[](float a, float b) {
        return bitsOf(truncatedToHalf(a)) | u32{bitsOf(truncatedToHalf(b))} << 16;
      }>();
    case v_cvt_pknorm_i16_f32: return laneByLane<packNormalised<i16>>();
    case v_cvt_pknorm_u16_f32: return laneByLane<packNormalised<u16>>();
    case v_cvt_pk_u8_f32: return laneByLane<insertByte>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
