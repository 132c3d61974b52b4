#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "jit/support/strings.h"
#include "sim/wave/gcn/arithmetic.h"
#include "sim/wave/gcn/state.h"

namespace lockstep::sim::wave::gcn {
namespace {

// Kernels run with single-precision denormals flushed, which is the only mode so far.
u32 flushed(u32 bits) { return (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits; }
float flushed(float value) { return std::bit_cast<float>(flushed(std::bit_cast<u32>(value))); }

/// A source as each lane sees it.
template <class T>
class Source {
 public:
  Source(State& state, Operand operand) {
    if (isa::isVgpr(operand)) {
      rows_ = &state.vgpr(operand);
      return;
    }
    const u64 value = sizeof(T) == 8 ? state.wide(operand) : state.scalars[operand];
    for (unsigned i = 0; i < copy_.size(); ++i)
      copy_[i] = mapLanes([&](unsigned) { return value >> 32 * i; });
    rows_ = copy_.data();
  }

  T operator[](unsigned lane) const {
    if constexpr (sizeof(T) == 8) return rows_[0][lane] | u64{rows_[1][lane]} << 32;
    if constexpr (std::is_same_v<T, float>) return flushed(std::bit_cast<float>(rows_[0][lane]));
    return static_cast<T>(rows_[0][lane]);
  }

 private:
  std::array<Row, sizeof(T) == 8 ? 2 : 1> copy_;
  const Row* rows_;
};

template <class Compute>
void writeResult(State& state, Operand result, Compute compute) {
  using R = decltype(compute(0));
  const Row low = mapLanes([&](unsigned lane) -> u32 {
    if constexpr (std::is_same_v<R, float>) {
      return std::bit_cast<u32>(flushed(compute(lane)));
    } else {
      return static_cast<std::make_unsigned_t<R>>(compute(lane));
    }
  });
  if constexpr (sizeof(R) == 8) {
    const Row high = mapLanes([&](unsigned lane) -> u32 { return compute(lane) >> 32; });
    writeLanes(state.vgpr(result + 1), high, state.exec());
  }
  writeLanes(state.vgpr(result), low, state.exec());
}

// An operation's parameter types say how it reads its sources, and its result type what it writes.
template <auto kOperation, class = decltype(+kOperation)>
struct Lanewise;

template <auto kOperation, class R, class... T>
struct Lanewise<kOperation, R (*)(T...)> {
  static void run(State& state, const Instruction& inst) {
    over(state, inst, std::index_sequence_for<T...>());
  }

  template <std::size_t... kIndex>
  static void over(State& state, const Instruction& inst, std::index_sequence<kIndex...> /*indices*/) {
    // Only v_mac has a source beyond its row's, and that is its result.
    const auto operand = [&](std::size_t i) {
      return inst.sources[i] == isa::kAbsent ? inst.result : inst.sources[i];
    };
    [&](const Source<T>&... sources) {
      writeResult(state, inst.result, [&](unsigned lane) { return kOperation(sources[lane]...); });
    }(Source<T>(state, operand(kIndex))...);
  }
};

template <auto kOperation>
Handler each() {
  return Vectorised<&Lanewise<kOperation>::run>::best();
}

template <class T, class Compare>
void compare(State& state, const Instruction& inst) {
  const Source<T> a(state, inst.sources[0]);
  const Source<T> b(state, inst.sources[1]);
  const Mask holds = maskWhere([&](unsigned lane) { return Compare()(a[lane], b[lane]); });
  state.setPair(inst.maskResult, holds & state.exec());
}

template <class T, class Compare>
Handler compareWords() {
  return Vectorised<compare<T, Compare>>::best();
}

void select(State& state, const Instruction& inst) {
  const Source<u32> a(state, inst.sources[0]);
  const Source<u32> b(state, inst.sources[1]);
  const Row second = expandMask(state.wide(inst.sources[2]));
  writeResult(state, inst.result,
              [&](unsigned lane) { return a[lane] ^ ((a[lane] ^ b[lane]) & second[lane]); });
}

/// `kSign` times the second operand and the carry are added to the first, which is source `kFirst`.
template <int kSign, unsigned kFirst>
void add(State& state, const Instruction& inst) {
  const Source<u32> a(state, inst.sources[kFirst]);
  const Source<u32> b(state, inst.sources[1 - kFirst]);
  const Mask carryIn = inst.sources[2] == isa::kAbsent ? 0 : state.wide(inst.sources[2]);
  Row sum = mapLanes([&](unsigned lane) { return a[lane] + kSign * b[lane]; });
  Mask carry = maskWhere([&](unsigned lane) { return kSign > 0 ? sum[lane] < a[lane] : a[lane] < b[lane]; });
  if (carryIn != 0) {
    carry |= carryIn & maskWhere([&](unsigned lane) { return sum[lane] == (kSign > 0 ? ~u32{0} : 0); });
    const Row minusOne = expandMask(carryIn);
    sum = mapLanes([&](unsigned lane) { return sum[lane] - kSign * minusOne[lane]; });
  }
  if (inst.clamp) forEachLane(carry, [&](unsigned lane) { sum[lane] = kSign > 0 ? ~u32{0} : 0; });
  writeLanes(state.vgpr(inst.result), sum, state.exec());
  state.setPair(inst.maskResult, carry & state.exec());
}

/// The mask is bit 64 of the exact result.
template <class T>
void multiplyAdd(State& state, const Instruction& inst) {
  using Wide = std::conditional_t<std::is_signed_v<T>, i64, u64>;
  const Source<T> a(state, inst.sources[0]);
  const Source<T> b(state, inst.sources[1]);
  const Source<u64> c(state, inst.sources[2]);
  const auto product = [&](unsigned lane) -> u64 { return Wide{a[lane]} * b[lane]; };
  const Mask top = maskWhere([&](unsigned lane) {
    const bool signs = std::is_signed_v<T> && (product(lane) ^ c[lane]) >> 63 != 0;
    return (product(lane) + c[lane] < c[lane]) != signs;
  });
  writeResult(state, inst.result, [&](unsigned lane) { return product(lane) + c[lane]; });
  state.setPair(inst.maskResult, top & state.exec());
}

template <unsigned kFirstLane>
void countLowerLanes(State& state, const Instruction& inst) {
  const Source<u32> mask(state, inst.sources[0]);
  const Source<u32> base(state, inst.sources[1]);
  writeResult(state, inst.result, [&](unsigned lane) -> u32 {
    return std::popcount(mask[lane] & lowMask(lane) >> kFirstLane) + base[lane];
  });
}

template <bool kIndexesResult>
void moveRelative(State& state, const Instruction& inst) {
  const Operand first = kIndexesResult ? inst.result : inst.sources[0];
  const u64 moved = u64{state.scalars[isa::kM0]} + first;
  if (!isa::isVgpr(first) || moved - isa::kV0 >= state.vgprCount) trap("out-of-bounds relative register");
  const Source<u32> value(state, kIndexesResult ? inst.sources[0] : moved);
  writeResult(state, kIndexesResult ? moved : inst.result, [&](unsigned lane) { return value[lane]; });
}

void readFirstLane(State& state, const Instruction& inst) {
  state.scalars[inst.result] = state.vgpr(inst.sources[0])[std::countr_zero(state.exec()) % kLanes];
}

void readLane(State& state, const Instruction& inst) {
  state.scalars[inst.result] = state.vgpr(inst.sources[0])[state.scalars[inst.sources[1]] % kLanes];
}

void writeLane(State& state, const Instruction& inst) {
  state.vgpr(inst.result)[state.scalars[inst.sources[1]] % kLanes] = state.scalars[inst.sources[0]];
}

template <class T>
T low24(T value) {
  return extractField(value, 0, 24);
}

template <class T>
u32 highProduct(T a, T b) {
  return std::conditional_t<std::is_signed_v<T>, i64, u64>{a} * b >> 32;
}

template <class T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

template <class T>
T saturated(float value) {
  using Limits = std::numeric_limits<T>;
  return std::isnan(value) ? 0 : static_cast<T>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

u32 alignBits(u32 high, u32 low, u32 count) { return shiftRight(low, count) | shiftLeft(high << 1, ~count); }

u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 255;
    const bool filled =
        selector > 12 || (selector >= 8 && selector < 12 && (bytes >> (16 * (selector - 8) + 15) & 1) != 0);
    result |= (selector < 8 ? bytes >> 8 * selector & 255 : filled ? 255 : 0) << shift;
  }
  return result;
}

float multiplyThenAdd(float a, float b, float c) { return flushed(a * b) + c; }

template <unsigned kByte>
float byteToFloat(u32 a) {
  return static_cast<float>(a >> 8 * kByte & 255);
}

Handler clampedHandler(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case v_add_i32: return add<1, 0>;
    case v_sub_i32: return add<-1, 0>;
    case v_subrev_i32: return add<-1, 1>;
    case v_add_u16: return each<[](u16 a, u16 b) -> u16 { return std::min(a + b, 0xffff); }>();
    case v_sub_u16: return each<[](u16 a, u16 b) -> u16 { return std::max(a - b, 0); }>();
    default: return nullptr;
  }
}

}  // namespace

// clang-format off
#define COMPARE(name, Compare) \
  case v_cmp_##name##_i16: return compare<i16, Compare>; \
  case v_cmp_##name##_u16: return compare<u16, Compare>; \
  case v_cmp_##name##_i32: return compareWords<i32, Compare>(); \
  case v_cmp_##name##_u32: return compareWords<u32, Compare>(); \
  case v_cmp_##name##_i64: return compare<i64, Compare>; \
  case v_cmp_##name##_u64: return compare<u64, Compare>
// clang-format on

Handler vectorHandler(const Instruction& inst) {
  using enum Opcode;
  if (inst.clamp) return clampedHandler(inst.opcode);
  switch (inst.opcode) {
    COMPARE(lt, std::less<>);
    COMPARE(eq, std::equal_to<>);
    COMPARE(le, std::less_equal<>);
    COMPARE(gt, std::greater<>);
    COMPARE(ne, std::not_equal_to<>);
    COMPARE(ge, std::greater_equal<>);
    case v_nop: return [](State&, const Instruction&) {};
    case v_mov_b32: return each<[](u32 a) { return a; }>();
    case v_cndmask_b32: return Vectorised<select>::best();
    case v_movreld_b32: return moveRelative<true>;
    case v_movrels_b32: return moveRelative<false>;
    case v_readfirstlane_b32: return readFirstLane;
    case v_readlane_b32: return readLane;
    case v_writelane_b32: return isa::isVgpr(inst.sources[0]) ? nullptr : writeLane;
    case v_mbcnt_lo_u32_b32: return countLowerLanes<0>;
    case v_mbcnt_hi_u32_b32: return countLowerLanes<32>;

    case v_add_i32:
    case v_addc_u32: return Vectorised<add<1, 0>>::best();
    case v_sub_i32:
    case v_subb_u32: return Vectorised<add<-1, 0>>::best();
    case v_subrev_i32:
    case v_subbrev_u32: return Vectorised<add<-1, 1>>::best();
    case v_mul_lo_u32:
    case v_mul_lo_i32: return each<[](u32 a, u32 b) { return a * b; }>();
    case v_mul_hi_u32: return each<highProduct<u32>>();
    case v_mul_hi_i32: return each<highProduct<i32>>();
    case v_mul_u32_u24: return each<[](u32 a, u32 b) { return low24(a) * low24(b); }>();
    case v_mul_i32_i24: return each<[](i32 a, i32 b) -> u32 { return i64{low24(a)} * low24(b); }>();
    case v_mul_hi_u32_u24: return each<[](u32 a, u32 b) { return highProduct(low24(a), low24(b)); }>();
    case v_mul_hi_i32_i24: return each<[](i32 a, i32 b) { return highProduct(low24(a), low24(b)); }>();
    case v_mad_u32_u24: return each<[](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; }>();
    case v_mad_i32_i24:
      return each<[](i32 a, i32 b, u32 c) -> u32 { return i64{low24(a)} * low24(b) + c; }>();
    case v_mad_u64_u32: return Vectorised<multiplyAdd<u32>>::best();
    case v_mad_i64_i32: return Vectorised<multiplyAdd<i32>>::best();
    case v_sad_u32: return each<[](u32 a, u32 b, u32 c) { return std::max(a, b) - std::min(a, b) + c; }>();
    case v_min_i32: return each<[](i32 a, i32 b) { return std::min(a, b); }>();
    case v_max_i32: return each<[](i32 a, i32 b) { return std::max(a, b); }>();
    case v_min_u32: return each<[](u32 a, u32 b) { return std::min(a, b); }>();
    case v_max_u32: return each<[](u32 a, u32 b) { return std::max(a, b); }>();
    case v_min3_i32: return each<[](i32 a, i32 b, i32 c) { return std::min(std::min(a, b), c); }>();
    case v_max3_i32: return each<[](i32 a, i32 b, i32 c) { return std::max(std::max(a, b), c); }>();
    case v_min3_u32: return each<[](u32 a, u32 b, u32 c) { return std::min(std::min(a, b), c); }>();
    case v_max3_u32: return each<[](u32 a, u32 b, u32 c) { return std::max(std::max(a, b), c); }>();
    case v_med3_i32: return each<median<i32>>();
    case v_med3_u32: return each<median<u32>>();

    case v_not_b32: return each<[](u32 a) { return ~a; }>();
    case v_and_b32: return each<[](u32 a, u32 b) { return a & b; }>();
    case v_or_b32: return each<[](u32 a, u32 b) { return a | b; }>();
    case v_xor_b32: return each<[](u32 a, u32 b) { return a ^ b; }>();
    case v_bfi_b32: return each<[](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }>();
    case v_bfm_b32: return each<fieldMask<u32>>();
    case v_bfe_u32: return each<[](u32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case v_bfe_i32: return each<[](i32 a, u32 b, u32 c) { return extractField(a, b, c % 32); }>();
    case v_bfrev_b32: return each<reverseBits<u32>>();
    case v_ffbl_b32: return each<lowestOne<u32>>();
    case v_ffbh_u32: return each<leadingZeros<u32>>();
    case v_ffbh_i32: return each<leadingSigns<u32>>();
    case v_bcnt_u32_b32: return each<[](u32 a, u32 b) { return std::popcount(a) + b; }>();
    case v_perm_b32: return each<permuteBytes>();
    case v_alignbit_b32: return each<alignBits>();
    case v_alignbyte_b32: return each<[](u32 a, u32 b, u32 c) { return alignBits(a, b, 8 * c); }>();
    case v_lshl_b32: return each<shiftLeft<u32>>();
    case v_lshr_b32: return each<shiftRight<u32>>();
    case v_ashr_i32: return each<shiftRight<i32>>();
    case v_lshl_b64: return each<shiftLeft<u64>>();
    case v_lshr_b64: return each<shiftRight<u64>>();
    case v_ashr_i64: return each<shiftRight<i64>>();
    case v_lshlrev_b32: return each<[](u32 a, u32 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b32: return each<[](u32 a, u32 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i32: return each<[](u32 a, i32 b) { return shiftRight(b, a); }>();
    case v_lshlrev_b64: return each<[](u32 a, u64 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b64: return each<[](u32 a, u64 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i64: return each<[](u32 a, i64 b) { return shiftRight(b, a); }>();

    case v_add_u16: return each<[](u32 a, u32 b) -> u16 { return a + b; }>();
    case v_sub_u16: return each<[](u32 a, u32 b) -> u16 { return a - b; }>();
    case v_subrev_u16: return each<[](u32 a, u32 b) -> u16 { return b - a; }>();
    case v_mul_lo_u16: return each<[](u32 a, u32 b) -> u16 { return a * b; }>();
    case v_mad_u16:
    case v_mad_i16: return each<[](u32 a, u32 b, u32 c) -> u16 { return a * b + c; }>();
    case v_lshlrev_b16: return each<[](u32 a, u16 b) { return shiftLeft(b, a); }>();
    case v_lshrrev_b16: return each<[](u32 a, u16 b) { return shiftRight(b, a); }>();
    case v_ashrrev_i16: return each<[](u32 a, i16 b) { return shiftRight(b, a); }>();
    case v_min_i16: return each<[](i16 a, i16 b) { return std::min(a, b); }>();
    case v_max_i16: return each<[](i16 a, i16 b) { return std::max(a, b); }>();
    case v_min_u16: return each<[](u16 a, u16 b) { return std::min(a, b); }>();
    case v_max_u16: return each<[](u16 a, u16 b) { return std::max(a, b); }>();

    case v_cvt_f32_i32: return each<[](i32 a) { return static_cast<float>(a); }>();
    case v_cvt_f32_u32: return each<[](u32 a) { return static_cast<float>(a); }>();
    case v_cvt_i32_f32: return each<saturated<i32>>();
    case v_cvt_u32_f32: return each<saturated<u32>>();
    case v_cvt_f32_ubyte0: return each<byteToFloat<0>>();
    case v_cvt_f32_ubyte1: return each<byteToFloat<1>>();
    case v_cvt_f32_ubyte2: return each<byteToFloat<2>>();
    case v_cvt_f32_ubyte3: return each<byteToFloat<3>>();
    case v_trunc_f32: return each<[](float a) { return std::trunc(a); }>();
    case v_rcp_f32:
    case v_rcp_iflag_f32: return each<[](float a) { return 1 / a; }>();
    case v_mul_f32: return each<[](float a, float b) { return a * b; }>();
    case v_mac_f32:
    case v_madmk_f32:
    case v_madak_f32:
    case v_mad_f32: return each<multiplyThenAdd>();
    case v_fma_f32: return each<[](float a, float b, float c) { return std::fma(a, b, c); }>();
    case v_cmp_ge_f32: return compare<float, std::greater_equal<>>;
    default: return nullptr;
  }
}

}  // namespace lockstep::sim::wave::gcn
