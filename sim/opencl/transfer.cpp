// The commands that read, write, copy, fill and map buffers. A plain range is a box of one row.
#include "sim/opencl/buffer.h"
#include "sim/opencl/queue.h"

namespace lockstep::sim::opencl {
namespace {

using host::Box;
using host::Region;
using host::Status;

/// Where a box lies, from the start of a buffer or from a host pointer.
struct Layout {
  u64 offset = 0;
  u64 rowPitch = 0;
  u64 slicePitch = 0;
};

/// `a * b + c`, or the largest number if that is larger.
u64 multiplyAdd(u64 a, u64 b, u64 c) {
  return __builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a) ? ~u64{0} : a;
}

u64 offsetOf(const Layout& layout, const Box& place) {
  return multiplyAdd(place[2], layout.slicePitch, multiplyAdd(place[1], layout.rowPitch, place[0]));
}

Box boxOf(const size_t* region) {
  require(region, "the region");
  const Box box{region[0], region[1], region[2]};
  if (std::ranges::count(box, 0) != 0) invalid(CL_INVALID_VALUE, "the region has a side of 0");
  return box;
}

Layout layoutOf(const size_t* origin, const Box& box, u64 rowPitch, u64 slicePitch) {
  require(origin, "the origin");
  if (rowPitch == 0) rowPitch = box[0];
  const u64 slice = multiplyAdd(box[1], rowPitch, 0);
  if (slicePitch == 0) slicePitch = slice;
  if (rowPitch < box[0])
    invalid(CL_INVALID_VALUE, "the row pitch is ", rowPitch, ", and a row has ", box[0], " bytes");
  if (slicePitch < slice || slicePitch % rowPitch != 0)
    invalid(CL_INVALID_VALUE, "the slice pitch ", slicePitch, " is not ", box[1], " or more whole rows of ",
            rowPitch);
  Layout layout{0, rowPitch, slicePitch};
  layout.offset = offsetOf(layout, {origin[0], origin[1], origin[2]});
  return layout;
}

Region regionIn(const Buffer& buffer, const Layout& layout, const Box& box, std::string_view action) {
  buffer.checkRange(layout.offset, offsetOf(layout, {box[0], box[1] - 1, box[2] - 1}), action);
  return {buffer.address + layout.offset, true, layout.rowPitch, layout.slicePitch};
}

Region regionAt(const void* pointer, const Layout& layout) {
  require(pointer, "the host pointer");
  return {reinterpret_cast<u64>(pointer) + layout.offset, svmAt(pointer) != nullptr, layout.rowPitch,
          layout.slicePitch};
}

/// The rows of each box lie in ascending order, so one pass over both finds any that meet.
bool overlap(const Region& a, const Region& b, const Box& box) {
  const auto start = [&](const Region& region, u64 row) {
    return region.address + row % box[1] * region.rowPitch + row / box[1] * region.slicePitch;
  };
  const u64 rows = box[1] * box[2];
  for (u64 i = 0, j = 0; i < rows && j < rows;) {
    if (start(a, i) + box[0] <= start(b, j)) {
      ++i;
    } else if (start(b, j) + box[0] <= start(a, i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

enum class Direction : u8 { Read, Write };

template <Direction kDirection>
using HostPointer = std::conditional_t<kDirection == Direction::Read, void*, const void*>;

void transfer(Command command, Direction direction, cl_mem handle, bool blocks, const Layout& inBuffer,
              const void* pointer, const Layout& onHost, const Box& box) {
  const bool reads = direction == Direction::Read;
  const Ref<Buffer> buffer = Buffer::in(command.context(), handle);
  const Region inside = regionIn(*buffer, inBuffer, box, reads ? "reads" : "writes");
  const Region outside = regionAt(pointer, onHost);
  buffer->checkHostAccess(reads, !reads);
  command.submit(
      [=, alive = buffer](host::Stream& stream) {
        return runtime().copy(stream, reads ? outside : inside, reads ? inside : outside, box, !blocks);
      },
      blocks);
}

template <Direction kDirection>
void transferRange(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                   HostPointer<kDirection> pointer, cl_uint count, const cl_event* waitList,
                   cl_event* event) {
  const cl_command_type type =
      kDirection == Direction::Read ? CL_COMMAND_READ_BUFFER : CL_COMMAND_WRITE_BUFFER;
  transfer({queue, type, count, waitList, event}, kDirection, buffer, blocks, {offset}, pointer, {},
           {size, 1, 1});
}

template <Direction kDirection>
void transferBox(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
                 const size_t* hostOrigin, const size_t* region, size_t rowPitch, size_t slicePitch,
                 size_t hostRowPitch, size_t hostSlicePitch, HostPointer<kDirection> pointer, cl_uint count,
                 const cl_event* waitList, cl_event* event) {
  const cl_command_type type =
      kDirection == Direction::Read ? CL_COMMAND_READ_BUFFER_RECT : CL_COMMAND_WRITE_BUFFER_RECT;
  const Box box = boxOf(region);
  transfer({queue, type, count, waitList, event}, kDirection, buffer, blocks,
           layoutOf(origin, box, rowPitch, slicePitch), pointer,
           layoutOf(hostOrigin, box, hostRowPitch, hostSlicePitch), box);
}

void copy(Command command, cl_mem sourceHandle, const Layout& inSource, cl_mem targetHandle,
          const Layout& inTarget, const Box& box) {
  const Ref<Buffer> source = Buffer::in(command.context(), sourceHandle);
  const Ref<Buffer> target = Buffer::in(command.context(), targetHandle);
  const Region from = regionIn(*source, inSource, box, "reads");
  const Region to = regionIn(*target, inTarget, box, "writes");
  if (source == target && from.rowPitch != to.rowPitch && from.slicePitch != to.slicePitch)
    invalid(CL_INVALID_VALUE, "a copy within one buffer has different pitches for its sides");
  if (&source->root() == &target->root() && overlap(from, to, box))
    invalid(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  command.submit([=, alive = std::pair(source, target)](host::Stream& stream) {
    return runtime().copy(stream, to, from, box);
  });
}

void copyRange(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
               cl_uint count, const cl_event* waitList, cl_event* event) {
  copy({queue, CL_COMMAND_COPY_BUFFER, count, waitList, event}, source, {from}, target, {to}, {size, 1, 1});
}

void copyBox(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* from, const size_t* to,
             const size_t* region, size_t sourceRowPitch, size_t sourceSlicePitch, size_t targetRowPitch,
             size_t targetSlicePitch, cl_uint count, const cl_event* waitList, cl_event* event) {
  const Box box = boxOf(region);
  copy({queue, CL_COMMAND_COPY_BUFFER_RECT, count, waitList, event}, source,
       layoutOf(from, box, sourceRowPitch, sourceSlicePitch), target,
       layoutOf(to, box, targetRowPitch, targetSlicePitch), box);
}

void fill(cl_command_queue queue, cl_mem handle, const void* pattern, size_t patternSize, size_t offset,
          size_t size, cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command(queue, CL_COMMAND_FILL_BUFFER, count, waitList, event);
  const Ref<Buffer> buffer = Buffer::in(command.context(), handle);
  buffer->checkRange(offset, size, "fills");
  command.submit([=, bytes = patternOf(pattern, patternSize, offset, size)](host::Stream& stream) {
    return runtime().fill(stream, {buffer->address + offset}, {size, 1, 1}, bytes);
  });
}

void* map(cl_command_queue queue, cl_mem handle, cl_bool blocks, cl_map_flags flags, size_t offset,
          size_t size, cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command(queue, CL_COMMAND_MAP_BUFFER, count, waitList, event);
  const Ref<Buffer> buffer = Buffer::in(command.context(), handle);
  const bool writes = mapWrites(flags);
  if (size == 0) invalid(CL_INVALID_VALUE, "the size is 0");
  buffer->checkRange(offset, size, "maps");
  buffer->checkHostAccess((flags & CL_MAP_READ) != 0, writes && flags != 0);
  const u64 address = buffer->address + offset;
  // The command may be held, but the pointer is due now.
  u8* pointer = buffer->hostPointer
                    ? buffer->hostPointer + offset
                    : runtime().map(buffer->context->stream, buffer->address, 0, false) + offset;
  command.submit(
      [=](host::Stream& stream) {
        if (buffer->isCopyOfHost())
          return runtime().copy(stream, regionAt(pointer, {}), {address}, {size, 1, 1});
        return runtime().map(stream, address, size, writes) ? Status::Ok : Status::BadAddress;
      },
      blocks);
  buffer->mappings.push_back({pointer, offset, size, writes, host::Call::site()});
  return pointer;
}

void unmap(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint count, const cl_event* waitList,
           cl_event* event) {
  Command command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, waitList, event);
  const Ref<Buffer> buffer = Buffer::in(command.context(), handle);
  const auto found = std::ranges::find(buffer->mappings, pointer, &Buffer::Mapping::pointer);
  if (found == buffer->mappings.end()) invalid(CL_INVALID_VALUE, "the buffer is not mapped at that pointer");
  const Buffer::Mapping mapping = std::move(*found);
  buffer->mappings.erase(found);
  if (!mapping.writes) return command.submit();
  command.submit([=](host::Stream& stream) {
    const u64 address = buffer->address + mapping.offset;
    if (buffer->isCopyOfHost())
      return runtime().copy(stream, {address}, regionAt(pointer, {}), {mapping.size, 1, 1});
    return runtime().map(stream, address, mapping.size, true) ? Status::Ok : Status::BadAddress;
  });
}

void migrate(cl_command_queue queue, cl_uint bufferCount, const cl_mem* buffers, cl_mem_migration_flags flags,
             cl_uint count, const cl_event* waitList, cl_event* event) {
  Command command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, count, waitList, event);
  require(static_cast<const void*>(buffers), "the list of buffers");
  for (cl_mem buffer : listOf(bufferCount, buffers, "the list of buffers"))
    Buffer::in(command.context(), buffer);
  checkMigration(flags);
  command.submit();
}

}  // namespace

std::vector<u8> patternOf(const void* pattern, size_t patternSize, u64 start, u64 size) {
  require(pattern, "the pattern");
  if (!std::has_single_bit(patternSize) || patternSize > Device::kBaseAlignment)
    invalid(CL_INVALID_VALUE, "no type has the pattern's ", patternSize, " bytes");
  if (start % patternSize != 0 || size % patternSize != 0)
    invalid(CL_INVALID_VALUE, "the start and the size must be multiples of the pattern's ", patternSize,
            " bytes");
  const auto* bytes = static_cast<const u8*>(pattern);
  return {bytes, bytes + patternSize};
}

bool mapWrites(cl_map_flags flags) {
  if (flags != CL_MAP_WRITE_INVALIDATE_REGION && (flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) != 0)
    invalid(CL_INVALID_VALUE, Hex{flags}, " are not flags of a map");
  return flags != CL_MAP_READ;
}

void checkMigration(cl_mem_migration_flags flags) {
  if ((flags &
       ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}) != 0)
    invalid(CL_INVALID_VALUE, Hex{flags}, " are not flags of a migration");
}

void addTransferCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clEnqueueReadBuffer, transferRange<Direction::Read>);
  LOCKSTEP_ENTRY(clEnqueueWriteBuffer, transferRange<Direction::Write>);
  LOCKSTEP_ENTRY(clEnqueueReadBufferRect, transferBox<Direction::Read>);
  LOCKSTEP_ENTRY(clEnqueueWriteBufferRect, transferBox<Direction::Write>);
  LOCKSTEP_ENTRY(clEnqueueCopyBuffer, copyRange);
  LOCKSTEP_ENTRY(clEnqueueCopyBufferRect, copyBox);
  LOCKSTEP_ENTRY(clEnqueueFillBuffer, fill);
  LOCKSTEP_ENTRY(clEnqueueMapBuffer, map);
  LOCKSTEP_ENTRY(clEnqueueUnmapMemObject, unmap);
  LOCKSTEP_ENTRY(clEnqueueMigrateMemObjects, migrate);
}

}  // namespace lockstep::sim::opencl
