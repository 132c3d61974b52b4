#pragma once

#include "sim/opencl/context.h"

namespace lockstep::sim::opencl {

struct Buffer : Handled<Buffer, cl_mem> {
  static constexpr ObjectKind kKind{"buffer", CL_INVALID_MEM_OBJECT, true};

  struct Mapping {
    void* pointer;
    u64 offset;
    u64 size;
    bool writes;
    host::Site site;
  };

  ~Buffer();
  /// Also checks that it belongs to the context.
  static Ref<Buffer> in(const Context& context, cl_mem handle);

  const Buffer& root() const { return parent ? *parent : *this; }
  /// Whether the program's memory is only brought up to date by maps, since kernels cannot work in it.
  bool isCopyOfHost() const { return hostPointer && address != reinterpret_cast<u64>(hostPointer); }
  /// Throws unless the range lies inside it. `action` is as in `reads`.
  void checkRange(u64 offset, u64 count, std::string_view action) const;
  /// Throws if its flags forbid it.
  void checkHostAccess(bool reads, bool writes) const;

  Ref<Context> context;
  Ref<Buffer> parent;  ///< Of a sub-buffer.
  cl_mem_flags flags = 0;
  u64 address = 0;
  u64 size = 0;
  u8* hostPointer = nullptr;  ///< With CL_MEM_USE_HOST_PTR.
  bool ownsAllocation = false;
  bool isInSvm = false;
  std::vector<cl_mem_properties> properties;
  std::vector<Mapping> mappings;
};

/// Throws unless the device has shared virtual memory.
void requireSvm();
/// The allocation of shared virtual memory that holds the address, or null.
const host::Allocation* svmAt(const void* pointer);
/// Throws unless it is a valid pattern for a fill of that range.
std::vector<u8> patternOf(const void* pattern, size_t patternSize, u64 start, u64 size);
/// Throws unless they are valid, and says whether the host may write.
bool mapWrites(cl_map_flags flags);
void checkMigration(cl_mem_migration_flags flags);

}  // namespace lockstep::sim::opencl
