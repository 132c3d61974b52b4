#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

enum class Use : u8 { Read, Write, Atomic };

/// A guest address space, global or local: named allocations, with nothing in the gaps between them.
/// No allocation crosses a multiple of 4 GiB, so a wave can check its addresses in 32-bit lanes.
class Memory {
 public:
  /// Compilers widen loads, so a read may run on to the next multiple of this after an allocation.
  static constexpr u64 kReadGranule = 16;
  static constexpr u64 kMaxAllocation = u64{1} << 31;

  struct Allocation {
    /// An atomic on less than a word is done on the whole word.
    u64 reach(Use use) const {
      return use == Use::Read ? bytes.size() : !writable ? 0 : use == Use::Write ? size : alignUp(size, 4);
    }
    bool holds(u64 address, u64 count, Use use) const {
      return address - base <= reach(use) && count <= reach(use) - (address - base);
    }

    std::string name;
    u64 base = 0;
    u64 size = 0;
    bool writable = true;
    std::vector<u8> bytes;  ///< All that can be read.
  };

  /// Allocations lie in [`start`, `end`), at least `gap` apart. `name` is for messages.
  Memory(std::string_view name, u64 start, u64 end, u64 gap)
      : name_(name), start_(start), end_(end), gap_(gap) {}

  /// Zeroed bytes, or nothing if the space is full.
  std::optional<u64> allocate(std::string name, u64 size, u64 alignment, bool writable = true);
  /// Takes the bytes over, unless the space is full.
  std::optional<u64> adopt(std::string name, std::vector<u8>& bytes, u64 alignment, bool writable = true);
  /// Puts bytes at `base`, which lies above all allocations. False if they do not fit.
  bool place(std::string name, u64 base, std::vector<u8>& bytes, bool writable);
  /// Where `size` more bytes would go.
  std::optional<u64> nextFree(u64 size, u64 alignment) const;

  /// By address.
  std::span<Allocation> allocations() { return allocations_; }
  /// Frees all but the first `count` allocations.
  void keepFirst(std::size_t count) { allocations_.resize(count); }

  /// The allocation that holds the whole access. Traps if there is none.
  Allocation& find(u64 address, u64 size, Use use, u32 lane = kNone);
  /// The last allocation that starts at or below the address, or null.
  Allocation* below(u64 address);
  /// The one that a stray access most likely meant, or null if none is near.
  const Allocation* nearest(u64 address) const;
  /// For the host, which may also fill what the guest can only read.
  std::span<u8> bytes(u64 address, u64 size);

 private:
  [[noreturn]] void refuse(u64 address, u64 size, bool write, u32 lane) const;

  std::string_view name_;
  u64 start_;
  u64 end_;
  u64 gap_;
  std::vector<Allocation> allocations_;
};

}  // namespace lockstep::sim::wave
