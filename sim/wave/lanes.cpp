#include "sim/wave/lanes.h"

#include <immintrin.h>

namespace lockstep::sim::wave {
namespace {

constexpr Row kLaneBits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = u32{1} << lane % 32;
  return bits;
}();

template <unsigned kCount>
void fill(Row& to, u32 value) {
  for (unsigned lane = 0; lane < kCount; ++lane) to[lane] = value;
}

template <unsigned kCount>
void expand(Row& to, Mask mask) {
  for (unsigned first = 0; first < kCount; first += 32) {
    const auto bits = static_cast<u32>(mask >> first);
    for (unsigned lane = 0; lane < 32; ++lane) to[first + lane] = (bits & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
  }
}

template <unsigned kCount>
void blend(Row& to, const Row& from, Mask mask) {
  Row chosen;
  expand<kCount>(chosen, mask);
  for (unsigned lane = 0; lane < kCount; ++lane) chosen[lane] &= to[lane] ^ from[lane];
  for (unsigned lane = 0; lane < kCount; ++lane) to[lane] ^= chosen[lane];
}

template <unsigned kCount>
Mask lanesWith(const Row& row, u32 value) {
  Mask mask = 0;
  for (unsigned first = 0; first < kCount; first += 32) {
    u32 bits = 0;
    for (unsigned lane = 0; lane < 32; ++lane)
      bits |= kLaneBits[lane] & -static_cast<u32>(row[first + lane] == value);
    mask |= Mask{bits} << first;
  }
  return mask;
}

// Compilers do not find the mask registers by themselves.

template <unsigned kCount>
[[LOCKSTEP_AVX512]] void blend512(Row& to, const Row& from, Mask mask) {
  for (unsigned lane = 0; lane < kCount; lane += 16)
    _mm512_store_si512(&to[lane],
                       _mm512_mask_load_epi32(_mm512_load_si512(&to[lane]), mask >> lane, &from[lane]));
}

template <unsigned kCount>
[[LOCKSTEP_AVX512]] void expand512(Row& to, Mask mask) {
  for (unsigned lane = 0; lane < kCount; lane += 16)
    _mm512_store_si512(&to[lane], _mm512_movm_epi32(mask >> lane));
}

template <unsigned kCount>
[[LOCKSTEP_AVX512]] Mask lanesWith512(const Row& row, u32 value) {
  Mask mask = 0;
  for (unsigned lane = 0; lane < kCount; lane += 16)
    mask |= Mask{_mm512_cmpeq_epi32_mask(_mm512_load_si512(&row[lane]),
                                         _mm512_set1_epi32(static_cast<i32>(value)))}
            << lane;
  return mask;
}

template <unsigned kCount>
RowOperations bestOperations() {
  if (hostVectors() == HostVectors::Avx512)
    return {Vectorised<&fill<kCount>>::best(), blend512<kCount>, expand512<kCount>, lanesWith512<kCount>};
  return {Vectorised<&fill<kCount>>::best(), Vectorised<&blend<kCount>>::best(),
          Vectorised<&expand<kCount>>::best(), Vectorised<&lanesWith<kCount>>::best()};
}

}  // namespace

HostVectors hostVectors() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return HostVectors::Avx512;
  return __builtin_cpu_supports("x86-64-v3") ? HostVectors::Avx2 : HostVectors::Sse2;
}

const RowOperations kRows = bestOperations<kLanes>();
const RowOperations kNarrowRows = bestOperations<kNarrowLanes>();

}  // namespace lockstep::sim::wave
