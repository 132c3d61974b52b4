#pragma once

#include <array>
#include <bit>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

inline constexpr unsigned kLanes = 64;

/// One bit for each lane.
using Mask = u64;
inline constexpr Mask kAllLanes = ~Mask{0};

/// What registers hold at the start, so that code which relies on zeros goes wrong here as in hardware.
inline constexpr u32 kJunk = 0xbadc0de5;

/// One 32-bit register of a wave.
struct alignas(64) Row : std::array<u32, kLanes> {};

inline constexpr std::array<u32, 32> kLaneBits = [] {
  std::array<u32, 32> bits{};
  for (unsigned lane = 0; lane < 32; ++lane) bits[lane] = u32{1} << lane;
  return bits;
}();

/// Calls `visit(lane)` for the lanes of `mask`, lowest first.
template <class Visit>
void forEachLane(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

// The loops below have constant counts, no branches and only 32-bit elements, so that compilers vectorise
// them. Operations must be safe on any bits: inactive lanes are computed too.

/// `compute(lane)` for every lane.
template <class Compute>
Row mapLanes(Compute compute) {
  Row row;
  for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = compute(lane);
  return row;
}

/// All ones in the lanes of `mask`, and zero in the others.
inline Row expandMask(Mask mask) {
  Row row;
  const auto low = static_cast<u32>(mask);
  const auto high = static_cast<u32>(mask >> 32);
  for (unsigned lane = 0; lane < 32; ++lane) {
    row[lane] = (low & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
    row[lane + 32] = (high & kLaneBits[lane]) != 0 ? ~u32{0} : 0;
  }
  return row;
}

/// The lanes where `holds(lane)`.
template <class Predicate>
Mask maskWhere(Predicate holds) {
  u32 low = 0;
  u32 high = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    low |= kLaneBits[lane] & -static_cast<u32>(holds(lane));
    high |= kLaneBits[lane] & -static_cast<u32>(holds(lane + 32));
  }
  return low | Mask{high} << 32;
}

/// Writes the lanes of `mask` and keeps the others.
inline void writeLanes(Row& __restrict to, const Row& __restrict from, Mask mask) {
  if (mask == kAllLanes) {
    for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = from[lane];
    return;
  }
  const Row active = expandMask(mask);
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] ^= (to[lane] ^ from[lane]) & active[lane];
}

/// `Vectorised<f>::best()` is `f`, with all that it calls, compiled for the host's widest vectors.
template <auto kFunction>
struct Vectorised;

template <class... Args, void (*kFunction)(Args...)>
struct Vectorised<kFunction> {
  [[gnu::target("avx2"), gnu::flatten]] static void avx2(Args... args) { kFunction(args...); }
  [[gnu::target("avx512f,avx512vl,avx512dq,avx512bw"), gnu::flatten]] static void avx512(Args... args) {
    kFunction(args...);
  }
  static auto best() {
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) return &avx512;
    return __builtin_cpu_supports("avx2") ? &avx2 : kFunction;
  }
};

}  // namespace lockstep::sim::wave
