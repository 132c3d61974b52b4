// Copies, all of which become boxes. As in AMD's runtime, the pointers decide the direction.
#include "sim/hip/memory.h"
#include "sim/hip/modules.h"
#include "sim/hip/releases.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

/// A copy between two of the device's buffers that uses no compute unit, from release 6.
constexpr int kDeviceToDeviceByEngine = 1024;

enum class Side : u8 { Pageable, Shared, Device };

Side sideOf(const void* pointer) {
  const host::Allocation* it = runtime().allocationAt(addressOf(pointer));
  if (it) return it->placement == host::Placement::Device ? Side::Device : Side::Shared;
  return runtime().regionOf(pointer).isOnDevice ? Side::Device : Side::Pageable;
}

/// A wrong direction works on AMD's GPUs, but the API leaves it undefined.
void checkSide(const char* name, const void* pointer, bool isSaidToBeOnDevice) {
  const host::Allocation* it = runtime().allocationAt(addressOf(pointer));
  if (isSaidToBeOnDevice ? sideOf(pointer) == Side::Pageable : it && it->placement == host::Placement::Device)
    runtime().report(Finding::Kind::ApiError, cat("the direction says that the ", name, " is on the ",
                                                  isSaidToBeOnDevice ? "device, and it is on the host"
                                                                     : "host, and it is on the device"));
}

void checkPitch(const hipPitchedPtr& pointer, const hipPos& position, const hipExtent& extent) {
  require(pointer.ptr != nullptr, "a side of the copy is null");
  if (extent.width > pointer.pitch)
    reject(hipErrorInvalidPitchValue, "the rows have ", extent.width, " bytes, and the pitch is ",
           pointer.pitch);
  require(position.x <= pointer.pitch - extent.width, "the rows end beyond the pitch");
  require((extent.depth == 1 && position.z == 0) ||
              (extent.height <= pointer.ysize && position.y <= pointer.ysize - extent.height),
          "the rows end beyond their slice");
}

bool isEmpty(const hipExtent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

void* placeIn(const void* symbol, u64 size, u64 offset) {
  const device::Module::Variable variable = variableOf(symbol);
  if (offset <= variable.size && size <= variable.size - offset) return pointerTo(variable.address + offset);
  runtime().report(Finding::Kind::OutOfBounds,
                   cat("copy of ", size, " bytes at offset ", offset, " in a variable of ", variable.size));
  fail(hipErrorInvalidValue);
}

/// Even an asynchronous copy waits if a side is pageable.
void copyLater(const CopyCommand& copy, hipStream_t handle) {
  Stream& stream = Stream::of(handle);
  if (isEmpty(copy.extent)) return;
  stream.submit(copy);
  if (!stream.capture &&
      (sideOf(copy.dstPtr.ptr) == Side::Pageable || sideOf(copy.srcPtr.ptr) == Side::Pageable))
    stream.wait();
}

void copyNow(const CopyCommand& copy, hipStream_t handle = nullptr) {
  Stream& stream = Stream::of(handle);
  if (isEmpty(copy.extent)) return;
  stream.order();
  stream.submit(copy);
  if (release().waitsForDeviceTransfers || sideOf(copy.dstPtr.ptr) != Side::Device ||
      sideOf(copy.srcPtr.ptr) != Side::Device)
    stream.wait();
}

CopyCommand rows(void* to, u64 toPitch, const void* from, u64 fromPitch, u64 width, u64 height,
                 hipMemcpyKind kind) {
  return copyCommand({.srcPtr = {const_cast<void*>(from), fromPitch, width, height},
                      .dstPtr = {to, toPitch, width, height},
                      .extent = {width, height, 1},
                      .kind = kind});
}

CopyCommand betweenPeers(void* to, int toDevice, const void* from, int fromDevice, u64 size) {
  requireDevice(toDevice);
  requireDevice(fromDevice);
  return copyCommand(to, from, size, hipMemcpyDefault);
}

/// One half of `HIP_MEMCPY3D`.
template <class Size>
struct DriverSide {
  hipPitchedPtr pointer(const hipExtent& extent) const {
    const MemoryTypes& types = release().memoryTypes;
    if (type == types.array) lacks("an array");
    require(type == types.host || type == types.device || type == types.unified,
            "there is no such memory type");
    return {type == types.host ? const_cast<void*>(host) : device, pitch != 0 ? pitch : x + extent.width,
            extent.width, height != 0 ? height : y + extent.height};
  }

  Size x, y, z, level;
  int type;
  const void* host;
  void* device;
  void* array;
  Size pitch, height;
};

template <class Size>
struct DriverCopy {
  CopyCommand command() const {
    const hipExtent extent{width, height, depth};
    return copyCommand({.srcPos = {from.x, from.y, from.z},
                        .srcPtr = from.pointer(extent),
                        .dstPos = {to.x, to.y, to.z},
                        .dstPtr = to.pointer(extent),
                        .extent = extent,
                        .kind = hipMemcpyDefault});
  }

  DriverSide<Size> from, to;
  Size width, height, depth;
};
static_assert(sizeof(DriverCopy<u32>) == sizeof(HIP_MEMCPY3D));

CopyCommand driverCopy(const HIP_MEMCPY3D* copy) {
  given(copy);
  return release().hasWideCopySizes ? reinterpret_cast<const DriverCopy<u64>*>(copy)->command()
                                    : reinterpret_cast<const DriverCopy<u32>*>(copy)->command();
}

CopyCommand driverCopy(const hip_Memcpy2D* copy) {
  const hip_Memcpy2D& it = given(copy);
  return DriverCopy<u64>{{it.srcXInBytes, it.srcY, 0, 0, std::bit_cast<int>(it.srcMemoryType), it.srcHost,
                          it.srcDevice, it.srcArray, it.srcPitch, 0},
                         {it.dstXInBytes, it.dstY, 0, 0, std::bit_cast<int>(it.dstMemoryType), it.dstHost,
                          it.dstDevice, it.dstArray, it.dstPitch, 0},
                         it.WidthInBytes,
                         it.Height,
                         1}
      .command();
}

}  // namespace

host::Region regionOf(const hipPitchedPtr& pointer, const hipPos& position) {
  host::Region region = runtime().regionOf(pointer.ptr, pointer.pitch, pointer.pitch * pointer.ysize);
  region.address += position.x + position.y * region.rowPitch + position.z * region.slicePitch;
  return region;
}

CopyCommand copyCommand(const hipMemcpy3DParms& it) {
  if (it.srcArray || it.dstArray) lacks("an array");
  const int kind = std::bit_cast<int>(it.kind);
  if ((kind < 0 || kind > hipMemcpyDefault) && kind != kDeviceToDeviceByEngine)
    reject(hipErrorInvalidMemcpyDirection, "there is no direction ", kind);
  if (isEmpty(it.extent)) return {it};
  checkPitch(it.srcPtr, it.srcPos, it.extent);
  checkPitch(it.dstPtr, it.dstPos, it.extent);
  if (kind < hipMemcpyDefault && runtime().settings().checks) {
    checkSide("source", it.srcPtr.ptr, kind == hipMemcpyDeviceToHost || kind == hipMemcpyDeviceToDevice);
    checkSide("destination", it.dstPtr.ptr, kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToDevice);
  }
  return {it};
}

CopyCommand copyCommand(void* to, const void* from, u64 size, hipMemcpyKind kind) {
  return rows(to, size, from, size, size, 1, kind);
}

CopyCommand copyToSymbol(const void* symbol, const void* from, u64 size, u64 offset, hipMemcpyKind kind) {
  if (kind == hipMemcpyHostToHost || kind == hipMemcpyDeviceToHost)
    reject(hipErrorInvalidMemcpyDirection, "a copy to a variable goes to the device");
  return copyCommand(placeIn(symbol, size, offset), from, size, kind);
}

CopyCommand copyFromSymbol(void* to, const void* symbol, u64 size, u64 offset, hipMemcpyKind kind) {
  if (kind == hipMemcpyHostToHost || kind == hipMemcpyHostToDevice)
    reject(hipErrorInvalidMemcpyDirection, "a copy from a variable comes from the device");
  return copyCommand(to, placeIn(symbol, size, offset), size, kind);
}

extern "C" {

hipError_t hipMemcpy(void* to, const void* from, std::size_t size, hipMemcpyKind kind) {
  return api([&] { copyNow(copyCommand(to, from, size, kind)); });
}

hipError_t hipMemcpyWithStream(void* to, const void* from, std::size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
  return api([&] { copyNow(copyCommand(to, from, size, kind), stream); });
}

hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return api([&] { copyLater(copyCommand(to, from, size, kind), stream); });
}

hipError_t hipMemcpyHtoD(void* to, void* from, std::size_t size) {
  return api([&] { copyNow(copyCommand(to, from, size, hipMemcpyHostToDevice)); });
}

hipError_t hipMemcpyDtoH(void* to, void* from, std::size_t size) {
  return api([&] { copyNow(copyCommand(to, from, size, hipMemcpyDeviceToHost)); });
}

hipError_t hipMemcpyDtoD(void* to, void* from, std::size_t size) {
  return api([&] { copyNow(copyCommand(to, from, size, hipMemcpyDeviceToDevice)); });
}

hipError_t hipMemcpyHtoDAsync(void* to, void* from, std::size_t size, hipStream_t stream) {
  return api([&] { copyLater(copyCommand(to, from, size, hipMemcpyHostToDevice), stream); });
}

hipError_t hipMemcpyDtoHAsync(void* to, void* from, std::size_t size, hipStream_t stream) {
  return api([&] { copyLater(copyCommand(to, from, size, hipMemcpyDeviceToHost), stream); });
}

hipError_t hipMemcpyDtoDAsync(void* to, void* from, std::size_t size, hipStream_t stream) {
  return api([&] { copyLater(copyCommand(to, from, size, hipMemcpyDeviceToDevice), stream); });
}

hipError_t hipMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice, std::size_t size) {
  return api([&] { copyNow(betweenPeers(to, toDevice, from, fromDevice, size)); });
}

hipError_t hipMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, std::size_t size,
                              hipStream_t stream) {
  return api([&] { copyLater(betweenPeers(to, toDevice, from, fromDevice, size), stream); });
}

hipError_t hipMemcpyToSymbol(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                             hipMemcpyKind kind) {
  return api([&] { copyNow(copyToSymbol(symbol, from, size, offset, kind)); });
}

hipError_t hipMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t size, std::size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream) {
  return api([&] { copyLater(copyToSymbol(symbol, from, size, offset, kind), stream); });
}

hipError_t hipMemcpyFromSymbol(void* to, const void* symbol, std::size_t size, std::size_t offset,
                               hipMemcpyKind kind) {
  return api([&] { copyNow(copyFromSymbol(to, symbol, size, offset, kind)); });
}

hipError_t hipMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t size, std::size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream) {
  return api([&] { copyLater(copyFromSymbol(to, symbol, size, offset, kind), stream); });
}

hipError_t hipMemcpy2D(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                       std::size_t width, std::size_t height, hipMemcpyKind kind) {
  return api([&] { copyNow(rows(to, toPitch, from, fromPitch, width, height, kind)); });
}

hipError_t hipMemcpy2DAsync(void* to, std::size_t toPitch, const void* from, std::size_t fromPitch,
                            std::size_t width, std::size_t height, hipMemcpyKind kind, hipStream_t stream) {
  return api([&] { copyLater(rows(to, toPitch, from, fromPitch, width, height, kind), stream); });
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy) {
  return api([&] { copyNow(copyCommand(given(copy))); });
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream) {
  return api([&] { copyLater(copyCommand(given(copy)), stream); });
}

hipError_t hipMemcpyParam2D(const hip_Memcpy2D* copy) {
  return api([&] { copyNow(driverCopy(copy)); });
}

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D* copy) {
  return api([&] { copyNow(driverCopy(copy)); });
}

hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D* copy, hipStream_t stream) {
  return api([&] { copyLater(driverCopy(copy), stream); });
}

hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D* copy) {
  return api([&] { copyNow(driverCopy(copy)); });
}

hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D* copy, hipStream_t stream) {
  return api([&] { copyLater(driverCopy(copy), stream); });
}
}

}  // namespace lockstep::sim::hip
