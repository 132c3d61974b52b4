// The commands that launch kernels.
#include "sim/opencl/kernel.h"
#include "sim/opencl/queue.h"

namespace lockstep::sim::opencl {
namespace {

constexpr u64 kMaxIndex = std::numeric_limits<u32>::max();

bool needsUniformGroups(const Kernel& kernel) {
  const Code& code = kernel.program->code;
  if (code.units.empty()) return kernel.info.hasUniformGroups;
  return std::ranges::any_of(code.units,
                             [](const Unit& unit) { return unit.parsedOptions().hasUniformGroups; });
}

/// The largest sizes that divide the grid, from the first axis on.
void chooseLocalSize(Grid& grid, u32 room) {
  for (u32 axis = 0; axis < grid.dimensions; ++axis) {
    u32& size = grid.local[axis] = std::min(room, grid.global[axis]);
    while (grid.global[axis] % size != 0) --size;
    room /= size;
  }
}

void takeLocalSize(Grid& grid, const Kernel& kernel, const size_t* local) {
  const u32 most = kernel.maxGroupSize();
  for (u32 axis = 0; axis < grid.dimensions; ++axis) {
    if (local[axis] == 0) invalid(CL_INVALID_WORK_GROUP_SIZE, "the local size is 0 in ", "xyz"[axis]);
    grid.local[axis] = std::min<size_t>(local[axis], kMaxGroupSize + 1);
  }
  if (grid.groupSize() <= most) return;
  u64 items = 1;
  for (u32 axis = 0; axis < grid.dimensions; ++axis) items *= local[axis];
  invalid(CL_INVALID_WORK_GROUP_SIZE, "the group has ", items, " work-items, and the limit for ",
          kernel.code.name, " is ", most);
}

/// Nothing if it is empty, which is no error since OpenCL 2.1.
std::optional<Grid> gridOf(const Kernel& kernel, cl_uint dimensions, const size_t* offset,
                           const size_t* global, const size_t* local) {
  if (dimensions < 1 || dimensions > 3)
    invalid(CL_INVALID_WORK_DIMENSION, "the launch has ", dimensions, " dimensions");
  if (!global || std::count(global, global + dimensions, 0) != 0) {
    if (!Device::get().isVersion3) invalid(CL_INVALID_GLOBAL_WORK_SIZE, "the global size is 0");
    return std::nullopt;
  }
  Grid grid{dimensions};
  for (u32 axis = 0; axis < dimensions; ++axis) {
    if (global[axis] > kMaxIndex) lack(CL_INVALID_GLOBAL_WORK_SIZE, "a global size of more than 32 bits");
    if (offset && offset[axis] > kMaxIndex + 1 - global[axis])
      lack(CL_INVALID_GLOBAL_OFFSET, "a global id of more than 32 bits");
    grid.global[axis] = global[axis];
    grid.offset[axis] = offset ? offset[axis] : 0;
  }
  const Extent& required = kernel.info.requiredGroupSize;
  if (local) {
    takeLocalSize(grid, kernel, local);
  } else if (required[0] != 0) {
    std::copy_n(required.begin(), dimensions, grid.local.begin());
  } else {
    chooseLocalSize(grid, kernel.maxGroupSize());
  }
  for (u32 axis = 0; axis < dimensions; ++axis) {
    if (grid.global[axis] % grid.local[axis] != 0) grid.isUniform = needsUniformGroups(kernel);
  }
  std::optional<Error> error = checkGroupSize(kernel.code.name, required, 0, grid);
  if (!error) error = checkGrid(grid);
  if (error) invalid(CL_INVALID_WORK_GROUP_SIZE, error->cause);
  return grid;
}

/// While all of a buffer is mapped for writing it is the host's, and a GPU would not see what the host wrote.
void checkNotMapped(const Buffer& buffer, const Kernel& kernel, std::size_t index) {
  for (const Buffer::Mapping& mapping : buffer.mappings) {
    if (!mapping.writes || mapping.size != buffer.size) continue;
    runtime().report(
        Finding::Kind::Race,
        cat("argument ", index, " of ", kernel.code.name, " is a buffer that is still mapped for writing"),
        {mapping.site->describe("mapped")});
  }
}

/// Fills in the launch's arguments, and gives the buffers among them, with null for the others.
std::vector<Ref<Buffer>> takeArguments(const Kernel& kernel, Launch& launch) {
  std::vector<Ref<Buffer>> buffers;
  for (const Kernel::Argument& argument : kernel.arguments) {
    if (!argument.isSet)
      invalid(CL_INVALID_KERNEL_ARGS, "argument ", buffers.size(), " of ", kernel.code.name, " is not set");
    LaunchArgument& value = launch.arguments.emplace_back(argument.value);
    // A released buffer is only a fault if the kernel uses it, but it must not reach its successor.
    if (!buffers.emplace_back(argument.buffer.lock()) && argument.isBuffer &&
        runtime().allocationAt(value.address))
      value.kind = LaunchArgument::Kind::Null;
  }
  for (std::size_t i = 0; runtime().settings().checks && i < buffers.size(); ++i) {
    if (!buffers[i]) continue;
    checkNotMapped(*buffers[i], kernel, i);
    // The checks know whole allocations, of which another argument may be a writable part.
    launch.arguments[i].isReadOnly =
        !buffers[i]->root().isInSvm && std::ranges::all_of(buffers, [&](const Ref<Buffer>& it) {
          return !it || &it->root() != &buffers[i]->root() || (it->flags & CL_MEM_READ_ONLY) != 0;
        });
  }
  return buffers;
}

void enqueue(Command command, cl_kernel handle, cl_uint dimensions, const size_t* offset,
             const size_t* global, const size_t* local) {
  const Kernel& kernel = *Kernel::find(handle);
  command.context().checkOwns(kernel);
  Launch launch;
  std::vector<Ref<Buffer>> buffers = takeArguments(kernel, launch);
  const std::optional<Grid> grid = gridOf(kernel, dimensions, offset, global, local);
  if (!grid) return command.submit();
  launch.grid = *grid;
  if (const u64 most = Device::get().target.gpu.localBytes; kernel.localBytes() > most)
    invalid(CL_OUT_OF_RESOURCES, kernel.code.name, " needs ", kernel.localBytes(),
            " bytes of local memory, and a group has ", most);
  command.submit([launch = std::move(launch), alive = std::move(buffers), module = kernel.program->module,
                  &code = kernel.code](host::Stream& stream) mutable {
    return runtime().launch(stream, *module, code, launch);
  });
}

void enqueueRange(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                  const size_t* global, const size_t* local, cl_uint count, const cl_event* waitList,
                  cl_event* event) {
  enqueue({queue, CL_COMMAND_NDRANGE_KERNEL, count, waitList, event}, kernel, dimensions, offset, global,
          local);
}

void enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waitList,
                 cl_event* event) {
  const size_t one = 1;
  enqueue({queue, CL_COMMAND_TASK, count, waitList, event}, kernel, 1, nullptr, &one, &one);
}

}  // namespace

void addLaunchCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clEnqueueNDRangeKernel, enqueueRange);
  LOCKSTEP_ENTRY(clEnqueueTask, enqueueTask);
}

}  // namespace lockstep::sim::opencl
