#include "sim/hip/releases.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

bool isEmpty(const FillCommand& fill) { return std::ranges::count(fill.box, 0) != 0; }

FillCommand rows(void* start, u64 pitch, u64 value, u32 valueBytes, u64 count, u64 height) {
  require(count <= ~u64{0} / valueBytes, "the count is too large");
  return {start, {count * valueBytes, height, 1}, value, valueBytes, pitch};
}

FillCommand row(void* start, u64 value, u32 valueBytes, u64 count) {
  return rows(start, count * valueBytes, value, valueBytes, count, 1);
}

FillCommand box(const hipPitchedPtr& to, u64 value, const hipExtent& extent) {
  return {to.ptr, {extent.width, extent.height, extent.depth}, value, 1, to.pitch, to.pitch * to.ysize};
}

void fillLater(const FillCommand& fill, hipStream_t handle) {
  Stream& stream = Stream::of(handle);
  if (!isEmpty(fill)) stream.submit(checked(fill));
}

void fillNow(const FillCommand& fill) {
  if (isEmpty(fill)) return;
  Stream& stream = Stream::of(nullptr);
  stream.order();
  stream.submit(checked(fill));
  const host::Allocation* it = runtime().allocationAt(addressOf(fill.start));
  if (release().waitsForDeviceTransfers || (it && it->placement != host::Placement::Device)) stream.wait();
}

}  // namespace

FillCommand checked(const FillCommand& fill) {
  require(runtime().regionOf(fill.start).isOnDevice || runtime().allocationAt(addressOf(fill.start)),
          "the pointer is null, or to the host's own memory");
  require(fill.box[1] * fill.box[2] <= 1 || fill.box[0] <= fill.rowPitch,
          "the rows are wider than the pitch");
  require(fill.box[2] <= 1 || fill.box[1] * fill.rowPitch <= fill.slicePitch,
          "the rows end beyond their slice");
  return fill;
}

extern "C" {

hipError_t hipMemset(void* start, int value, std::size_t size) {
  return api([&] { fillNow(row(start, value, 1, size)); });
}

hipError_t hipMemsetAsync(void* start, int value, std::size_t size, hipStream_t stream) {
  return api([&] { fillLater(row(start, value, 1, size), stream); });
}

hipError_t hipMemsetD8(void* start, u8 value, std::size_t count) {
  return api([&] { fillNow(row(start, value, 1, count)); });
}

hipError_t hipMemsetD8Async(void* start, u8 value, std::size_t count, hipStream_t stream) {
  return api([&] { fillLater(row(start, value, 1, count), stream); });
}

hipError_t hipMemsetD16(void* start, u16 value, std::size_t count) {
  return api([&] { fillNow(row(start, value, 2, count)); });
}

hipError_t hipMemsetD16Async(void* start, u16 value, std::size_t count, hipStream_t stream) {
  return api([&] { fillLater(row(start, value, 2, count), stream); });
}

hipError_t hipMemsetD32(void* start, int value, std::size_t count) {
  return api([&] { fillNow(row(start, value, 4, count)); });
}

hipError_t hipMemsetD32Async(void* start, int value, std::size_t count, hipStream_t stream) {
  return api([&] { fillLater(row(start, value, 4, count), stream); });
}

hipError_t hipMemset2D(void* start, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return api([&] { fillNow(rows(start, pitch, value, 1, width, height)); });
}

hipError_t hipMemset2DAsync(void* start, std::size_t pitch, int value, std::size_t width, std::size_t height,
                            hipStream_t stream) {
  return api([&] { fillLater(rows(start, pitch, value, 1, width, height), stream); });
}

hipError_t hipMemsetD2D8(void* start, std::size_t pitch, u8 value, std::size_t width, std::size_t height) {
  return api([&] { fillNow(rows(start, pitch, value, 1, width, height)); });
}

hipError_t hipMemsetD2D8Async(void* start, std::size_t pitch, u8 value, std::size_t width, std::size_t height,
                              hipStream_t stream) {
  return api([&] { fillLater(rows(start, pitch, value, 1, width, height), stream); });
}

hipError_t hipMemsetD2D16(void* start, std::size_t pitch, u16 value, std::size_t width, std::size_t height) {
  return api([&] { fillNow(rows(start, pitch, value, 2, width, height)); });
}

hipError_t hipMemsetD2D16Async(void* start, std::size_t pitch, u16 value, std::size_t width,
                               std::size_t height, hipStream_t stream) {
  return api([&] { fillLater(rows(start, pitch, value, 2, width, height), stream); });
}

hipError_t hipMemsetD2D32(void* start, std::size_t pitch, u32 value, std::size_t width, std::size_t height) {
  return api([&] { fillNow(rows(start, pitch, value, 4, width, height)); });
}

hipError_t hipMemsetD2D32Async(void* start, std::size_t pitch, u32 value, std::size_t width,
                               std::size_t height, hipStream_t stream) {
  return api([&] { fillLater(rows(start, pitch, value, 4, width, height), stream); });
}

hipError_t hipMemset3D(hipPitchedPtr to, int value, hipExtent extent) {
  return api([&] { fillNow(box(to, value, extent)); });
}

hipError_t hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream) {
  return api([&] { fillLater(box(to, value, extent), stream); });
}

hipError_t hipStreamWriteValue32(hipStream_t stream, void* place, u32 value, unsigned /*flags*/) {
  return api([&] { fillLater(row(place, value, 4, 1), stream); });
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* place, u64 value, unsigned /*flags*/) {
  return api([&] { fillLater(row(place, value, 8, 1), stream); });
}
}

}  // namespace lockstep::sim::hip
