// What the API tells of a pointer, and advice on managed memory. Programs ask about any pointer, so a plain
// one is an error but no finding.
#include "sim/hip/memory.h"
#include "sim/hip/releases.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

using host::Allocation;
using host::Placement;

/// A module's variables count as device memory.
std::optional<Allocation> allocationOf(const void* pointer) {
  const u64 address = addressOf(pointer);
  if (const Allocation* found = runtime().allocationAt(address)) {
    Allocation it = *found;
    if (it.placement == Placement::Registered && (it.flags & kManagedVariable) != 0)
      return Allocation{it.address, it.size, Placement::Managed, hipMemAttachGlobal, it.number};
    return it;
  }
  const wave::Memory::Allocation* image = runtime().device().gpu().global.below(address);
  if (!image || image->isOfHeap || address - image->base >= image->size) return std::nullopt;
  return Allocation{image->base, image->size};
}

Allocation known(const void* pointer, hipError_t error = hipErrorInvalidValue) {
  std::optional<Allocation> allocation = allocationOf(pointer);
  if (!allocation) fail(error);
  return *std::move(allocation);
}

int typeOf(const Allocation& allocation) {
  const MemoryTypes& types = release().memoryTypes;
  switch (allocation.placement) {
    case Placement::Device: return types.device;
    case Placement::Managed: return types.managed;
    case Placement::Pinned:
    case Placement::Registered: break;
  }
  return types.host;
}

void getAttribute(void* data, hipPointer_attribute attribute, const Allocation& it, void* pointer) {
  const auto put = [&]<class T>(T value) { given(static_cast<T*>(data)) = value; };
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return put(typeOf(it));
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return put(pointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(it.placement == Placement::Device ? nullptr : pointer);
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID: return put(static_cast<u32>(it.number));
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return put(it.placement == Placement::Managed);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put(0);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put(it.address);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return put(it.size);
    case HIP_POINTER_ATTRIBUTE_MAPPED: return put(true);
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS: return put(it.flags);
    case HIP_POINTER_ATTRIBUTE_CONTEXT:
    case HIP_POINTER_ATTRIBUTE_P2P_TOKENS:
    case HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE:
    case HIP_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    case HIP_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
    case HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: lacks(cat("the attribute ", static_cast<int>(attribute)));
  }
  reject(hipErrorInvalidValue, "there is no attribute ", static_cast<int>(attribute));
}

/// No memory ever moves, so advice only has to be valid.
void checkAdvice(const void* pointer, u64 size, int device) {
  const std::optional<Allocation> it = allocationOf(pointer);
  if (!it || size == 0 || size > it->address + it->size - addressOf(pointer))
    reject(hipErrorInvalidValue, "the range is empty, or is not inside one allocation");
  if (device != hipCpuDeviceId) requireDevice(device);
}

int deviceOf(hipMemLocation location) {
  return location.type == hipMemLocationTypeDevice ? location.id : hipCpuDeviceId;
}

}  // namespace

extern "C" {

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return api([&] {
    given(attributes) = {};
    if (release().describesPlainPointers && !allocationOf(pointer)) {
      attributes->device = hipInvalidDeviceId;
      return;
    }
    const Allocation it = known(pointer);
    const int type = typeOf(it);
    // Later releases have numbers that the enumeration cannot hold.
    std::memcpy(&attributes->memoryType, &type, sizeof type);
    attributes->devicePointer = const_cast<void*>(pointer);
    attributes->hostPointer = it.placement == Placement::Device ? nullptr : attributes->devicePointer;
    attributes->isManaged = it.placement == Placement::Managed;
    attributes->allocationFlags = it.flags;
  });
}

hipError_t hipPointerGetAttribute(void* data, hipPointer_attribute attribute, void* pointer) {
  return api([&] { getAttribute(data, attribute, known(pointer), pointer); });
}

hipError_t hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute* attributes, void** data,
                                      void* pointer) {
  return api([&] {
    require(count != 0 && attributes && data, "no attributes are given");
    for (u32 i = 0; i < count; ++i) getAttribute(data[i], attributes[i], known(pointer), pointer);
  });
}

hipError_t hipHostGetDevicePointer(void** devicePointer, void* pointer, unsigned flags) {
  return api([&] {
    requireFlags(flags, 0);
    known(pointer);
    given(devicePointer) = pointer;
  });
}

hipError_t hipHostGetFlags(unsigned* flags, void* pointer) {
  return api([&] {
    if (known(pointer).placement == Placement::Device) fail(hipErrorInvalidValue);
    given(flags) = known(pointer).flags;
  });
}

hipError_t hipMemGetAddressRange(void** start, std::size_t* size, void* pointer) {
  return api([&] {
    const Allocation it = known(pointer, hipErrorNotFound);
    setIfGiven(start, pointerTo(it.address));
    setIfGiven(size, it.size);
  });
}

hipError_t hipMemPtrGetInfo(void* pointer, std::size_t* size) {
  return api([&] { given(size) = pointer ? known(pointer).size : 0; });
}

hipError_t hipMemAdvise(const void* pointer, std::size_t size, hipMemoryAdvise advice, int device) {
  // These take no device.
  const bool isGeneral =
      advice <= hipMemAdviseUnsetReadMostly || advice == hipMemAdviseUnsetPreferredLocation;
  return api([&] { checkAdvice(pointer, size, isGeneral ? 0 : device); });
}

hipError_t hipMemAdvise_v2(const void* pointer, std::size_t size, hipMemoryAdvise advice,
                           hipMemLocation location) {
  const host::Call call(__func__);
  return hipMemAdvise(pointer, size, advice, deviceOf(location));
}

hipError_t hipMemPrefetchAsync(const void* pointer, std::size_t size, int device, hipStream_t stream) {
  return api([&] {
    checkAdvice(pointer, size, device);
    Stream::of(stream).submit(EmptyCommand{});
  });
}

hipError_t hipMemPrefetchAsync_v2(const void* pointer, std::size_t size, hipMemLocation location,
                                  unsigned /*flags*/, hipStream_t stream) {
  const host::Call call(__func__);
  return hipMemPrefetchAsync(pointer, size, deviceOf(location), stream);
}

hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* pointer, std::size_t size, unsigned flags) {
  return api([&] {
    requireFlags(flags, hipMemAttachGlobal | hipMemAttachHost | hipMemAttachSingle);
    checkAdvice(pointer, std::max<u64>(size, 1), 0);
    Stream::of(stream).submit(EmptyCommand{});
  });
}
}

}  // namespace lockstep::sim::hip
