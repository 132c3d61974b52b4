#include "sim/wave/memory.h"

#include <algorithm>
#include <cstdlib>

#include <utility>
#include "jit/support/strings.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::wave {
namespace {

/// How far from an allocation a stray access is still taken to have meant it.
constexpr u64 kNearby = u64{1} << 20;

u64 readableSize(u64 base, u64 size) { return alignUp(base + size, Memory::kReadGranule) - base; }

}  // namespace

std::shared_ptr<void> zeroedStorage(u64 size, u64 alignment) {
  void* bytes = std::calloc(size + alignment, 1);
  if (bytes == nullptr) throw std::bad_alloc();
  return {std::shared_ptr<void>(bytes, std::free),
          static_cast<u8*>(bytes) + -reinterpret_cast<std::uintptr_t>(bytes) % alignment};
}

Memory::Snapshot::Snapshot(Memory& memory) {
  for (Allocation& it : memory.allocations()) {
    if (it.writable) saved_.push_back({&it, {it.bytes.data(), it.bytes.data() + it.size}, it.unset});
  }
}

void Memory::Snapshot::restore() const {
  for (const Saved& saved : saved_) {
    std::ranges::copy(saved.bytes, saved.allocation->bytes.begin());
    saved.allocation->unset = saved.unset;
  }
}

Memory::Memory(const Memory& other) : Memory(other.name_, other.start_, other.limit_, other.gap_) {
  for (const auto& [base, it] : other.allocations_)
    std::ranges::copy(it.bytes, place(it.name, base, it.size, it.writable).bytes.begin());
}

Memory::Allocation& Memory::borrow(std::string name, u64 base, std::span<u8> bytes) {
  return allocations_
      .emplace(base, Allocation{.name = std::move(name),
                                .base = base,
                                .size = bytes.size(),
                                .bytes = {bytes.data(), readableSize(base, bytes.size())}})
      ->second;
}

Memory::Allocation& Memory::place(std::string name, u64 base, u64 size, bool writable, u64 slack) {
  // A program may map the bytes, and then expects them to be aligned for any type.
  constexpr u64 kStorageAlignment = 256;
  const u64 readable = readableSize(base, size + slack);
  std::shared_ptr<void> storage = zeroedStorage(readable, kStorageAlignment);
  Allocation& allocation = borrow(std::move(name), base, {static_cast<u8*>(storage.get()), size});
  allocation.bytes = {allocation.bytes.data(), readable};
  allocation.storage = std::move(storage);
  allocation.writable = writable;
  return allocation;
}

Memory::Allocations::iterator Memory::erase(Allocations::iterator place) {
  tracked_.erase(&place->second);
  return allocations_.erase(place);
}

u64 Memory::top() const {
  const auto after = allocations_.lower_bound(limit_);
  if (after == allocations_.begin()) return start_;
  const Allocation& last = std::prev(after)->second;
  return std::max(start_, last.base + last.bytes.size() + gap_);
}

std::optional<u64> Memory::nextFree(u64 size, u64 alignment) const {
  if (size > kMaxAllocation || alignment > kMaxAllocation) return std::nullopt;
  const u64 base = alignUp(top(), std::max(alignment, kReadGranule));
  return base + size + gap_ <= limit_ ? std::optional(base) : std::nullopt;
}

std::optional<u64> Memory::allocate(std::string name, u64 size, u64 alignment, bool writable) {
  const std::optional<u64> base = nextFree(size, alignment);
  if (base) place(std::move(name), *base, size, writable);
  return base;
}

void Memory::freeFrom(u64 top) {
  // Where there are no gaps, an empty allocation may lie at the very limit.
  for (auto it = allocations_.lower_bound(top); it != allocations_.end() && it->first + gap_ <= limit_;)
    it = erase(it);
}

void Memory::trackUnset(Allocation& allocation, bool isUnset) {
  if (!allocation.unset.empty()) return;
  allocation.unset.assign(allocation.size, isUnset);
  tracked_.insert(&allocation);
}

void Memory::forgetUnset() {
  for (Allocation* allocation : std::exchange(tracked_, {})) allocation->unset = std::vector<bool>();
}

Memory::Allocation* Memory::below(u64 address) {
  const auto after = allocations_.upper_bound(address);
  return after == allocations_.begin() ? nullptr : &std::prev(after)->second;
}

Memory::Allocation& Memory::find(u64 address, u64 size, Use use, u32 lane) {
  if (Allocation* found = below(address); found && found->holds(address, size, use)) return *found;
  refuse(address, size, use != Use::Read, lane);
}

Memory::Allocation* Memory::nearest(u64 address) {
  const auto hasBytes = [](const Allocations::value_type& entry) {
    return entry.second.size != 0 && !entry.second.isService;
  };
  const auto after = allocations_.upper_bound(address);
  const auto lower = std::find_if(std::reverse_iterator(after), allocations_.rend(), hasBytes);
  const auto upper = std::find_if(after, allocations_.end(), hasBytes);
  const u64 toLower =
      lower == allocations_.rend() ? kNearby : address - std::min(address, lower->first + lower->second.size);
  const u64 toUpper = upper == allocations_.end() ? kNearby : upper->first - address;
  if (std::min(toLower, toUpper) >= kNearby) return nullptr;
  return toLower <= toUpper ? &lower->second : &upper->second;
}

void Memory::refuse(u64 address, u64 size, bool write, u32 lane) {
  const Allocation* nearest = this->nearest(address);
  const bool isInside =
      nearest && address >= nearest->base && address + size <= nearest->base + nearest->size;
  std::string what =
      cat(isInside && !nearest->isFreed ? "forbidden" : "out-of-bounds", write ? " write of " : " read of ",
          size, " bytes at ", name_, " address ", Hex{address});
  if (nearest) {
    append(what, ", offset ", static_cast<i64>(address - nearest->base), " in the ", nearest->size,
           " bytes of ", nearest->name);
  }
  if (nearest && nearest->isFreed)
    throw Fault{what + ", which has been freed", lane, Fault::Kind::UseAfterFree};
  trapOutOfBounds(what, lane);
}

std::span<u8> Memory::bytes(u64 address, u64 size) {
  if (size == 0) return {};
  const Allocation& found = find(address, size, Use::Read);
  return found.bytes.subspan(address - found.base, size);
}

}  // namespace lockstep::sim::wave
