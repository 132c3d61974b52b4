#pragma once

#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

enum class Use : u8 { Read, Write, Atomic };

/// The host's side of some addresses. An atomic on one of them is a request, which it answers at once.
class Peripheral {
 public:
  virtual ~Peripheral() = default;
  virtual bool answersAt(u64 offset) const = 0;
  /// Gives the atomic's result. `wave` only tells waves apart. Any thread may call it. Throws a Fault.
  virtual u64 answer(const void* wave, unsigned lane, u64 offset, u64 operand) = 0;
};

/// A guest address space, global or local: named allocations, with nothing in the gaps between them.
///
/// What a launch needs is stacked up from the start of the space, above the loaded code, and freed all at
/// once. A heap may take the addresses from `limit` upwards.
class Memory {
 public:
  /// Compilers widen loads, so a read may run on to the next multiple of this after an allocation.
  static constexpr u64 kReadGranule = 16;
  /// A wave checks the offsets into an allocation in 32-bit lanes.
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
    /// It outlives launches, so nothing is known of its elements' type unless a parameter points to it.
    bool isOfHeap = false;
    bool isFreed = false;    ///< It has no bytes, and only keeps its addresses from being used again.
    bool isService = false;  ///< It belongs to `printf` or `malloc`, and the checks leave it alone.
    Peripheral* peripheral = nullptr;
    std::span<u8> bytes;            ///< All that can be read.
    std::shared_ptr<void> storage;  ///< Owns the bytes, unless they are borrowed.
    std::vector<bool> unset;        ///< For each byte, whether nothing has written it. Empty if all are set.
    u32 object = kNone;             ///< The number that the checks last gave it.
  };

  /// The contents of all that a kernel can write.
  class Snapshot {
   public:
    explicit Snapshot(Memory& memory);
    /// The allocations must still exist.
    void restore() const;

   private:
    struct Saved {
      Allocation* allocation;
      std::vector<u8> bytes;
      std::vector<bool> unset;
    };

    std::vector<Saved> saved_;
  };

  /// Stacked allocations lie in [`start`, `limit`), at least `gap` apart. `name` is for messages.
  Memory(std::string_view name, u64 start, u64 limit, u64 gap)
      : name_(name), start_(start), limit_(limit), gap_(gap) {}
  /// Copies the bytes too.
  Memory(const Memory& other);
  Memory& operator=(const Memory&) = delete;

  /// Zeroed bytes at `base`, where the caller has found room. Pages that are never touched cost nothing.
  /// `slack` more bytes can be read.
  Allocation& place(std::string name, u64 base, u64 size, bool writable = true, u64 slack = 0);
  /// The same for the caller's bytes. They must be readable up to the next multiple of `kReadGranule`.
  Allocation& borrow(std::string name, u64 base, std::span<u8> bytes);
  /// Frees the allocation that starts there.
  void free(u64 base) { erase(allocations_.find(base)); }

  /// Stacks up zeroed bytes. Gives nothing if the space is full.
  std::optional<u64> allocate(std::string name, u64 size, u64 alignment, bool writable = true);
  /// Where `size` more bytes would be stacked.
  std::optional<u64> nextFree(u64 size, u64 alignment) const;
  /// The lowest address that is free for stacking.
  u64 top() const;
  /// Frees what was stacked since `top()` gave that address.
  void freeFrom(u64 top);
  u64 limit() const { return limit_; }
  void setLimit(u64 limit) { limit_ = limit; }

  /// Gives the allocation a record of its unset bytes, if it has none. All its bytes then start as `isUnset`.
  void trackUnset(Allocation& allocation, bool isUnset);
  /// Takes all bytes as set, since a launch whose writes nobody follows may have set any of them.
  void forgetUnset();

  /// By address.
  auto allocations() { return std::views::values(allocations_); }
  /// The allocation that holds the whole access. Traps if there is none.
  Allocation& find(u64 address, u64 size, Use use, u32 lane = kNone);
  /// The last allocation that starts at or below the address, or null.
  Allocation* below(u64 address);
  /// The one that a stray access most likely meant, or null if none is near.
  Allocation* nearest(u64 address);
  /// For the host, which may also fill what the guest can only read.
  std::span<u8> bytes(u64 address, u64 size);

 private:
  /// An empty allocation in local memory shares its address with the next.
  using Allocations = std::multimap<u64, Allocation>;

  Allocations::iterator erase(Allocations::iterator place);
  [[noreturn]] void refuse(u64 address, u64 size, bool write, u32 lane);

  std::string_view name_;
  u64 start_;
  u64 limit_;
  u64 gap_;
  Allocations allocations_;
  std::set<Allocation*> tracked_;  ///< Those with a record of unset bytes.
};

/// At least `size` zeroed bytes of the host. Throws std::bad_alloc.
std::shared_ptr<void> zeroedStorage(u64 size, u64 alignment = 1);

}  // namespace lockstep::sim::wave
