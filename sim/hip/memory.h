#pragma once

#include "sim/hip/api.h"

namespace lockstep::sim::hip {

/// Among the flags of registered memory: it is a `__managed__` variable.
inline constexpr u32 kManagedVariable = 1U << 31;

/// Null for no bytes. Fails if there is no room.
void* allocate(u64 size, host::Placement placement, u32 flags = 0);
/// If `stream` is given, the free is one of its commands.
void freeMemory(void* pointer, host::Stream* stream);

/// What a graph's node allocates. It has the same address in every launch, so it is held for as long as a
/// graph names it, or the program has yet to free it.
struct GraphMemory : std::enable_shared_from_this<GraphMemory> {
  static std::shared_ptr<GraphMemory> make(u64 size);
  /// Null unless such memory starts there.
  static std::shared_ptr<GraphMemory> at(const void* pointer);
  ~GraphMemory();

  void setLive(bool isLive) { self = isLive ? shared_from_this() : nullptr; }

  void* start = nullptr;
  u64 size = 0;
  std::shared_ptr<GraphMemory> self;  ///< While it is live.
};

/// Takes the memory off its pool's account, if it has one.
void returnToPool(const void* pointer);
/// The device has been reset.
void emptyPools();

}  // namespace lockstep::sim::hip
