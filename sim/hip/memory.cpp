// Allocating and freeing.
#include "sim/hip/memory.h"

#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

using host::Placement;

void allocateNow(void** pointer, u64 size, Placement placement, u32 flags = 0) {
  given(pointer) = nullptr;
  requireNoCapture();
  *pointer = allocate(size, placement, flags);
}

void allocatePinned(void** pointer, u64 size, u32 flags) {
  constexpr u32 kUncached = 0x10000000;
  constexpr u32 kBoth = hipHostMallocCoherent | hipHostMallocNonCoherent;
  requireFlags(flags, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined |
                          hipHostMallocNumaUser | kUncached | kBoth);
  require((flags & kBoth) != kBoth, "memory cannot be both coherent and not");
  allocateNow(pointer, size, Placement::Pinned, flags);
}

void allocateRows(void** pointer, std::size_t* pitch, u64 width, u64 height, u64 depth) {
  given(pitch) = alignUp(width, device::Device::kAlignment);
  u64 size = 0;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size) ||
      __builtin_mul_overflow(size, depth, &size))
    fail(hipErrorOutOfMemory);
  allocateNow(pointer, size, Placement::Device);
}

/// Each call frees memory of any kind, as in AMD's runtime, and waits for the device first.
void freeNow(void* pointer) {
  if (!pointer) return;
  requireNoCapture();
  runtime().synchroniseAll();
  freeMemory(pointer, nullptr);
  failIfFaulted();
}

}  // namespace

void* allocate(u64 size, Placement placement, u32 flags) {
  failIfFaulted();
  if (size == 0) return nullptr;
  if (size > Runtime::kMemoryBytes) fail(hipErrorOutOfMemory);
  const std::optional<u64> address = runtime().allocate(size, placement, flags);
  if (!address) fail(hipErrorOutOfMemory);
  return pointerTo(*address);
}

void freeMemory(void* pointer, host::Stream* stream) {
  if (const std::shared_ptr<GraphMemory> memory = GraphMemory::at(pointer)) return memory->setLive(false);
  const host::Allocation* allocation = runtime().allocationAt(addressOf(pointer));
  if (allocation && allocation->placement == Placement::Registered) {
    runtime().report(Finding::Kind::BadFree, "the memory is the program's own, and was only registered");
    fail(hipErrorInvalidValue);
  }
  requireDone(runtime().free(addressOf(pointer), stream));
  returnToPool(pointer);
}

extern "C" {

hipError_t hipMalloc(void** pointer, std::size_t size) {
  return api([&] { allocateNow(pointer, size, Placement::Device); });
}

hipError_t hipExtMallocWithFlags(void** pointer, std::size_t size, unsigned flags) {
  constexpr u32 kContiguous = 4;
  return api([&] {
    require(flags <= kContiguous, "there is no such kind of memory");
    // The host uses fine-grained memory and signals directly.
    const bool isShared = flags == hipDeviceMallocFinegrained || flags == hipMallocSignalMemory;
    allocateNow(pointer, size, isShared ? Placement::Managed : Placement::Device, flags);
  });
}

hipError_t hipHostMalloc(void** pointer, std::size_t size, unsigned flags) {
  return api([&] { allocatePinned(pointer, size, flags); });
}

hipError_t hipHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return api([&] { allocatePinned(pointer, size, flags); });
}

hipError_t hipExtHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return api([&] { allocatePinned(pointer, size, flags); });
}

hipError_t hipMallocHost(void** pointer, std::size_t size) {
  return api([&] { allocatePinned(pointer, size, 0); });
}

hipError_t hipMemAllocHost(void** pointer, std::size_t size) {
  return api([&] { allocatePinned(pointer, size, 0); });
}

hipError_t hipMallocManaged(void** pointer, std::size_t size, unsigned flags) {
  return api([&] {
    require(size != 0, "the size is 0");
    require(flags == hipMemAttachGlobal || flags == hipMemAttachHost,
            "the flags name no way to attach memory");
    allocateNow(pointer, size, Placement::Managed, flags);
  });
}

hipError_t hipMallocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  return api([&] { allocateRows(pointer, pitch, width, height, 1); });
}

hipError_t hipMemAllocPitch(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height,
                            unsigned /*elementBytes*/) {
  return api([&] { allocateRows(pointer, pitch, width, height, 1); });
}

hipError_t hipMalloc3D(hipPitchedPtr* pointer, hipExtent extent) {
  return api([&] {
    given(pointer) = {.xsize = extent.width, .ysize = extent.height};
    allocateRows(&pointer->ptr, &pointer->pitch, extent.width, extent.height, extent.depth);
  });
}

hipError_t hipFree(void* pointer) {
  return api([&] { freeNow(pointer); });
}

hipError_t hipHostFree(void* pointer) {
  return api([&] { freeNow(pointer); });
}

hipError_t hipFreeHost(void* pointer) {
  return api([&] { freeNow(pointer); });
}

hipError_t hipHostRegister(void* start, std::size_t size, unsigned flags) {
  return api([&] {
    require(start && size != 0, "the range is empty");
    requireFlags(flags, hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory |
                            hipExtHostRegisterCoarseGrained);
    if (size > Runtime::kMaxAllocation)
      lacks(cat("a range of more than ", Runtime::kMaxAllocation, " bytes"));
    if (!runtime().registerHost(start, size, flags)) fail(hipErrorHostMemoryAlreadyRegistered);
  });
}

hipError_t hipHostUnregister(void* start) {
  return api([&] {
    require(start != nullptr, "the pointer is null");
    const host::Allocation* it = runtime().allocationAt(addressOf(start));
    if (!it || it->placement != Placement::Registered || it->address != addressOf(start) ||
        (it->flags & kManagedVariable) != 0)
      reject(hipErrorHostMemoryNotRegistered, "no registered memory starts at ", Hex{addressOf(start)});
    runtime().synchroniseAll();
    requireDone(runtime().free(it->address));
  });
}

hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) {
  return api([&] {
    setIfGiven(free, Runtime::kMemoryBytes - runtime().bytesAllocated());
    setIfGiven(total, Runtime::kMemoryBytes);
  });
}

hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
}

}  // namespace lockstep::sim::hip
