// A kernel's attributes, and its occupancy. Registers never limit that on the simulated device.
#include "sim/hip/modules.h"

namespace lockstep::sim::hip {
namespace {

const targets::GpuFacts& gpu() { return runtime().device().target().gpu; }

hipFuncAttributes attributesOf(Function& function) {
  const isel::KernelInfo& info = function.info();
  const int version = 10 * gpu().major + gpu().minor;
  return {.binaryVersion = version,
          .localSizeBytes = info.privateBytes,
          .maxDynamicSharedSizeBytes = static_cast<int>(gpu().localBytes - info.localBytes),
          .maxThreadsPerBlock = static_cast<int>(function.maxGroupSize()),
          .numRegs = static_cast<int>(info.vectorRegisters),
          .ptxVersion = version,
          .sharedSizeBytes = info.localBytes};
}

int attributeOf(const hipFuncAttributes& all, hipFunction_attribute attribute) {
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return all.sharedSizeBytes;
    case HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return all.constSizeBytes;
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return all.localSizeBytes;
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
    case HIP_FUNC_ATTRIBUTE_PTX_VERSION: return all.ptxVersion;
    case HIP_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
    case HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA: return all.cacheModeCA;
    case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
    case HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return all.preferredShmemCarveout;
    case HIP_FUNC_ATTRIBUTE_MAX: break;
  }
  reject(hipErrorInvalidValue, "there is no attribute ", static_cast<int>(attribute));
}

void countGroups(int* groups, const void* function, int groupSize, u64 sharedBytes, u32 flags) {
  requireFlags(flags, 1);
  require(groupSize > 0, "the block has no threads");
  given(groups) = Function::of(function).groupsPerUnit(groupSize, sharedBytes);
}

/// The largest groups keep the most work-items resident.
void suggestSizes(int* groups, int* groupSize, const void* named, u64 sharedBytes, int limit, u32 flags) {
  requireFlags(flags, 1);
  Function& function = Function::of(named);
  const u32 size = limit > 0 ? std::min<u32>(limit, function.maxGroupSize()) : function.maxGroupSize();
  given(groupSize) = size;
  given(groups) = function.groupsPerUnit(size, sharedBytes) * Runtime::kComputeUnits;
}

const char* nameOf(const void* function, const char* call = __builtin_FUNCTION()) {
  const char* name = nullptr;
  std::ignore = api([&] { name = Function::of(function).symbol.c_str(); }, call);
  return name;
}

}  // namespace

u32 Function::groupsPerUnit(u64 groupSize, u64 sharedBytes) {
  if (groupSize > maxGroupSize() || sharedBytes > gpu().localBytes) return 0;
  return std::min<u64>({kGroupsPerUnit, kWorkItemsPerUnit / alignUp(groupSize, gpu().waveLanes),
                        gpu().localBytes / std::max<u64>(info().localBytes + sharedBytes, 1)});
}

extern "C" {

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* function) {
  return api([&] { given(attributes) = attributesOf(Function::of(function)); });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
  return api([&] { given(value) = attributeOf(attributesOf(get<Function>(function)), attribute); });
}

// These three are hints. AMD's GPUs have one arrangement of local memory, all of which a launch may use.
hipError_t hipFuncSetAttribute(const void* function, hipFuncAttribute attribute, int value) {
  return api([&] {
    const int room = attributesOf(Function::of(function)).maxDynamicSharedSizeBytes;
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize)
      return require(value >= 0 && value <= room, "the GPU does not have that much shared memory");
    require(attribute == hipFuncAttributePreferredSharedMemoryCarveout, "there is no such attribute");
    require(value >= -1 && value <= 100, "the value is not a percentage");
  });
}

hipError_t hipFuncSetCacheConfig(const void* function, hipFuncCache_t /*preference*/) {
  return api([&] { Function::of(function); });
}

hipError_t hipFuncSetSharedMemConfig(const void* function, hipSharedMemConfig /*preference*/) {
  return api([&] { Function::of(function); });
}

const char* hipKernelNameRef(hipFunction_t function) { return nameOf(function); }
const char* hipKernelNameRefByPtr(const void* stub, hipStream_t /*stream*/) { return nameOf(stub); }

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, const void* function, int size,
                                                        std::size_t shared) {
  return api([&] { countGroups(groups, function, size, shared, 0); });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* groups, const void* function, int size,
                                                                 std::size_t shared, unsigned flags) {
  return api([&] { countGroups(groups, function, size, shared, flags); });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, hipFunction_t function, int size,
                                                              std::size_t shared) {
  return api([&] { countGroups(groups, function, size, shared, 0); });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* groups, hipFunction_t function,
                                                                       int size, std::size_t shared,
                                                                       unsigned flags) {
  return api([&] { countGroups(groups, function, size, shared, flags); });
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* groups, int* size, const void* function, std::size_t shared,
                                             int limit) {
  return api([&] { suggestSizes(groups, size, function, shared, limit, 0); });
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* groups, int* size, hipFunction_t function,
                                                   std::size_t shared, int limit) {
  return api([&] { suggestSizes(groups, size, function, shared, limit, 0); });
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* groups, int* size, hipFunction_t function,
                                                            std::size_t shared, int limit, unsigned flags) {
  return api([&] { suggestSizes(groups, size, function, shared, limit, flags); });
}
}

}  // namespace lockstep::sim::hip
