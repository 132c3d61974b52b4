#pragma once

#include <array>
#include <bit>

#include "jit/ir/kernel_abi.h"
#include "jit/support/bits.h"

namespace lockstep::sim::wave {

inline constexpr unsigned kLanes = ir::kWaveLanes;

/// One bit for each lane.
using Mask = u64;
inline constexpr Mask kAllLanes = ~Mask{0};

/// A narrow wave uses the low half of each row and mask. What the other half of a row holds means nothing.
inline constexpr unsigned kNarrowLanes = kLanes / 2;

/// What registers hold at the start, so that code which relies on zeros goes wrong here as in hardware.
inline constexpr u32 kJunk = 0xbadc0de5;

/// One 32-bit register of a wave. A wider value lies in consecutive rows, low word first.
struct alignas(64) Row : std::array<u32, kLanes> {};

inline constexpr Row kLaneNumbers = [] {
  Row row{};
  for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = lane;
  return row;
}();

/// Calls `visit(lane)` for the lanes of `mask`, lowest first.
template <class Visit>
void forEachLane(Mask mask, Visit visit) {
  if (mask == kAllLanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane) visit(lane);
  } else {
    for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
  }
}

enum class HostVectors : u8 { Sse2, Avx2, Avx512 };
HostVectors hostVectors();

#define LOCKSTEP_AVX2 gnu::target("avx2,fma,f16c,bmi2")
#define LOCKSTEP_AVX512 gnu::target("avx512f,avx512vl,avx512dq,avx512bw,avx512cd,fma,f16c,bmi2")

/// `Vectorised<f>::best()` is `f`, with all that it calls, compiled for the host's widest vectors.
template <auto kFunction>
struct Vectorised;

template <class R, class... Args, R (*kFunction)(Args...)>
struct Vectorised<kFunction> {
  [[LOCKSTEP_AVX2, gnu::flatten]] static R avx2(Args... args) { return kFunction(args...); }
  [[LOCKSTEP_AVX512, gnu::flatten]] static R avx512(Args... args) { return kFunction(args...); }
  static auto best() {
    return hostVectors() == HostVectors::Avx512 ? &avx512
           : hostVectors() == HostVectors::Avx2 ? &avx2
                                                : kFunction;
  }
};

template <auto kFunction>
inline const auto kVectorised = Vectorised<kFunction>::best();

/// What goes between rows, masks and scalars, in the host's widest vectors.
struct RowOperations {
  void (*fill)(Row& to, u32 value);
  /// Writes the lanes of `mask` and keeps the others.
  void (*blend)(Row& to, const Row& from, Mask mask);
  /// All ones in the lanes of `mask`, and zero in the others.
  void (*expand)(Row& to, Mask mask);
  /// The lanes that hold `value`.
  Mask (*lanesWith)(const Row& row, u32 value);
};
extern const RowOperations kRows;
extern const RowOperations kNarrowRows;

}  // namespace lockstep::sim::wave
