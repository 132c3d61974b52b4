// The API's many ways to launch a kernel.

#include "sim/hip/modules.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {

/// These three are from release 7.
struct LaunchAttribute {
  int id;
  alignas(8) int value;
  char rest[60];
};

struct LaunchConfiguration {
  dim3 grid;
  dim3 block;
  std::size_t sharedBytes;
  hipStream_t stream;
  const LaunchAttribute* attributes;
  unsigned attributeCount;
};

struct DriverLaunchConfiguration {
  dim3 grid;
  dim3 block;
  unsigned sharedBytes;
  hipStream_t stream;
  const LaunchAttribute* attributes;
  unsigned attributeCount;
};

namespace {

using Place = isel::KernelArgument::Kind;
using Sizes = std::array<u64, 3>;

Extent extentOf(const dim3& size) { return {size.x, size.y, size.z}; }

Grid gridOf(const Sizes& global, const Extent& local, hipError_t error) {
  Grid grid{.local = local};
  if (std::ranges::count(local, 0) != 0) reject(error, "the block of ", spell(local), " threads is empty");
  if (std::ranges::count(global, 0) != 0) reject(error, "the grid has no blocks");
  if (std::ranges::max(local) > kMaxGroupSize || grid.groupSize() > kMaxGroupSize)
    reject(error, "the block has ", spell(local), " threads, and the limit is ", kMaxGroupSize, " in all");
  for (u32 axis = 0; axis < 3; ++axis) {
    if (global[axis] > ~u32{0})
      reject(error, "the grid has ", global[axis], " threads in ", "xyz"[axis], ", and the limit is ",
             ~u32{0});
    grid.global[axis] = global[axis];
    if (global[axis] > 1) grid.dimensions = axis + 1;
    if (global[axis] % local[axis] != 0) grid.isUniform = false;
  }
  return grid;
}

Grid gridOf(const Configuration& it, hipError_t error) {
  return gridOf({u64{it.grid.x} * it.block.x, u64{it.grid.y} * it.block.y, u64{it.grid.z} * it.block.z},
                extentOf(it.block), error);
}

std::span<const u8> bufferIn(void** extra) {
  const u8* bytes = nullptr;
  const std::size_t* size = nullptr;
  for (; *extra && *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER) {
      bytes = static_cast<const u8*>(extra[1]);
    } else {
      require(*extra == HIP_LAUNCH_PARAM_BUFFER_SIZE, "`extra` has an unknown key");
      size = static_cast<const std::size_t*>(extra[1]);
    }
  }
  return {bytes, bytes && size ? *size : 0};
}

LaunchArgument argumentOf(const isel::KernelArgument& place, const void* value) {
  const auto* bytes = static_cast<const u8*>(value);
  if (place.kind == Place::Value) return {.bytes = {bytes, bytes + place.size}};
  if (place.kind == Place::LocalPointer) lacks("a parameter that points to local memory");
  LaunchArgument pointer;
  std::memcpy(&pointer.address, value, sizeof pointer.address);
  pointer.kind = pointer.address == 0 ? LaunchArgument::Kind::Null : LaunchArgument::Kind::Address;
  return pointer;
}

std::vector<LaunchArgument> argumentsOf(const device::Kernel& kernel, void** values, void** extra) {
  require(!values || !extra, "the arguments are given in two ways");
  if (!kernel.parameters) lacks("a kernel without metadata");
  const std::span<const u8> buffer = extra ? bufferIn(extra) : std::span<const u8>();
  std::vector<LaunchArgument> arguments;
  arguments.reserve(kernel.parameters->size());
  for (const device::Parameter& parameter : *kernel.parameters) {
    const isel::KernelArgument& place = parameter.place;
    if (values ? !values[arguments.size()] : place.offset + place.size > buffer.size())
      reject(hipErrorInvalidValue, kernel.name, " gets no value for parameter ", arguments.size());
    arguments.push_back(argumentOf(place, values ? values[arguments.size()] : &buffer[place.offset]));
  }
  return arguments;
}

KernelCommand commandOf(const void* named, const Grid& grid, u64 sharedBytes, void** values, void** extra) {
  Function& function = Function::of(named);
  const device::Kernel& kernel = function.kernel();
  if (grid.groupSize() > function.maxGroupSize())
    reject(hipErrorLaunchFailure, "the block has ", grid.groupSize(), " threads, and ", kernel.name,
           " was compiled for at most ", function.maxGroupSize());
  const u32 most = runtime().device().target().gpu.localBytes;
  if (sharedBytes > most || function.info().localBytes + sharedBytes > most)
    reject(hipErrorInvalidValue, kernel.name, " needs ", function.info().localBytes, " + ", sharedBytes,
           " bytes of shared memory, and the limit is ", most);
  return {share(function),
          named,
          {.grid = grid,
           .arguments = argumentsOf(kernel, values, extra),
           .dynamicLocalBytes = static_cast<u32>(sharedBytes)}};
}

/// The module API has another error for a bad grid.
KernelCommand moduleCommand(hipFunction_t function, const Configuration& it, void** values, void** extra) {
  get<Function>(function);
  return commandOf(function, gridOf(it, hipErrorInvalidValue), it.sharedBytes, values, extra);
}

KernelCommand cooperative(KernelCommand command) {
  Launch& launch = command.launch;
  const u64 most = u64{Runtime::kComputeUnits} *
                   command.function->groupsPerUnit(launch.grid.groupSize(), launch.dynamicLocalBytes);
  if (launch.grid.groupCount() > most)
    reject(hipErrorCooperativeLaunchTooLarge, "the grid has ", launch.grid.groupCount(), " blocks, and only ",
           most, " can run at once");
  launch.isCooperative = true;
  return command;
}

KernelCommand withAttributes(KernelCommand command, const LaunchAttribute* attributes, u32 count) {
  // The window of cached memory, the policy of waits, the priority, and two for domains of fences.
  constexpr int kHints[] = {0, 1, 3, 8, 9, 10};
  for (u32 i = 0; i < count; ++i) {
    const LaunchAttribute& it = (&given(attributes))[i];
    if (it.id == hipKernelNodeAttributeCooperative) {
      if (it.value != 0) command = cooperative(std::move(command));
    } else if (std::ranges::count(kHints, it.id) == 0) {
      lacks(cat("the launch attribute ", it.id));
    }
  }
  return command;
}

void launchBetween(hipEvent_t start, KernelCommand command, hipEvent_t stop, hipStream_t handle) {
  Stream& stream = Stream::of(handle);
  if (start) record(get<Event>(start), stream);
  stream.submit(std::move(command));
  if (stop && lasting<Fault>().code == hipSuccess) record(get<Event>(stop), stream);
}

const hipLaunchParams& onlyLaunch(const hipLaunchParams* launches, int count) {
  require(count == 1, "there is one device, so there must be one launch");
  return given(launches);
}

Configuration popConfiguration() {
  auto& stack = Thread::current().configurations;
  if (stack.empty()) reject(hipErrorMissingConfiguration, "the launch has no configuration");
  const Configuration top = stack.back();
  stack.pop_back();
  return top;
}

}  // namespace

KernelCommand kernelCommand(const void* function, const Configuration& it, void** arguments, void** extra) {
  return commandOf(function, gridOf(it, hipErrorInvalidConfiguration), it.sharedBytes, arguments, extra);
}

extern "C" {

// Every launch makes these two calls, which need no lock.
// NOLINTBEGIN(bugprone-reserved-identifier)
hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, hipStream_t stream) {
  Thread::current().configurations.push_back({grid, block, shared, stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared, hipStream_t* stream) {
  if (Thread::current().configurations.empty()) return api(popConfiguration);
  const Configuration it = popConfiguration();
  std::tie(*grid, *block, *shared, *stream) = std::tie(it.grid, it.block, it.sharedBytes, it.stream);
  return hipSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)

hipError_t hipLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                           hipStream_t stream) {
  return api([&] { Stream::of(stream).submit(kernelCommand(function, {grid, block, shared}, arguments)); });
}

hipError_t hipExtLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                              std::size_t shared, hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                              int /*flags*/) {
  return api(
      [&] { launchBetween(start, kernelCommand(function, {grid, block, shared}, arguments), stop, stream); });
}

hipError_t hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared, hipStream_t stream) {
  return api([&] {
    Stream::of(stream).submit(cooperative(kernelCommand(function, {grid, block, shared}, arguments)));
  });
}

hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams* launches, int count, unsigned /*flags*/) {
  return api([&] {
    const hipLaunchParams& it = onlyLaunch(launches, count);
    Stream::of(it.stream).submit(kernelCommand(it.func, {it.gridDim, it.blockDim, it.sharedMem}, it.args));
  });
}

hipError_t hipLaunchKernelExC(const LaunchConfiguration* configuration, const void* function,
                              void** arguments) {
  return api([&] {
    const LaunchConfiguration& it = given(configuration);
    Stream::of(it.stream).submit(
        withAttributes(kernelCommand(function, {it.grid, it.block, it.sharedBytes}, arguments), it.attributes,
                       it.attributeCount));
  });
}

hipError_t hipDrvLaunchKernelEx(const DriverLaunchConfiguration* configuration, hipFunction_t function,
                                void** arguments, void** extra) {
  return api([&] {
    const DriverLaunchConfiguration& it = given(configuration);
    Stream::of(it.stream).submit(
        withAttributes(moduleCommand(function, {it.grid, it.block, it.sharedBytes}, arguments, extra),
                       it.attributes, it.attributeCount));
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, u32 gridX, u32 gridY, u32 gridZ, u32 blockX,
                                 u32 blockY, u32 blockZ, u32 shared, hipStream_t stream, void** arguments,
                                 void** extra) {
  return api([&] {
    Stream::of(stream).submit(
        moduleCommand(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, shared}, arguments, extra));
  });
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, u32 gridX, u32 gridY, u32 gridZ,
                                            u32 blockX, u32 blockY, u32 blockZ, u32 shared,
                                            hipStream_t stream, void** arguments) {
  return api([&] {
    Stream::of(stream).submit(cooperative(moduleCommand(
        function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, shared}, arguments, nullptr)));
  });
}

// Its grid counts work-items, and need not hold whole groups.
hipError_t hipExtModuleLaunchKernel(hipFunction_t function, u32 globalX, u32 globalY, u32 globalZ, u32 localX,
                                    u32 localY, u32 localZ, std::size_t shared, hipStream_t stream,
                                    void** arguments, void** extra, hipEvent_t start, hipEvent_t stop,
                                    u32 /*flags*/) {
  return api([&] {
    const Grid grid =
        gridOf({globalX, globalY, globalZ},
               {std::min(localX, globalX), std::min(localY, globalY), std::min(localZ, globalZ)},
               hipErrorInvalidValue);
    launchBetween(start, commandOf(function, grid, shared, arguments, extra), stop, stream);
  });
}

hipError_t hipHccModuleLaunchKernel(hipFunction_t function, u32 globalX, u32 globalY, u32 globalZ, u32 localX,
                                    u32 localY, u32 localZ, std::size_t shared, hipStream_t stream,
                                    void** arguments, void** extra, hipEvent_t start, hipEvent_t stop) {
  const host::Call call(__func__);
  return hipExtModuleLaunchKernel(function, globalX, globalY, globalZ, localX, localY, localZ, shared, stream,
                                  arguments, extra, start, stop, 0);
}

// Before release 7, these two had C++ linkage.
decltype(hipExtModuleLaunchKernel) extLaunchOfCxx __asm__(
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j")
    __attribute__((alias("hipExtModuleLaunchKernel")));
decltype(hipHccModuleLaunchKernel) hccLaunchOfCxx __asm__(
    "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_")
    __attribute__((alias("hipHccModuleLaunchKernel")));

hipError_t hipConfigureCall(dim3 grid, dim3 block, std::size_t shared, hipStream_t stream) {
  return api([&] { Thread::current().configurations.push_back({grid, block, shared, stream}); });
}

hipError_t hipSetupArgument(const void* value, std::size_t size, std::size_t offset) {
  constexpr u64 kMaxBytes = 1 << 20;
  return api([&] {
    require(size <= kMaxBytes && offset <= kMaxBytes, "the arguments are too large");
    std::vector<u8>& bytes = Thread::current().arguments;
    bytes.resize(std::max(bytes.size(), offset + size));
    std::copy_n(&given(static_cast<const u8*>(value)), size, bytes.data() + offset);
  });
}

hipError_t hipLaunchByPtr(const void* function) {
  return api([&] {
    const Configuration it = popConfiguration();
    std::vector<u8> bytes = std::exchange(Thread::current().arguments, {});
    std::size_t size = bytes.size();
    void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, bytes.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    Stream::of(it.stream).submit(kernelCommand(function, it, nullptr, extra));
  });
}
}

}  // namespace lockstep::sim::hip
