#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// A guest address space, global or local: separate allocations, with nothing in the gaps between them.
class Memory {
 public:
  /// Compilers widen loads, so a read may run on to the next multiple of this after an allocation.
  static constexpr u64 kReadGranule = 16;

  struct Allocation {
    u64 base = 0;
    u64 size = 0;
    bool writable = true;
    std::vector<u8> bytes;  ///< All that can be read.
  };

  /// Allocations lie in [`start`, `end`), at least `gap` apart. `name` is for messages.
  Memory(std::string_view name, u64 start, u64 end, u64 gap)
      : name_(name), start_(start), end_(end), gap_(gap) {}

  /// Zeroed bytes, or nothing if the space is full.
  std::optional<u64> allocate(u64 size, u64 alignment, bool writable = true);
  std::size_t allocationCount() const { return allocations_.size(); }
  /// Frees all but the first `count` allocations.
  void keepFirst(std::size_t count) { allocations_.resize(count); }

  /// The allocation that holds the whole access. Traps if there is none.
  Allocation& find(u64 address, u64 size, bool write);
  /// For the host, which may also fill what the guest can only read.
  std::span<u8> bytes(u64 address, u64 size);

 private:
  std::string_view name_;
  u64 start_;
  u64 end_;
  u64 gap_;
  std::vector<Allocation> allocations_;  // By address.
};

/// A wave's checked way into a memory. It remembers the last allocation, so it must not outlive any.
class MemoryPort {
 public:
  MemoryPort() = default;
  explicit MemoryPort(Memory& memory) : memory_(&memory) {}

  const u8* read(u64 address, u64 size) { return reach(reads_, address, size, false); }
  u8* write(u64 address, u64 size) { return reach(writes_, address, size, true); }

 private:
  struct Window {
    u64 base = 0;
    u64 size = 0;
    u8* bytes = nullptr;
  };

  u8* reach(Window& window, u64 address, u64 size, bool write) {
    const u64 offset = address - window.base;
    if (offset >= window.size || size > window.size - offset) window = open(address, size, write);
    return window.bytes + (address - window.base);
  }
  Window open(u64 address, u64 size, bool write);

  Memory* memory_ = nullptr;
  Window reads_;
  Window writes_;
};

}  // namespace lockstep::sim::wave
