#include "sim/wave/gcn/step.h"
#include "sim/wave/integers.h"

namespace lockstep::sim::wave::gcn {
namespace {

// A lane of a mask is all ones or all zeros.

Flagged<u32> add(u32 a, u32 b, u32 carry) {
  const u32 sum = a + b - carry;
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31 != 0};
}

Flagged<u32> subtract(u32 a, u32 b, u32 borrow) {
  const u32 difference = a - b + borrow;
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31 != 0};
}

/// The flag is bit 64 of the exact result.
template <class T>
Flagged<u64> multiplyAdd(T a, T b, u64 c) {
  const u64 product = std::conditional_t<std::is_signed_v<T>, i64, u64>{a} * b;
  const bool signs = std::is_signed_v<T> && (product ^ c) >> 63 != 0;
  return {product + c, (product + c < c) != signs};
}

template <class T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 255;
    const u32 byte = shiftRight((selector & 4) != 0 ? high : low, 8 * selector) & 255;
    const u32 sign = shiftRight((selector & 2) != 0 ? high : low, 16 * selector + 15) & 1;
    result |= (selector < 8 ? byte : selector < 12 ? 255 * sign : selector == 12 ? 0 : 255) << shift;
  }
  return result;
}

/// Sums the distances between the fields of `a` and `b`. `kMasked` leaves out those where `b` has zero.
template <unsigned kBits, bool kMasked = false>
u32 distances(u32 a, u32 b, u32 sum) {
  for (unsigned shift = 0; shift < 32; shift += kBits) {
    const u32 x = a >> shift & lowMask(kBits);
    const u32 y = b >> shift & lowMask(kBits);
    if (!kMasked || y != 0) sum += std::max(x, y) - std::min(x, y);
  }
  return sum;
}

template <bool kMasked>
u64 slidingDistances(u64 bytes, u32 reference, u64 sums) {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= u64{static_cast<u16>(distances<8, kMasked>(bytes >> 8 * i, reference, sums >> 16 * i))}
              << 16 * i;
  return result;
}

u32 averageBytes(u32 a, u32 b, u32 rounding) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= ((a >> shift & 255) + (b >> shift & 255) + (rounding >> shift & 1)) / 2 << shift;
  return result;
}

template <class Half, class T>
u32 packSaturated(T low, T high) {
  const auto narrow = [](T value) -> u32 {
    return static_cast<u16>(
        std::clamp<T>(value, std::numeric_limits<Half>::min(), std::numeric_limits<Half>::max()));
  };
  return narrow(low) | narrow(high) << 16;
}

template <class T>
T clampedTo(__int128 exact) {
  return std::clamp<__int128>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <class T, int kSign>
T saturatingSum(T a, T b) {
  return clampedTo<T>(i64{a} + kSign * i64{b});
}

template <class Factor, class T>
T saturatingProduct(Factor a, Factor b, T c) {
  return clampedTo<T>(__int128{a} * b + c);
}

template <class Factor, class T>
Flagged<T> saturatingWideProduct(Factor a, Factor b, T c) {
  return {saturatingProduct(a, b, c), multiplyAdd(a, b, c).flag};
}

template <class T>
T saturatingProduct24(T a, T b, T c) {
  return saturatingProduct(low24(a), low24(b), c);
}

template <unsigned kBits, bool kMasked = false, unsigned kShift = 0>
u32 saturatingDistances(u32 a, u32 b, u32 c) {
  return saturatingSum<u32, 1>(distances<kBits, kMasked>(a, b, 0) << kShift, c);
}

}  // namespace

LaneFunction saturatingFunction(isa::IntegerOp op) {
  using enum isa::IntegerOp;
  using Sum = Flagged<u32>;
  switch (op) {
    case v_add_i32: return vectorised<[](u32 a, u32 b) { return Sum{a + std::min(b, ~a), (b > ~a)}; }>();
    case v_sub_i32: return vectorised<[](u32 a, u32 b) { return Sum{a - std::min(a, b), (b > a)}; }>();
    case v_subrev_i32: return laneByLane<[](u32 b, u32 a) { return Sum{a - std::min(a, b), (b > a)}; }>();
    case v_add_u16: return laneByLane<[](u16 a, u16 b) -> u16 { return std::min(a + b, 0xffff); }>();
    case v_sub_u16: return laneByLane<[](u16 a, u16 b) -> u16 { return std::max(a - b, 0); }>();
    case v_subrev_u16: return laneByLane<[](u16 b, u16 a) -> u16 { return std::max(a - b, 0); }>();
    case v_addc_u32:
      return laneByLane<[](u32 a, u32 b, u32 c) {
        return Sum{clampedTo<u32>(i64{a} + b + (c & 1)), add(a, b, c).flag};
      }>();
    case v_subb_u32:
      return laneByLane<[](u32 a, u32 b, u32 c) {
        return Sum{clampedTo<u32>(i64{a} - b - (c & 1)), subtract(a, b, c).flag};
      }>();
    case v_subbrev_u32:
      return laneByLane<[](u32 b, u32 a, u32 c) {
        return Sum{clampedTo<u32>(i64{a} - b - (c & 1)), subtract(a, b, c).flag};
      }>();
    case v_add_nc_u32: return vectorised<[](u32 a, u32 b) { return a + std::min(b, ~a); }>();
    case v_sub_nc_u32: return vectorised<[](u32 a, u32 b) { return a - std::min(a, b); }>();
    case v_subrev_nc_u32: return laneByLane<[](u32 b, u32 a) { return a - std::min(a, b); }>();
    case v_add_nc_i32: return laneByLane<saturatingSum<i32, 1>>();
    case v_sub_nc_i32: return laneByLane<saturatingSum<i32, -1>>();
    case v_add_i16: return laneByLane<saturatingSum<i16, 1>>();
    case v_sub_i16: return laneByLane<saturatingSum<i16, -1>>();
    case v_mad_legacy_u16:
    case v_mad_u16: return laneByLane<saturatingProduct<u16, u16>>();
    case v_mad_legacy_i16:
    case v_mad_i16: return laneByLane<saturatingProduct<i16, i16>>();
    case v_mad_u32_u16: return laneByLane<saturatingProduct<u16, u32>>();
    case v_mad_i32_i16: return laneByLane<saturatingProduct<i16, i32>>();
    case v_mad_u32_u24: return laneByLane<saturatingProduct24<u32>>();
    case v_mad_i32_i24: return laneByLane<saturatingProduct24<i32>>();
    case v_mul_u32_u24: return laneByLane<[](u32 a, u32 b) { return saturatingProduct24(a, b, 0U); }>();
    case v_mul_i32_i24: return laneByLane<[](i32 a, i32 b) { return saturatingProduct24(a, b, 0); }>();
    case v_mad_u64_u32: return laneByLane<saturatingWideProduct<u32, u64>>();
    case v_mad_i64_i32: return laneByLane<saturatingWideProduct<i32, i64>>();
    case v_sad_u32: return laneByLane<saturatingDistances<32>>();
    case v_sad_u16: return laneByLane<saturatingDistances<16>>();
    case v_sad_u8: return laneByLane<saturatingDistances<8>>();
    case v_msad_u8: return laneByLane<saturatingDistances<8, true>>();
    case v_sad_hi_u8: return laneByLane<saturatingDistances<8, false, 16>>();
    default: return nullptr;
  }
}

LaneFunction integerFunction(isa::IntegerOp op) {
  using enum isa::IntegerOp;
  switch (op) {
    case v_accvgpr_read_b32:
    case v_accvgpr_write_b32:
    case v_accvgpr_mov_b32:
    case v_mov_b32: return vectorised<[](u32 a) { return a; }>();
    case v_cndmask_b32: return vectorised<[](u32 a, u32 b, u32 mask) { return a ^ ((a ^ b) & mask); }>();
    case v_mbcnt_lo_u32_b32:
      return laneByLane<[](u32 a, u32 b, u32 lane) { return std::popcount(a & lowMask(lane)) + b; }>();
    case v_mbcnt_hi_u32_b32:
      return laneByLane<[](u32 a, u32 b, u32 lane) { return std::popcount(a & lowMask(lane) >> 32) + b; }>();

    case v_add_i32: return vectorised<[](u32 a, u32 b) { return add(a, b, 0); }>();
    case v_sub_i32: return vectorised<[](u32 a, u32 b) { return subtract(a, b, 0); }>();
    case v_subrev_i32: return vectorised<[](u32 a, u32 b) { return subtract(b, a, 0); }>();
    case v_addc_u32: return vectorised<add>();
    case v_subb_u32: return vectorised<subtract>();
    case v_subbrev_u32: return vectorised<[](u32 a, u32 b, u32 c) { return subtract(b, a, c); }>();
    case v_add_nc_i32:
    case v_add_nc_u32: return vectorised<[](u32 a, u32 b) { return a + b; }>();
    case v_sub_nc_i32:
    case v_sub_nc_u32: return vectorised<[](u32 a, u32 b) { return a - b; }>();
    case v_subrev_nc_u32: return vectorised<[](u32 a, u32 b) { return b - a; }>();
    case v_add3_u32: return vectorised<[](u32 a, u32 b, u32 c) { return a + b + c; }>();
    case v_xad_u32: return vectorised<[](u32 a, u32 b, u32 c) { return (a ^ b) + c; }>();
    case v_lshl_add_u32: return vectorised<[](u32 a, u32 b, u32 c) { return shiftLeft(a, b) + c; }>();
    case v_lshl_add_u64: return vectorised<[](u64 a, u32 b, u64 c) { return (a << (b & 7)) + c; }>();
    case v_add_lshl_u32: return vectorised<[](u32 a, u32 b, u32 c) { return shiftLeft(a + b, c); }>();
    case v_mad_u32_u16: return vectorised<[](u16 a, u16 b, u32 c) { return u32{a} * b + c; }>();
    case v_mad_i32_i16: return vectorised<[](i16 a, i16 b, u32 c) { return a * b + c; }>();
    case v_mul_lo_u32:
    case v_mul_lo_i32: return vectorised<[](u32 a, u32 b) { return a * b; }>();
    case v_mul_hi_u32: return vectorised<highProduct<u32>>();
    case v_mul_hi_i32: return vectorised<highProduct<i32>>();
    case v_mul_u32_u24: return vectorised<[](u32 a, u32 b) { return low24(a) * low24(b); }>();
    case v_mul_i32_i24: return vectorised<[](i32 a, i32 b) -> u32 { return i64{low24(a)} * low24(b); }>();
    case v_mul_hi_u32_u24: return vectorised<[](u32 a, u32 b) { return highProduct(low24(a), low24(b)); }>();
    case v_mul_hi_i32_i24: return vectorised<[](i32 a, i32 b) { return highProduct(low24(a), low24(b)); }>();
    case v_mad_u32_u24: return vectorised<[](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; }>();
    case v_mad_i32_i24:
      return vectorised<[](i32 a, i32 b, u32 c) -> u32 { return i64{low24(a)} * low24(b) + c; }>();
    case v_mad_u64_u32: return vectorised<multiplyAdd<u32>>();
    case v_mad_i64_i32: return vectorised<multiplyAdd<i32>>();
    case v_min_i32: return vectorised<[](i32 a, i32 b) { return std::min(a, b); }>();
    case v_max_i32: return vectorised<[](i32 a, i32 b) { return std::max(a, b); }>();
    case v_min_u32: return vectorised<[](u32 a, u32 b) { return std::min(a, b); }>();
    case v_max_u32: return vectorised<[](u32 a, u32 b) { return std::max(a, b); }>();
    case v_min3_i32: return vectorised<[](i32 a, i32 b, i32 c) { return std::min(std::min(a, b), c); }>();
    case v_max3_i32: return vectorised<[](i32 a, i32 b, i32 c) { return std::max(std::max(a, b), c); }>();
    case v_min3_u32: return vectorised<[](u32 a, u32 b, u32 c) { return std::min(std::min(a, b), c); }>();
    case v_max3_u32: return vectorised<[](u32 a, u32 b, u32 c) { return std::max(std::max(a, b), c); }>();
    case v_minmax_i32: return vectorised<[](i32 a, i32 b, i32 c) { return std::max(std::min(a, b), c); }>();
    case v_minmax_u32: return vectorised<[](u32 a, u32 b, u32 c) { return std::max(std::min(a, b), c); }>();
    case v_maxmin_i32: return vectorised<[](i32 a, i32 b, i32 c) { return std::min(std::max(a, b), c); }>();
    case v_maxmin_u32: return vectorised<[](u32 a, u32 b, u32 c) { return std::min(std::max(a, b), c); }>();
    case v_med3_i32: return vectorised<median<i32>>();
    case v_med3_u32: return vectorised<median<u32>>();

    case v_sad_u32: return laneByLane<distances<32>>();
    case v_sad_u16: return laneByLane<distances<16>>();
    case v_sad_u8: return laneByLane<distances<8>>();
    case v_msad_u8: return laneByLane<distances<8, true>>();
    case v_sad_hi_u8:
      return laneByLane<[](u32 a, u32 b, u32 c) { return (distances<8>(a, b, 0) << 16) + c; }>();
    case v_qsad_pk_u16_u8: return laneByLane<slidingDistances<false>>();
    case v_mqsad_pk_u16_u8: return laneByLane<slidingDistances<true>>();
    case v_lerp_u8: return laneByLane<averageBytes>();
    case v_cvt_pk_u16_u32: return laneByLane<packSaturated<u16, u32>>();
    case v_cvt_pk_i16_i32: return laneByLane<packSaturated<i16, i32>>();

    case v_not_b32: return vectorised<[](u32 a) { return ~a; }>();
    case v_and_b32: return vectorised<[](u32 a, u32 b) { return a & b; }>();
    case v_or_b32: return vectorised<[](u32 a, u32 b) { return a | b; }>();
    case v_xor_b32: return vectorised<[](u32 a, u32 b) { return a ^ b; }>();
    case v_xnor_b32: return vectorised<[](u32 a, u32 b) { return ~(a ^ b); }>();
    case v_or3_b32: return vectorised<[](u32 a, u32 b, u32 c) { return a | b | c; }>();
    case v_xor3_b32: return vectorised<[](u32 a, u32 b, u32 c) { return a ^ b ^ c; }>();
    case v_and_or_b32: return vectorised<[](u32 a, u32 b, u32 c) { return (a & b) | c; }>();
    case v_lshl_or_b32: return vectorised<[](u32 a, u32 b, u32 c) { return shiftLeft(a, b) | c; }>();
    case v_bfi_b32: return vectorised<[](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }>();
    case v_bfm_b32: return vectorised<fieldMask<u32>>();
    case v_bfe_u32: return vectorised<[](u32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case v_bfe_i32: return vectorised<[](i32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case v_bfrev_b32: return vectorised<reverseBits<u32>>();
    case v_ffbl_b32: return vectorised<lowestOne<u32>>();
    case v_ffbh_u32: return vectorised<leadingZeros<u32>>();
    case v_ffbh_i32: return vectorised<leadingSigns<u32>>();
    case v_bcnt_u32_b32: return vectorised<[](u32 a, u32 b) { return std::popcount(a) + b; }>();
    case v_perm_b32: return vectorised<permuteBytes>();
    case v_alignbit_b32: return vectorised<alignBits>();
    case v_alignbyte_b32: return vectorised<[](u32 a, u32 b, u32 c) { return alignBits(a, b, 8 * c); }>();
    case v_lshl_b32: return vectorised<shiftLeft<u32>>();
    case v_lshr_b32: return vectorised<shiftRight<u32>>();
    case v_ashr_i32: return vectorised<shiftRight<i32>>();
    case v_lshl_b64: return vectorised<shiftLeft<u64>>();
    case v_lshr_b64: return vectorised<shiftRight<u64>>();
    case v_ashr_i64: return vectorised<shiftRight<i64>>();
    case v_lshlrev_b32: return vectorised<[](u32 a, u32 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b32: return vectorised<[](u32 a, u32 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i32: return vectorised<[](u32 a, i32 b) { return shiftRight(b, a); }>();
    case v_lshlrev_b64: return vectorised<[](u32 a, u64 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b64: return vectorised<[](u32 a, u64 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i64: return vectorised<[](u32 a, i64 b) { return shiftRight(b, a); }>();

    case v_mov_b16:
    case v_cvt_u32_u16: return vectorised<[](u16 a) { return a; }>();
    case v_cvt_i32_i16: return vectorised<[](i16 a) -> i32 { return a; }>();
    case v_not_b16: return vectorised<[](u32 a) -> u16 { return ~a; }>();
    case v_and_b16: return vectorised<[](u32 a, u32 b) -> u16 { return a & b; }>();
    case v_or_b16: return vectorised<[](u32 a, u32 b) -> u16 { return a | b; }>();
    case v_xor_b16: return vectorised<[](u32 a, u32 b) -> u16 { return a ^ b; }>();
    case v_cndmask_b16:
      return vectorised<[](u32 a, u32 b, u32 mask) -> u16 { return a ^ ((a ^ b) & mask); }>();
    case v_sat_pk_u8_i16:
      return laneByLane<[](u32 a) -> u16 {
        return clampedTo<u8>(static_cast<i16>(a)) | clampedTo<u8>(static_cast<i16>(a >> 16)) << 8;
      }>();
    case v_add_i16:
    case v_add_u16: return vectorised<[](u32 a, u32 b) -> u16 { return a + b; }>();
    case v_sub_i16:
    case v_sub_u16: return vectorised<[](u32 a, u32 b) -> u16 { return a - b; }>();
    case v_subrev_u16: return vectorised<[](u32 a, u32 b) -> u16 { return b - a; }>();
    case v_mul_lo_u16: return vectorised<[](u32 a, u32 b) -> u16 { return a * b; }>();
    case v_mad_legacy_u16:
    case v_mad_legacy_i16:
    case v_mad_u16:
    case v_mad_i16: return vectorised<[](u32 a, u32 b, u32 c) -> u16 { return a * b + c; }>();
    case v_lshlrev_b16: return vectorised<[](u32 a, u16 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b16: return vectorised<[](u32 a, u16 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i16: return vectorised<[](u32 a, i16 b) { return shiftRight(b, a); }>();
    case v_min3_i16: return laneByLane<[](i16 a, i16 b, i16 c) { return std::min({a, b, c}); }>();
    case v_min3_u16: return laneByLane<[](u16 a, u16 b, u16 c) { return std::min({a, b, c}); }>();
    case v_max3_i16: return laneByLane<[](i16 a, i16 b, i16 c) { return std::max({a, b, c}); }>();
    case v_max3_u16: return laneByLane<[](u16 a, u16 b, u16 c) { return std::max({a, b, c}); }>();
    case v_med3_i16: return laneByLane<median<i16>>();
    case v_med3_u16: return laneByLane<median<u16>>();
    case v_min_i16: return laneByLane<[](i16 a, i16 b) { return std::min(a, b); }>();
    case v_max_i16: return laneByLane<[](i16 a, i16 b) { return std::max(a, b); }>();
    case v_min_u16: return laneByLane<[](u16 a, u16 b) { return std::min(a, b); }>();
    case v_max_u16: return laneByLane<[](u16 a, u16 b) { return std::max(a, b); }>();
  }
  return nullptr;
}

}  // namespace lockstep::sim::wave::gcn
