#include "sim/wave/lanes.h"

#include <immintrin.h>

namespace lockstep::sim::wave {
namespace {

constexpr Row kLaneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = u32{1} << lane % 32;
  return bits;
}();

void fill(Row& to, u32 value) {
  for (u32& lane : to) lane = value;
}

void expand(Row& to, Mask mask) {
  const auto low = static_cast<u32>(mask);
  const auto high = static_cast<u32>(mask >> 32);
  for (unsigned lane = 0; lane < 32; ++lane) {
    to[lane] = (low & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
    to[lane + 32] = (high & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
  }
}

void blend(Row& to, const Row& from, Mask mask) {
  Row chosen;
  expand(chosen, mask);
  for (unsigned lane = 0; lane < kLanes; ++lane) chosen[lane] &= to[lane] ^ from[lane];
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] ^= chosen[lane];
}

Mask lanesWith(const Row& row, u32 value) {
  u32 low = 0;
  u32 high = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    low |= kLaneBits[lane] & -static_cast<u32>(row[lane] == value);
    high |= kLaneBits[lane] & -static_cast<u32>(row[lane + 32] == value);
  }
  return low | Mask{high} << 32;
}

// Compilers do not find the mask registers by themselves.

[[LOCKSTEP_AVX512]] void blend512(Row& to, const Row& from, Mask mask) {
  for (unsigned lane = 0; lane < kLanes; lane += 16)
    _mm512_store_si512(&to[lane],
                       _mm512_mask_load_epi32(_mm512_load_si512(&to[lane]), mask >> lane, &from[lane]));
}

[[LOCKSTEP_AVX512]] void expand512(Row& to, Mask mask) {
  for (unsigned lane = 0; lane < kLanes; lane += 16)
    _mm512_store_si512(&to[lane], _mm512_movm_epi32(mask >> lane));
}

[[LOCKSTEP_AVX512]] Mask lanesWith512(const Row& row, u32 value) {
  Mask mask = 0;
  for (unsigned lane = 0; lane < kLanes; lane += 16)
    mask |= Mask{_mm512_cmpeq_epi32_mask(_mm512_load_si512(&row[lane]),
                                         _mm512_set1_epi32(static_cast<i32>(value)))}
            << lane;
  return mask;
}

RowOperations bestOperations() {
  if (hostVectors() == HostVectors::Avx512)
    return {Vectorised<fill>::best(), blend512, expand512, lanesWith512};
  return {Vectorised<fill>::best(), Vectorised<blend>::best(), Vectorised<expand>::best(),
          Vectorised<lanesWith>::best()};
}

}  // namespace

HostVectors hostVectors() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return HostVectors::Avx512;
  return __builtin_cpu_supports("x86-64-v3") ? HostVectors::Avx2 : HostVectors::Sse2;
}

const RowOperations kRows = bestOperations();

}  // namespace lockstep::sim::wave
