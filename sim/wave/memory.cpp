#include "sim/wave/memory.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/fault.h"

namespace lockstep::sim::wave {
namespace {

constexpr u64 kMaxAllocation = u64{1} << 31;

}  // namespace

std::optional<u64> Memory::allocate(u64 size, u64 alignment, bool writable) {
  const u64 free =
      allocations_.empty() ? start_ : allocations_.back().base + allocations_.back().bytes.size() + gap_;
  if (size > kMaxAllocation || alignment > kMaxAllocation) return std::nullopt;
  const u64 base = alignUp(free, std::max(alignment, kReadGranule));
  if (base + size > end_) return std::nullopt;
  allocations_.push_back({base, size, writable, std::vector<u8>(alignUp(size, kReadGranule))});
  return base;
}

Memory::Allocation& Memory::find(u64 address, u64 size, bool write) {
  const auto after = std::ranges::upper_bound(allocations_, address, {}, &Allocation::base);
  std::string_view cause = "out-of-bounds";
  if (after != allocations_.begin()) {
    Allocation& found = after[-1];
    const u64 limit = write ? found.size : found.bytes.size();
    const u64 offset = address - found.base;
    if (offset <= limit && size <= limit - offset) {
      if (found.writable || !write) return found;
      cause = "forbidden";
    }
  }
  trap(cat(cause, write ? " write of " : " read of ", size, " bytes at ", name_, " address ", Hex{address}));
}

std::span<u8> Memory::bytes(u64 address, u64 size) {
  if (size == 0) return {};
  Allocation& found = find(address, size, false);
  return std::span(found.bytes).subspan(address - found.base, size);
}

MemoryPort::Window MemoryPort::open(u64 address, u64 size, bool write) {
  Memory::Allocation& found = memory_->find(address, size, write);
  return {found.base, write ? found.size : found.bytes.size(), found.bytes.data()};
}

}  // namespace lockstep::sim::wave
