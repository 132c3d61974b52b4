#include "sim/wave/arguments.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::sim::wave {
namespace {

using isel::KernelArgument;
using isel::KernelInfo;
using Place = KernelArgument::Kind;
using Given = LaunchArgument::Kind;

constexpr u32 kBareHeaderBytes = 36;
constexpr u32 kTrailerBytes = 16;
constexpr u32 kLocalPointerBytes = 4;
constexpr u32 kMaxSegmentBytes = 1 << 20;

std::string nameOf(const KernelArgument& place, std::size_t index) {
  const std::string known =
      cat(place.typeName, place.typeName.empty() || place.name.empty() ? "" : " ", place.name);
  return cat("parameter ", index, known.empty() ? "" : cat(" (", known, ')'));
}

void checkArgument(const KernelArgument& place, const LaunchArgument& given, std::size_t index) {
  const std::string name = nameOf(place, index);
  if (place.kind == Place::LocalPointer) {
    if (given.kind != Given::Local && given.kind != Given::Null)
      badInput(name, " needs local memory, as in local[1024]");
  } else if (place.kind == Place::GlobalPointer) {
    if (given.kind == Given::Value || given.kind == Given::Local)
      badInput(name, " needs a buffer, as in f32[0; 256]");
  } else if (given.kind != Given::Value) {
    badInput(name, " needs a value, not a pointer");
  } else if (given.bytes.size() != place.size) {
    badInput(name, " has ", place.size, " bytes, and its value has ", given.bytes.size());
  }
}

void addAxes(ArgumentLayout& layout, Place kind, u32 offset) {
  for (u8 axis = 0; axis < 3; ++axis) layout.hidden.push_back({kind, axis, offset + 4 * axis, 4});
}

void followList(ArgumentLayout& layout, const KernelInfo& kernel, const Launch& launch) {
  for (const KernelArgument& place : kernel.arguments)
    (place.isHidden() ? layout.hidden : layout.own).push_back(place);
  checkArguments(layout.own, launch);
}

void followRule(ArgumentLayout& layout, const KernelInfo& kernel, const Launch& launch,
                unsigned pointerBytes) {
  const u32 start = kernel.abi == KernelInfo::Abi::Bare ? kBareHeaderBytes : 0;
  u64 end = 0;
  for (const LaunchArgument& given : launch.arguments) {
    const bool isValue = given.kind == Given::Value;
    const u64 size = isValue                      ? given.bytes.size()
                     : given.kind == Given::Local ? kLocalPointerBytes
                                                  : pointerBytes;
    end = alignUp(end, isValue && given.alignment != 0 ? given.alignment : std::bit_ceil(size));
    if (end + size > kMaxSegmentBytes)
      badInput(given.name, " ends beyond ", kMaxSegmentBytes, " bytes of arguments");
    layout.own.push_back({.offset = static_cast<u32>(start + end), .size = static_cast<u32>(size)});
    end += size;
  }
  const auto trailer = static_cast<u32>(start + alignUp(end, 4));
  // The trailer is left out of the size if the kernel does not read it.
  if (kernel.abi == KernelInfo::Abi::Mesa && kernel.argumentBytes != trailer + kTrailerBytes &&
      kernel.argumentBytes != trailer) {
    badInput("the arguments fill ", trailer, " bytes, and ", launch.kernel, " has ", kernel.argumentBytes,
             ", of which ", kTrailerBytes, " may be hidden; check their number and types");
  }
  layout.hidden.push_back({Place::Dimensions, 0, trailer, 4});
  addAxes(layout, Place::GlobalOffset, trailer + 4);
}

u64 hiddenValue(const KernelArgument& place, const Launch& launch, u64 queue,
                const ServiceAddresses& services) {
  const Grid& grid = launch.grid;
  switch (place.kind) {
    case Place::GroupCount: return grid.global[place.axis] / grid.local[place.axis];
    case Place::Remainder: return grid.global[place.axis] % grid.local[place.axis];
    case Place::GlobalSize: return grid.global[place.axis];
    case Place::GroupSize: return grid.local[place.axis];
    case Place::GlobalOffset: return grid.offset[place.axis];
    case Place::Dimensions: return grid.dimensions;
    case Place::DynamicLocalBytes: return launch.dynamicLocalBytes;
    case Place::LocalAperture: return kLocalAperture;
    case Place::PrivateAperture: return kPrivateAperture;
    case Place::Queue: return queue;
    case Place::PrintfBuffer: return services.printfBuffer;
    case Place::HostcallBuffer: return services.hostcallBuffer;
    case Place::Heap: return services.heap;
    case Place::GridSync: return launch.isCooperative ? services.gridSync : 0;
    case Place::Value:
    case Place::GlobalPointer:
    case Place::LocalPointer:
    case Place::Zero: break;
  }
  return 0;
}

void put(std::vector<u8>& bytes, u32 offset, u64 value, u32 size) {
  storeNumber(bytes.data() + offset, value, std::min(size, 8U), false);
}

}  // namespace

void checkArguments(std::span<const KernelArgument> parameters, const Launch& launch) {
  const std::size_t count = launch.arguments.size();
  if (count != parameters.size()) {
    badInput(launch.kernel, " takes ", parameters.size(), parameters.size() == 1 ? " argument" : " arguments",
             ", not ", count,
             count < parameters.size() ? cat("; ", nameOf(parameters[count], count), " has none") : "");
  }
  for (std::size_t i = 0; i < count; ++i) checkArgument(parameters[i], launch.arguments[i], i);
}

ArgumentLayout layOutArguments(const KernelInfo& kernel, const Launch& launch, unsigned pointerBytes) {
  ArgumentLayout layout;
  if (kernel.abi == KernelInfo::Abi::Bare) {
    addAxes(layout, Place::GroupCount, 0);
    addAxes(layout, Place::GlobalSize, 12);
    addAxes(layout, Place::GroupSize, 24);
  }
  kernel.listsArguments ? followList(layout, kernel, launch)
                        : followRule(layout, kernel, launch, pointerBytes);
  u64 size = kernel.argumentBytes;
  for (const auto* places : {&layout.own, &layout.hidden}) {
    for (const KernelArgument& place : *places) size = std::max(size, u64{place.offset} + place.size);
  }
  if (size > kMaxSegmentBytes)
    badInput(launch.kernel, " has more than ", kMaxSegmentBytes, " bytes of arguments");
  layout.size = size;
  return layout;
}

std::vector<u8> fillArguments(const ArgumentLayout& layout, const Launch& launch,
                              std::span<const u64> pointers, u64 queue, const ServiceAddresses& services) {
  // A scalar load takes up to 64 bytes at once, however few of them it needs.
  std::vector<u8> bytes(layout.size + 64);
  for (std::size_t i = 0; i < layout.own.size(); ++i) {
    if (launch.arguments[i].kind == Given::Value) {
      std::ranges::copy(launch.arguments[i].bytes, bytes.begin() + layout.own[i].offset);
    } else {
      put(bytes, layout.own[i].offset, pointers[i], layout.own[i].size);
    }
  }
  for (const KernelArgument& place : layout.hidden)
    put(bytes, place.offset, hiddenValue(place, launch, queue, services), place.size);
  return bytes;
}

std::vector<u8> makePacket(const Grid& grid, const KernelStart& start, u32 localBytes) {
  constexpr u32 kKernelDispatch = 2;
  std::vector<u8> packet(64);
  put(packet, 0, kKernelDispatch, 2);
  put(packet, 2, grid.dimensions, 2);
  for (u32 axis = 0; axis < 3; ++axis) {
    put(packet, 4 + 2 * axis, grid.local[axis], 2);
    put(packet, 12 + 4 * axis, grid.global[axis], 4);
  }
  put(packet, 24, start.privateBytes, 4);
  put(packet, 28, localBytes, 4);
  put(packet, 40, start.arguments, 8);
  return packet;
}

std::vector<u8> makeQueue() {
  std::vector<u8> queue(256);
  put(queue, 0x40, kLocalAperture, 4);
  put(queue, 0x44, kPrivateAperture, 4);
  return queue;
}

}  // namespace lockstep::sim::wave
