#include "sim/opencl/buffer.h"

namespace lockstep::sim::opencl {
namespace {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostMemory = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

void checkFlags(cl_mem_flags flags, cl_mem_flags allowed) {
  if ((flags & ~allowed) != 0)
    invalid(CL_INVALID_VALUE, "the flags ", Hex{flags & ~allowed}, " have no meaning here");
  if (std::popcount(flags & kKernelAccess) > 1 || std::popcount(flags & kHostAccess) > 1 ||
      ((flags & CL_MEM_USE_HOST_PTR) != 0 && (flags & kHostMemory) != CL_MEM_USE_HOST_PTR))
    invalid(CL_INVALID_VALUE, "the flags ", Hex{flags}, " exclude each other");
}

/// Lets kernels work in the program's own memory, if they can.
bool useInPlace(Buffer& buffer) {
  constexpr u64 kMallocAlignment = 16;
  const auto address = reinterpret_cast<u64>(buffer.hostPointer);
  if (const host::Allocation* svm = svmAt(buffer.hostPointer)) {
    if (buffer.size > svm->address + svm->size - address)
      invalid(CL_INVALID_BUFFER_SIZE, "the buffer is larger than the shared virtual memory that it uses");
    buffer.isInSvm = true;
  } else if (Device::get().pointerBytes == sizeof(void*) && address % kMallocAlignment == 0 &&
             runtime().registerHost(buffer.hostPointer, buffer.size)) {
    buffer.ownsAllocation = true;
  } else {
    return false;
  }
  buffer.address = address;
  return true;
}

void allocate(Buffer& buffer, const void* contents) {
  const std::optional<u64> address = runtime().allocate(buffer.size, host::Placement::Device);
  if (!address) decline(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  buffer.address = *address;
  buffer.ownsAllocation = true;
  if (!contents) return;
  host::Stream& stream = buffer.context->stream;
  const host::Region from{reinterpret_cast<u64>(contents), svmAt(contents) != nullptr};
  if (runtime().copy(stream, {*address}, from, {buffer.size, 1, 1}) != host::Status::Ok)
    decline(CL_INVALID_HOST_PTR);
  runtime().synchronise(stream.now());
}

cl_mem createBufferWithProperties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                  size_t size, void* pointer) {
  const auto buffer = std::make_shared<Buffer>();
  buffer->context = Context::find(context);
  buffer->properties = propertiesOf(properties);
  if (buffer->properties.size() > 1)
    invalid(CL_INVALID_PROPERTY, Hex{*properties}, " is no property of a buffer");
  checkFlags(flags, kKernelAccess | kHostAccess | kHostMemory);
  if (const u64 most = Device::get().maxAllocation(); size == 0 || size > most)
    invalid(CL_INVALID_BUFFER_SIZE, "the size is ", size, ", and must be from 1 to ", most);
  if (((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) != (pointer != nullptr)) {
    invalid(CL_INVALID_HOST_PTR,
            pointer ? "there is a host pointer, but no flag to use or copy it" : "the host pointer is null");
  }
  buffer->flags = flags == 0 ? CL_MEM_READ_WRITE : flags;
  buffer->size = size;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) buffer->hostPointer = static_cast<u8*>(pointer);
  if (!buffer->hostPointer || !useInPlace(*buffer)) allocate(*buffer, pointer);
  return buffer->publish();
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size, void* pointer) {
  return createBufferWithProperties(context, nullptr, flags, size, pointer);
}

/// A sub-buffer may narrow its parent's access, and inherits what it does not mention.
cl_mem_flags inheritFlags(cl_mem_flags flags, cl_mem_flags parent) {
  checkFlags(flags, kKernelAccess | kHostAccess);
  const auto inherit = [&](cl_mem_flags group, bool isFree) {
    const cl_mem_flags own = flags & group;
    if (own != 0 && own != (parent & group) && !isFree)
      invalid(CL_INVALID_VALUE, "the flags ", Hex{flags}, " allow what the parent's, ", Hex{parent},
              ", forbid");
    return own != 0 ? own : parent & group;
  };
  return (parent & kHostMemory) |
         inherit(kKernelAccess, (parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)) == 0) |
         inherit(kHostAccess, (parent & kHostAccess) == 0 || (flags & CL_MEM_HOST_NO_ACCESS) != 0);
}

cl_mem createSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                       const void* description) {
  const Ref<Buffer> parent = Buffer::find(handle);
  if (parent->parent) invalid(CL_INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer");
  const auto buffer = std::make_shared<Buffer>();
  buffer->flags = inheritFlags(flags, parent->flags);
  if (type != CL_BUFFER_CREATE_TYPE_REGION) invalid(CL_INVALID_VALUE, Hex{type}, " is no type of sub-buffer");
  require(description, "the region");
  const auto [origin, size] = *static_cast<const cl_buffer_region*>(description);
  if (size == 0) invalid(CL_INVALID_BUFFER_SIZE, "the size is 0");
  parent->checkRange(origin, size, "takes");
  if (origin % Device::kBaseAlignment != 0)
    invalid(CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin ", origin, " is not a multiple of ",
            Device::kBaseAlignment);
  buffer->context = parent->context;
  buffer->parent = parent;
  buffer->address = parent->address + origin;
  buffer->size = size;
  if (parent->hostPointer) buffer->hostPointer = parent->hostPointer + origin;
  return buffer->publish();
}

Info getBufferInfo(cl_mem handle, cl_mem_info name) {
  const Ref<Buffer> buffer = Buffer::find(handle);
  switch (name) {
    case CL_MEM_TYPE: return scalar<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return scalar<cl_mem_flags>(buffer->flags);
    case CL_MEM_SIZE: return scalar<size_t>(buffer->size);
    case CL_MEM_HOST_PTR: return scalar<void*>(buffer->hostPointer);
    case CL_MEM_MAP_COUNT: return scalar<cl_uint>(buffer->mappings.size());
    case CL_MEM_REFERENCE_COUNT: return scalar<cl_uint>(buffer->references());
    case CL_MEM_CONTEXT: return scalar<cl_context>(buffer->context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return scalar<cl_mem>(buffer->parent ? buffer->parent->handle() : nullptr);
    case CL_MEM_OFFSET: return scalar<size_t>(buffer->address - buffer->root().address);
    case CL_MEM_USES_SVM_POINTER: return scalar<cl_bool>(buffer->root().isInSvm);
    case CL_MEM_PROPERTIES: return array(buffer->properties);
    default: unknownQuery();
  }
}

}  // namespace

// A release waits for the commands that use the buffer, so it races with none.
Buffer::~Buffer() {
  if (ownsAllocation) runtime().free(address);
}

Ref<Buffer> Buffer::in(const Context& context, cl_mem handle) {
  Ref<Buffer> buffer = find(handle);
  context.checkOwns(*buffer);
  return buffer;
}

void Buffer::checkRange(u64 offset, u64 count, std::string_view action) const {
  if (offset <= size && count <= size - offset) return;
  std::vector<Finding::Side> sides;
  if (created()) sides.push_back(created()->describe("allocated"));
  reject(CL_INVALID_VALUE,
         cat("it ", action, ' ', count, " bytes at offset ", offset, " of a buffer of ", size, " bytes"),
         Finding::Kind::OutOfBounds, std::move(sides));
}

void Buffer::checkHostAccess(bool reads, bool writes) const {
  if (reads && (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0)
    invalid(CL_INVALID_OPERATION, "the buffer's flags forbid the host to read it");
  if (writes && (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) != 0)
    invalid(CL_INVALID_OPERATION, "the buffer's flags forbid the host to write it");
}

void addBufferCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clCreateBuffer, createBuffer);
  LOCKSTEP_ENTRY(clCreateBufferWithProperties, createBufferWithProperties);
  LOCKSTEP_ENTRY(clCreateSubBuffer, createSubBuffer);
  LOCKSTEP_ENTRY(clRetainMemObject, Buffer::retainHandle);
  LOCKSTEP_ENTRY(clReleaseMemObject, Buffer::releaseHandle);
  LOCKSTEP_ENTRY(clSetMemObjectDestructorCallback, Buffer::setDestructor);
  LOCKSTEP_ENTRY(clGetMemObjectInfo, getBufferInfo);
}

}  // namespace lockstep::sim::opencl
