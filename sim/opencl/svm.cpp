// Shared virtual memory, in coarse-grained buffers. The host and the kernels use the same bytes.
#include "sim/opencl/buffer.h"
#include "sim/opencl/queue.h"

namespace lockstep::sim::opencl {
namespace {

using host::Status;
using FreeCallback = void (*)(cl_command_queue, cl_uint, void**, void*);

Command svmCommand(cl_command_queue queue, cl_command_type type, cl_uint count, const cl_event* waitList,
                   cl_event* event) {
  Command command(queue, type, count, waitList, event);
  requireSvm();
  return command;
}

/// Throws unless the range lies inside one live allocation. `action` is as in `maps`.
void checkShared(const void* pointer, u64 size, std::string_view action) {
  const host::Allocation* svm = svmAt(pointer);
  if (!svm) invalid(CL_INVALID_VALUE, "the pointer is not into live shared virtual memory");
  const u64 offset = reinterpret_cast<u64>(pointer) - svm->address;
  if (size <= svm->size - offset) return;
  reject(CL_INVALID_VALUE,
         cat("it ", action, ' ', size, " bytes at offset ", offset, " of an allocation of ", svm->size,
             " bytes"),
         Finding::Kind::OutOfBounds, {svm->allocated->describe("allocated")});
}

void* allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  Context::find(context);
  requireSvm();
  constexpr cl_svm_mem_flags kAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0)
    lack(CL_INVALID_VALUE, "fine-grained shared virtual memory");
  if ((flags & ~kAccess) != 0 || std::popcount(flags) > 1)
    invalid(CL_INVALID_VALUE, Hex{flags}, " are not flags of shared virtual memory");
  if (const u64 most = Device::get().maxAllocation(); size == 0 || size > most)
    invalid(CL_INVALID_BUFFER_SIZE, "the size is ", size, ", and must be from 1 to ", most);
  if (std::popcount(alignment) > 1)
    invalid(CL_INVALID_VALUE, "the alignment ", alignment, " is no power of two");
  const std::optional<u64> address = runtime().allocate(size, host::Placement::Managed);
  if (!address) decline(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  if (alignment != 0 && *address % alignment != 0) {
    runtime().free(*address);
    lack(CL_INVALID_VALUE, cat("an alignment of ", alignment, " bytes"));
  }
  return std::bit_cast<void*>(*address);
}

Status freeOn(host::Stream& stream, void* pointer) {
  if (!pointer) return Status::Ok;
  const auto address = reinterpret_cast<u64>(pointer);
  if (!svmAt(pointer) && runtime().allocationAt(address))
    reject(CL_INVALID_VALUE, "the pointer belongs to a buffer, and is not from clSVMAlloc",
           Finding::Kind::BadFree);
  return runtime().free(address, &stream);
}

/// It does not wait for the commands that use the memory.
void freeNow(cl_context handle, void* pointer) {
  const Ref<Context> context = Context::find(handle);
  freeOn(context->stream, pointer);
  runtime().synchronise(context->stream.now());
}

void enqueueFree(cl_command_queue queue, cl_uint pointerCount, void** pointers, FreeCallback callback,
                 void* data, cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_FREE, count, waitList, event);
  const std::span<void* const> given = listOf(pointerCount, pointers, "the list of pointers");
  command.submit([=, list = std::vector(given.begin(), given.end())](host::Stream& stream) mutable {
    if (callback) {
      runtime().synchronise(stream.now());
      callLater([=]() mutable { callback(queue, list.size(), list.data(), data); });
    } else {
      for (void* pointer : list) freeOn(stream, pointer);
    }
    return Status::Ok;
  });
}

void enqueueCopy(cl_command_queue queue, cl_bool blocks, void* to, const void* from, size_t size,
                 cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_MEMCPY, count, waitList, event);
  require(to, "the destination");
  require(from, "the source");
  if (svmAt(to)) checkShared(to, size, "writes");
  if (svmAt(from)) checkShared(from, size, "reads");
  const auto [low, high] = std::minmax({reinterpret_cast<u64>(to), reinterpret_cast<u64>(from)});
  if (high - low < size) invalid(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  command.submit(
      [=](host::Stream& stream) {
        return runtime().copy(stream, runtime().regionOf(to), runtime().regionOf(from), {size, 1, 1},
                              !blocks);
      },
      blocks);
}

void enqueueFill(cl_command_queue queue, void* to, const void* pattern, size_t patternSize, size_t size,
                 cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_MEMFILL, count, waitList, event);
  require(to, "the destination");
  if (svmAt(to)) checkShared(to, size, "fills");
  command.submit(
      [=, bytes = patternOf(pattern, patternSize, reinterpret_cast<u64>(to), size)](host::Stream& stream) {
        return runtime().fill(stream, runtime().regionOf(to), {size, 1, 1}, bytes);
      });
}

void enqueueMap(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* pointer, size_t size,
                cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_MAP, count, waitList, event);
  if (size == 0) invalid(CL_INVALID_VALUE, "the size is 0");
  checkShared(pointer, size, "maps");
  command.submit(
      [=, writes = mapWrites(flags)](host::Stream& stream) {
        return runtime().map(stream, reinterpret_cast<u64>(pointer), size, writes) ? Status::Ok
                                                                                   : Status::BadAddress;
      },
      blocks);
}

void enqueueUnmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* waitList,
                  cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_UNMAP, count, waitList, event);
  checkShared(pointer, 0, "unmaps");
  command.submit();
}

void enqueueMigrate(cl_command_queue queue, cl_uint pointerCount, const void** pointers, const size_t* sizes,
                    cl_mem_migration_flags flags, cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command = svmCommand(queue, CL_COMMAND_SVM_MIGRATE_MEM, count, waitList, event);
  if (pointerCount == 0 || !pointers) invalid(CL_INVALID_VALUE, "the list of pointers is empty");
  for (cl_uint i = 0; i < pointerCount; ++i) checkShared(pointers[i], sizes ? sizes[i] : 0, "migrates");
  checkMigration(flags);
  command.submit();
}

}  // namespace

void requireSvm() {
  if (!Device::get().isVersion3) lack(CL_INVALID_OPERATION, "shared virtual memory on a GPU with OpenCL 1.2");
}

const host::Allocation* svmAt(const void* pointer) {
  const host::Allocation* found = runtime().allocationAt(reinterpret_cast<u64>(pointer));
  return found && found->placement == host::Placement::Managed ? found : nullptr;
}

void addSvmCalls(cl_icd_dispatch& table) {
  // These two have no status.
  table.clSVMAlloc = [](cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    return Entry<"clSVMAlloc", allocate>::call(context, flags, size, alignment, nullptr);
  };
  table.clSVMFree = [](cl_context context, void* pointer) {
    Entry<"clSVMFree", freeNow>::call(context, pointer);
  };
  LOCKSTEP_ENTRY(clEnqueueSVMFree, enqueueFree);
  LOCKSTEP_ENTRY(clEnqueueSVMMemcpy, enqueueCopy);
  LOCKSTEP_ENTRY(clEnqueueSVMMemFill, enqueueFill);
  LOCKSTEP_ENTRY(clEnqueueSVMMap, enqueueMap);
  LOCKSTEP_ENTRY(clEnqueueSVMUnmap, enqueueUnmap);
  LOCKSTEP_ENTRY(clEnqueueSVMMigrateMem, enqueueMigrate);
}

}  // namespace lockstep::sim::opencl
