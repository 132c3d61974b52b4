// Allocations, and the commands that copy and fill them.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "sim/host/state.h"

namespace lockstep::sim::host {
namespace {

using wave::Use;
using Kind = Finding::Kind;

/// A GPU maps whole pages, so programs that work there may read a little too far. Only the checks mind.
constexpr u64 kReadSlack = 2048;
/// Under the checks, so many freed allocations keep their addresses.
constexpr u64 kQuarantineCount = 4096;
constexpr u64 kQuarantineBytes = u64{32} << 30;
constexpr u64 kPageBytes = 4096;

u8* hostBytes(u64 address) { return std::bit_cast<u8*>(address); }

u64 roomFor(u64 size) { return alignUp(size, device::Device::kAlignment); }

bool isEmpty(const Box& box) { return std::ranges::count(box, 0) != 0; }

/// From its first byte to its last. The largest number if that overflows.
u64 spanOf(const Region& region, const Box& box) {
  const auto span = static_cast<__uint128_t>(box[1] - 1) * region.rowPitch +
                    static_cast<__uint128_t>(box[2] - 1) * region.slicePitch + box[0];
  return std::min<__uint128_t>(span, ~u64{0});
}

u64 rowAt(const Region& region, const Box& box, u64 row) {
  return region.address + row % box[1] * region.rowPitch + row / box[1] * region.slicePitch;
}

}  // namespace

std::string nameOf(const Allocation& allocation) { return cat("buffer ", allocation.number); }

const Allocation* Runtime::State::near(u64 address) const {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const Allocation& it = std::prev(after)->second;
  const u64 gap = it.placement == Placement::Device ? wave::kGlobalGap : 0;
  return address - it.address < std::max<u64>(it.size + gap, 1) ? &it : nullptr;
}

void Runtime::State::addOrigin(Finding& finding, const Allocation& allocation) const {
  if (allocation.freed) finding.sides.push_back(allocation.freed->describe("freed"));
  finding.sides.push_back(allocation.allocated->describe("allocated"));
}

void Runtime::State::release(const Allocation& allocation) {
  const u64 address = allocation.address;
  device.free(address);
  allocations.erase(address);
}

void Runtime::State::reportLeaks() const {
  struct Leak {
    const Allocation* first;
    u64 count = 0;
    u64 bytes = 0;
  };
  std::map<std::string, Leak> byPlace;
  for (const auto& [address, it] : allocations) {
    if (it.freed || it.placement == Placement::Registered || it.number <= inheritedNumber) continue;
    Leak& leak = byPlace.try_emplace(placeOf(it.allocated), Leak{&it}).first->second;
    ++leak.count;
    leak.bytes += it.size;
  }
  std::map<u64, Leak> byAge;
  for (const auto& [place, leak] : byPlace) byAge.emplace(leak.first->number, leak);
  for (const auto& [number, leak] : byAge) {
    reporter.report({.kind = Kind::Leak,
                     .message = cat(leak.bytes, " bytes are still allocated at exit"),
                     .sides = {leak.first->allocated->describe("allocated")},
                     .count = leak.count});
  }
}

Allocation& Runtime::add(u64 address, u64 size, Placement placement, u32 flags) {
  state_->liveBytes += placement == Placement::Registered ? 0 : roomFor(size);
  if (placement != Placement::Device && !settings_.checks && size != 0) {
    std::span<u8>& readable = device().gpu().global.below(address)->bytes;
    readable = {readable.data(), alignUp(address + size, kPageBytes) - address};
  }
  return state_->allocations[address] = {address, size, placement, flags, ++state_->lastNumber, Call::site()};
}

std::optional<u64> Runtime::allocate(u64 size, Placement placement, u32 flags) try {
  if (size > kMaxAllocation)
    say(cat("an allocation of ", size, " bytes fails; the limit is ", kMaxAllocation));
  if (size > kMaxAllocation || state_->liveBytes + roomFor(size) > kMemoryBytes) return std::nullopt;
  using Contents = device::Device::Contents;
  std::string name = nameOf({.number = state_->lastNumber + 1});
  const u64 address = placement != Placement::Device
                          ? reinterpret_cast<std::uintptr_t>(device().allocateOnHost(size, std::move(name)))
                      : settings_.checks
                          ? device().allocate(size, std::move(name), Contents::Unset)
                          : device().allocate(size, std::move(name), Contents::Zeros, kReadSlack);
  return add(address, size, placement, flags).address;
} catch (const Failure& failure) {
  say(failure.error.cause);
  return std::nullopt;
} catch (const std::bad_alloc&) {
  return std::nullopt;
}

bool Runtime::registerHost(void* start, u64 size, u32 flags) try {
  device().mapHost({static_cast<u8*>(start), size}, nameOf({.number = state_->lastNumber + 1}));
  add(reinterpret_cast<std::uintptr_t>(start), size, Placement::Registered, flags);
  return true;
} catch (const Failure&) {
  return false;
}

Status Runtime::free(u64 address, Stream* stream) {
  State& state = *state_;
  const auto found = state.allocations.find(address);
  if (found == state.allocations.end() || found->second.freed) {
    const Allocation* near = state.near(address);
    Finding origin;
    if (near && settings_.checks) state.addOrigin(origin, *near);
    report(Kind::BadFree,
           !near ? cat(Hex{address}, " was never allocated")
           : near->address == address
               ? cat(nameOf(*near), " is freed twice")
               : cat("the pointer is at offset ", address - near->address, " in ", nameOf(*near)),
           std::move(origin.sides));
    return Status::BadAddress;
  }
  Allocation& allocation = found->second;
  const bool isRegistered = allocation.placement == Placement::Registered;
  state.liveBytes -= isRegistered ? 0 : roomFor(allocation.size);
  if (settings_.checks) {
    const HostWatch::Pause pause(state.watch);
    const u64 end = address + allocation.size;
    if (stream && allocation.size != 0)
      state.use(*stream, {address, end, Use::Write, std::make_shared<Accessor>(state.races.begin(*stream))});
    state.races.forget(address, end);
    state.watch.removeIf([&](const HostWatch::Access& it) { return it.start < end && it.end > address; });
  }
  if (!settings_.checks || isRegistered) {
    state.release(allocation);
    return Status::Ok;
  }
  allocation.freed = Call::site();
  device().retire(address);
  if (allocation.placement != Placement::Device)
    madvise(hostBytes(address), alignUp(allocation.size, kPageBytes), MADV_DONTNEED);
  state.quarantine.push_back(address);
  state.quarantinedBytes += allocation.size;
  // On a GPU with narrow pointers, addresses are scarce.
  const u64 limit = device().pointerBytes() == 8 ? kQuarantineBytes : kMaxAllocation / 2;
  for (; state.quarantine.size() > kQuarantineCount || state.quarantinedBytes > limit;
       state.quarantine.pop_front()) {
    const Allocation& oldest = state.allocations.at(state.quarantine.front());
    state.quarantinedBytes -= oldest.size;
    state.release(oldest);
  }
  return Status::Ok;
}

void Runtime::freeAll() {
  synchroniseAll();
  std::vector<u64> live;
  for (const auto& [address, allocation] : state_->allocations) {
    if (!allocation.freed) live.push_back(address);
  }
  for (const u64 address : live) free(address);
}

const Allocation* Runtime::allocationAt(u64 address) const {
  const Allocation* near = state_->near(address);
  return near && !near->freed && address - near->address < std::max<u64>(near->size, 1) ? near : nullptr;
}

u64 Runtime::bytesAllocated() const { return state_->liveBytes; }

Region Runtime::regionOf(const void* pointer, u64 rowPitch, u64 slicePitch) const {
  const u64 address = reinterpret_cast<std::uintptr_t>(pointer);
  const wave::Family& family = *state_->device.gpu().family;
  const Allocation* near = state_->near(address);
  // A copy may run from registered memory into the rest of its array.
  const bool isOnDevice = (address >= family.globalStart && address < family.globalEnd) ||
                          (near && near->placement != Placement::Registered);
  return {address, isOnDevice, rowPitch, slicePitch};
}

/// Whether it lies within one live allocation or one variable, or in plain host memory.
bool Runtime::admits(const Region& region, const Box& box, Use use) {
  if (!region.isOnDevice) return true;
  const u64 span = spanOf(region, box);
  const Allocation* near = state_->near(region.address);
  std::string where = cat(" at ", Hex{region.address}, ", which is in no buffer");
  if (near) {
    const u64 offset = region.address - near->address;
    if (!near->freed && offset <= near->size && span <= near->size - offset) return true;
    where = cat(" at offset ", offset, " in the ", near->size, " bytes of ", nameOf(*near),
                near->freed ? ", which has been freed" : "");
  } else if (const wave::Memory::Allocation* other = device().gpu().global.below(region.address);
             other && other->holds(region.address, span, Use::Read)) {
    return true;
  }
  Finding origin;
  if (near && settings_.checks) state_->addOrigin(origin, *near);
  report(near && near->freed ? Kind::UseAfterFree : Kind::OutOfBounds,
         cat(use == Use::Read ? "read" : "write", " of ", span, " bytes", where), std::move(origin.sides));
  return false;
}

void Runtime::noteUse(const Stream& stream, const std::shared_ptr<const Accessor>& accessor,
                      const Region& region, const Box& box, Use use) {
  const u64 span = spanOf(region, box);
  const u64 rows = span == box[0] * box[1] * box[2] ? 1 : box[1] * box[2];
  for (u64 row = 0; row < rows; ++row) {
    const u64 start = rowAt(region, box, row);
    state_->use(stream, {start, start + (rows == 1 ? span : box[0]), use, accessor}, !region.isOnDevice);
  }
}

Status Runtime::copy(Stream& stream, const Region& to, const Region& from, const Box& box,
                     bool holdsHostMemory) {
  if (isEmpty(box)) return Status::Ok;
  if (!admits(from, box, Use::Read) || !admits(to, box, Use::Write)) return Status::BadAddress;
  const HostWatch::Pause pause(state_->watch);
  const Allocation* target = allocationAt(to.address);
  // Programs often copy whole buffers that they have filled only in part, so those pass.
  bool leaksUnset = settings_.checks && from.isOnDevice &&
                    (!to.isOnDevice || (target && target->placement != Placement::Device));
  for (u64 row = 0; row < box[1] * box[2]; ++row) {
    const u64 source = rowAt(from, box, row);
    const u64 destination = rowAt(to, box, row);
    leaksUnset = leaksUnset && device().isUnset(source, box[0]);
    if (from.isOnDevice && to.isOnDevice) {
      device().copy(destination, source, box[0]);
    } else {
      std::memmove(to.isOnDevice ? device().view(destination, box[0], true).data() : hostBytes(destination),
                   from.isOnDevice ? device().view(source, box[0], false).data() : hostBytes(source), box[0]);
    }
  }
  if (!settings_.checks) return Status::Ok;
  if (const Allocation* source = leaksUnset ? allocationAt(from.address) : nullptr) {
    report(Kind::Uninitialized,
           cat(box[0] * box[1] * box[2], " bytes of ", nameOf(*source),
               " are copied to the host, and none was ever set"),
           {source->allocated->describe("allocated")});
  }
  const auto accessor = std::make_shared<const Accessor>(state_->races.begin(stream));
  const auto isHeld = [&](const Region& region) {
    return region.isOnDevice || holdsHostMemory || allocationAt(region.address);
  };
  if (isHeld(from)) noteUse(stream, accessor, from, box, Use::Read);
  if (isHeld(to)) noteUse(stream, accessor, to, box, Use::Write);
  return Status::Ok;
}

Status Runtime::fill(Stream& stream, const Region& to, const Box& box, std::span<const u8> pattern) {
  if (isEmpty(box)) return Status::Ok;
  if (!admits(to, box, Use::Write)) return Status::BadAddress;
  const HostWatch::Pause pause(state_->watch);
  for (u64 row = 0; row < box[1] * box[2]; ++row) {
    const u64 start = rowAt(to, box, row);
    if (to.isOnDevice) device().fill(start, box[0], pattern);
    for (u64 done = 0; !to.isOnDevice && done < box[0]; done += pattern.size())
      std::ranges::copy(pattern, hostBytes(start + done));
  }
  if (settings_.checks)
    noteUse(stream, std::make_shared<const Accessor>(state_->races.begin(stream)), to, box, Use::Write);
  return Status::Ok;
}

u8* Runtime::map(Stream& stream, u64 address, u64 size, bool writes) {
  const Box box{size, 1, 1};
  const Use use = writes ? Use::Write : Use::Read;
  if (!admits({address}, box, use)) return nullptr;
  if (settings_.checks && size != 0) {
    const HostWatch::Pause pause(state_->watch);
    noteUse(stream, std::make_shared<const Accessor>(state_->races.begin(stream)), {address}, box, use);
  }
  return device().view(address, size, writes).data();
}

}  // namespace lockstep::sim::host
