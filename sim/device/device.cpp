#include "sim/device/device.h"

#include <algorithm>
#include <cstring>

#include "jit/support/failure.h"

namespace lockstep::sim::device {
namespace {

using wave::Memory;

const targets::TargetSpec* requireGpu(const targets::TargetSpec* target) {
  if (!target->isGpu()) badInput("a device is a GPU, and ", target->name, " is not");
  return target;
}

void checkSize(u64 size) {
  if (size > Memory::kMaxAllocation)
    unsupported(cat("an allocation of ", size, " bytes; the limit is ", Memory::kMaxAllocation));
}

/// The addresses that an allocation takes, with the gap after it.
u64 roomFor(u64 size) { return alignUp(size, Device::kAlignment) + wave::kGlobalGap; }

}  // namespace

Device::Device(const targets::TargetSpec& target) : gpu_(*requireGpu(&target)), services_(*this) {}

bool Device::isOnHost(u64 address) const {
  return address < gpu_.family->globalStart || address >= gpu_.family->globalEnd;
}

void Device::releaseRoom(u64 offset, u64 room) {
  heap_.free(offset, room);
  gpu_.global.setLimit(gpu_.family->globalEnd - heap_.top());
}

u64 Device::allocate(u64 size, std::string name, Contents contents, u64 slack) {
  checkSize(size);
  const u64 end = gpu_.family->globalEnd;
  const u64 room = roomFor(size);
  const u64 offset = heap_.allocate(room);
  Memory::Allocation* allocation = nullptr;
  try {
    if (gpu_.global.top() + heap_.top() > end) wave::noRoomFor(size);
    allocation = &gpu_.global.place(std::move(name), end - offset - room, size, true, slack);
    if (contents == Contents::Unset) gpu_.global.trackUnset(*allocation, true);
  } catch (...) {
    if (allocation) gpu_.global.free(allocation->base);
    releaseRoom(offset, room);
    throw;
  }
  gpu_.global.setLimit(end - heap_.top());
  allocation->isOfHeap = true;
  return allocation->base;
}

Memory::Allocation& Device::mapHostRange(std::span<u8> bytes, std::string name) {
  if (pointerBytes() < sizeof(void*))
    unsupported(cat("host memory on ", target().name, ", whose pointers have ", 8 * pointerBytes(), " bits"));
  const auto start = reinterpret_cast<std::uintptr_t>(bytes.data());
  const u64 last = start + std::max<u64>(bytes.size(), 1) - 1;
  if (!isOnHost(start) || !isOnHost(last))
    unsupported(cat("host memory at ", Hex{start}, ", where the GPU has its own"));
  if (const Memory::Allocation* other = gpu_.global.below(last);
      other && (other->base >= start || start - other->base < other->size))
    badInput("the host memory at ", Hex{start}, " overlaps ", other->name);
  Memory::Allocation& allocation = gpu_.global.borrow(std::move(name), start, bytes);
  allocation.isOfHeap = true;
  return allocation;
}

void* Device::allocateOnHost(u64 size, std::string name) {
  checkSize(size);
  constexpr u64 kPageBytes = 4096;
  std::shared_ptr<void> storage = wave::zeroedStorage(alignUp(size, kPageBytes) + kAlignment, kPageBytes);
  u8* start = static_cast<u8*>(storage.get());
  mapHostRange({start, size}, std::move(name)).storage = std::move(storage);
  return start;
}

void Device::mapHost(std::span<u8> bytes, std::string name) {
  checkSize(bytes.size());
  if (bytes.empty()) badInput(name, " has no bytes to map");
  mapHostRange(bytes, std::move(name));
}

void Device::free(u64 address) {
  const std::optional<Block> block = blockAt(address);
  if (!block) badInput("cannot free ", Hex{address}, ", which is not allocated");
  if (block->address != address)
    badInput("cannot free ", Hex{address}, ", which is at offset ", address - block->address, " in ",
             block->name);
  gpu_.global.free(address);
  const u64 room = roomFor(block->size);
  if (!block->isOnHost) releaseRoom(gpu_.family->globalEnd - address - room, room);
}

void Device::retire(u64 address) {
  Memory::Allocation& allocation = rangeAt(address, 0, "free").allocation;
  allocation.isFreed = true;
  allocation.writable = false;
  allocation.bytes = {};
  allocation.unset = std::vector<bool>();
  // The C library would give the host's addresses to something else.
  if (!isOnHost(address)) allocation.storage.reset();
}

std::optional<Device::Block> Device::blockAt(u64 address) {
  const Memory::Allocation* found = gpu_.global.below(address);
  if (!found || !found->isOfHeap || address - found->base >= std::max<u64>(found->size, 1))
    return std::nullopt;
  return Block{found->base, found->size, found->name, isOnHost(address)};
}

Device::Range Device::rangeAt(u64 address, u64 size, std::string_view action) {
  Memory::Allocation* found = gpu_.global.below(address);
  if (!found || found->isFreed || address - found->base > found->size)
    badInput("cannot ", action, ' ', size, " bytes at ", Hex{address}, ", which is in no buffer");
  const u64 offset = address - found->base;
  if (size > found->size - offset)
    badInput("cannot ", action, ' ', size, " bytes at offset ", offset, " in the ", found->size, " bytes of ",
             found->name);
  return {*found, offset, size};
}

void Device::Range::noteWritten() const {
  if (size == allocation.size) allocation.unset = std::vector<bool>();
  if (!allocation.unset.empty()) std::fill(unset().first, unset().second, false);
}

void Device::read(u64 address, std::span<u8> bytes) {
  std::ranges::copy(rangeAt(address, bytes.size(), "read").bytes(), bytes.begin());
}

void Device::write(u64 address, std::span<const u8> bytes) {
  const Range range = rangeAt(address, bytes.size(), "write");
  std::ranges::copy(bytes, range.bytes().begin());
  range.noteWritten();
}

void Device::fill(u64 address, u64 size, std::span<const u8> pattern) {
  if (pattern.empty() || size % pattern.size() != 0)
    badInput("cannot fill ", size, " bytes with a pattern of ", pattern.size());
  const Range range = rangeAt(address, size, "fill");
  if (size == 0) return;
  u8* bytes = range.bytes().data();
  std::memmove(bytes, pattern.data(), pattern.size());
  for (u64 done = pattern.size(); done < size; done *= 2)
    std::memcpy(bytes + done, bytes, std::min(done, size - done));
  range.noteWritten();
}

void Device::copy(u64 to, u64 from, u64 size) {
  const Range source = rangeAt(from, size, "read");
  const Range target = rangeAt(to, size, "write");
  std::memmove(target.bytes().data(), source.bytes().data(), size);
  // The host's own writes cannot be followed, so memory that it can reach always counts as set.
  if (!target.allocation.isOfHeap || isOnHost(to) || !firstUnset(from, size)) return target.noteWritten();
  const std::vector<bool> unset(source.unset().first, source.unset().second);
  gpu_.global.trackUnset(target.allocation, false);
  std::copy(unset.begin(), unset.end(), target.unset().first);
}

std::span<u8> Device::view(u64 address, u64 size, bool isWritten) {
  const Range range = rangeAt(address, size, "map");
  if (isWritten) range.noteWritten();
  return range.bytes();
}

bool Device::isUnset(u64 address, u64 size) {
  const Range range = rangeAt(address, size, "read");
  if (size == 0 || range.allocation.unset.empty()) return false;
  return std::find(range.unset().first, range.unset().second, false) == range.unset().second;
}

std::optional<u64> Device::firstUnset(u64 address, u64 size) {
  const Range range = rangeAt(address, size, "read");
  if (range.allocation.unset.empty()) return std::nullopt;
  const auto [first, last] = range.unset();
  const auto found = std::find(first, last, true);
  return found == last ? std::nullopt : std::optional(address + (found - first));
}

}  // namespace lockstep::sim::device
