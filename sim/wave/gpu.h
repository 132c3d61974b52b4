#pragma once

#include "sim/wave/range_allocator.h"
#include "sim/wave/wave.h"

namespace lockstep::sim::wave {

/// The unmapped bytes between any two allocations in global memory, so that a short overrun faults.
inline constexpr u64 kGlobalGap = 4096;

/// Where kernels find the host's services. Zero until one is set up.
struct ServiceAddresses {
  u64 hostcallBuffer = 0;
  u64 printfBuffer = 0;
  u64 heap = 0;
  u64 gridSync = 0;
};

/// The hardware that all loaded code shares. From the bottom, global memory holds the images, then what the
/// running launch needs, and at the top a heap that grows downwards.
struct Gpu {
  explicit Gpu(const targets::TargetSpec& target);

  const targets::TargetSpec& target;
  const std::unique_ptr<const Family> family;
  Memory global;
  Memory local;
  RangeAllocator images;  ///< Offsets from the start of global memory.
  ServiceAddresses services;
};

/// Throws the Failure for a full memory.
[[noreturn]] void noRoomFor(u64 bytes);

}  // namespace lockstep::sim::wave
