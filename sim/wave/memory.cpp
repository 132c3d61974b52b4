#include "sim/wave/memory.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::wave {
namespace {

/// How far from an allocation a stray access is still taken to have meant it.
constexpr u64 kNearby = u64{1} << 20;

bool crossesHighWord(u64 base, u64 size) { return base >> 32 != (base + size + Memory::kReadGranule) >> 32; }

}  // namespace

std::optional<u64> Memory::nextFree(u64 size, u64 alignment) const {
  if (size > kMaxAllocation || alignment > kMaxAllocation) return std::nullopt;
  const u64 free =
      allocations_.empty() ? start_ : allocations_.back().base + allocations_.back().bytes.size() + gap_;
  u64 base = alignUp(free, std::max(alignment, kReadGranule));
  if (crossesHighWord(base, size)) base = alignUp(base, u64{1} << 32);
  return base + size <= end_ ? std::optional(base) : std::nullopt;
}

bool Memory::place(std::string name, u64 base, std::vector<u8>& bytes, bool writable) {
  const u64 size = bytes.size();
  if (size > kMaxAllocation || base + size > end_ || crossesHighWord(base, size)) return false;
  bytes.resize(alignUp(base + size, kReadGranule) - base);
  allocations_.push_back({std::move(name), base, size, writable, std::move(bytes)});
  return true;
}

std::optional<u64> Memory::adopt(std::string name, std::vector<u8>& bytes, u64 alignment, bool writable) {
  const std::optional<u64> base = nextFree(bytes.size(), alignment);
  return base && place(std::move(name), *base, bytes, writable) ? base : std::nullopt;
}

std::optional<u64> Memory::allocate(std::string name, u64 size, u64 alignment, bool writable) {
  if (!nextFree(size, alignment)) return std::nullopt;
  std::vector<u8> zeros(size);
  return adopt(std::move(name), zeros, alignment, writable);
}

Memory::Allocation* Memory::below(u64 address) {
  const auto after = std::ranges::upper_bound(allocations_, address, {}, &Allocation::base);
  return after == allocations_.begin() ? nullptr : &after[-1];
}

Memory::Allocation& Memory::find(u64 address, u64 size, Use use, u32 lane) {
  if (Allocation* found = below(address); found && found->holds(address, size, use)) return *found;
  refuse(address, size, use != Use::Read, lane);
}

const Memory::Allocation* Memory::nearest(u64 address) const {
  const auto distance = [&](const Allocation& to) {
    return address < to.base ? to.base - address : address - std::min(address, to.base + to.size);
  };
  const Allocation* nearest = nullptr;
  for (const Allocation& allocation : allocations_) {
    if (allocation.size != 0 && distance(allocation) < (nearest ? distance(*nearest) : kNearby))
      nearest = &allocation;
  }
  return nearest;
}

void Memory::refuse(u64 address, u64 size, bool write, u32 lane) const {
  const Allocation* nearest = this->nearest(address);
  const bool isInside =
      nearest && address >= nearest->base && address + size <= nearest->base + nearest->size;
  std::string what = cat(isInside ? "forbidden" : "out-of-bounds", write ? " write of " : " read of ", size,
                         " bytes at ", name_, " address ", Hex{address});
  if (nearest) {
    append(what, ", offset ", static_cast<i64>(address - nearest->base), " in the ", nearest->size,
           " bytes of ", nearest->name);
  }
  trapOutOfBounds(what, lane);
}

std::span<u8> Memory::bytes(u64 address, u64 size) {
  if (size == 0) return {};
  Allocation& found = find(address, size, Use::Read);
  return std::span(found.bytes).subspan(address - found.base, size);
}

}  // namespace lockstep::sim::wave
