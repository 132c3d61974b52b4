// What the device says of itself, as attributes and as both layouts of `hipDeviceProp_t`. All that is not
// listed here is 0, such as the sizes of textures.
#include <climits>

#include "sim/hip/modules.h"

namespace lockstep::sim::hip {
namespace {

constexpr int kAbsent = -1;
constexpr int kHostRegisterSupported = 90;
constexpr int kWallClockRate = 10017;
/// From release 6, the properties have another layout.
constexpr u32 kLaterBytes = 1472;
constexpr u32 kLaterUuid = 256;
constexpr u32 kLaterArchName = 1160;
constexpr std::string_view kBusId = "0000:01:00.0";

struct Property {
  int attribute;
  int offset;
  int laterOffset;
  u64 value;
  u32 bytes = 4;
};

const targets::GpuFacts& gpu() { return runtime().device().target().gpu; }
std::string deviceName() { return cat("Lockstep ", gpu().processor); }

hipUUID uuid() {
  hipUUID id{};
  cat("lockstep", gpu().processor).copy(id.bytes, sizeof id.bytes);
  return id;
}

u32 features() {
  hipDeviceArch_t it{};
  it.hasGlobalInt32Atomics = it.hasGlobalFloatAtomicExch = it.hasSharedInt32Atomics = 1;
  it.hasSharedFloatAtomicExch = it.hasFloatAtomicAdd = it.hasGlobalInt64Atomics = it.hasSharedInt64Atomics =
      1;
  it.hasDoubles = it.hasWarpVote = it.hasWarpBallot = it.hasWarpShuffle = 1;
  it.hasThreadFenceSystem = it.has3dGrid = 1;
  u32 bits = 0;
  std::memcpy(&bits, &it, sizeof bits);
  return bits;
}

std::vector<Property> properties() {
  const targets::GpuFacts& it = gpu();
  constexpr u64 kKilohertz = 1000 * Runtime::kClockMegahertz;
  constexpr u64 kRegisters = 65536;
  constexpr u64 kAlignment = device::Device::kAlignment;
#define AT(member) static_cast<int>(offsetof(hipDeviceProp_t, member))
  return {
      {hipDeviceAttributeTotalGlobalMem, AT(totalGlobalMem), 288, Runtime::kMemoryBytes, 8},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, AT(sharedMemPerBlock), 296, it.localBytes, 8},
      {hipDeviceAttributeMaxRegistersPerBlock, AT(regsPerBlock), 304, kRegisters},
      {hipDeviceAttributeWarpSize, AT(warpSize), 308, it.waveLanes},
      {hipDeviceAttributeMaxPitch, AT(memPitch), 312, INT_MAX, 8},
      {hipDeviceAttributeMaxThreadsPerBlock, AT(maxThreadsPerBlock), 320, kMaxGroupSize},
      {hipDeviceAttributeMaxBlockDimX, AT(maxThreadsDim[0]), 324, kMaxGroupSize},
      {hipDeviceAttributeMaxBlockDimY, AT(maxThreadsDim[1]), 328, kMaxGroupSize},
      {hipDeviceAttributeMaxBlockDimZ, AT(maxThreadsDim[2]), 332, kMaxGroupSize},
      {hipDeviceAttributeMaxGridDimX, AT(maxGridSize[0]), 336, INT_MAX},
      {hipDeviceAttributeMaxGridDimY, AT(maxGridSize[1]), 340, INT_MAX},
      {hipDeviceAttributeMaxGridDimZ, AT(maxGridSize[2]), 344, INT_MAX},
      {hipDeviceAttributeClockRate, AT(clockRate), 348, kKilohertz},
      {hipDeviceAttributeTotalConstantMemory, AT(totalConstMem), 352, INT_MAX, 8},
      {hipDeviceAttributeComputeCapabilityMajor, AT(major), 360, it.major},
      {hipDeviceAttributeComputeCapabilityMinor, AT(minor), 364, it.minor},
      {hipDeviceAttributeTextureAlignment, AT(textureAlignment), 368, kAlignment, 8},
      {hipDeviceAttributeTexturePitchAlignment, AT(texturePitchAlignment), 376, kAlignment, 8},
      {hipDeviceAttributeDeviceOverlap, kAbsent, 384, 1},
      {hipDeviceAttributeMultiprocessorCount, AT(multiProcessorCount), 388, Runtime::kComputeUnits},
      {hipDeviceAttributeCanMapHostMemory, AT(canMapHostMemory), 400, 1},
      {hipDeviceAttributeConcurrentKernels, AT(concurrentKernels), 576, 1},
      {hipDeviceAttributePciBusId, AT(pciBusID), 584, 1},
      {hipDeviceAttributeAsyncEngineCount, kAbsent, 600, 1},
      {hipDeviceAttributeUnifiedAddressing, kAbsent, 604, 1},
      {hipDeviceAttributeMemoryClockRate, AT(memoryClockRate), 608, kKilohertz},
      {hipDeviceAttributeMemoryBusWidth, AT(memoryBusWidth), 612, 256},
      {hipDeviceAttributeL2CacheSize, AT(l2CacheSize), 616, 1 << 20},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, AT(maxThreadsPerMultiProcessor), 624,
       kWorkItemsPerUnit},
      {hipDeviceAttributeStreamPrioritiesSupported, kAbsent, 628, 1},
      {hipDeviceAttributeGlobalL1CacheSupported, kAbsent, 632, 1},
      {hipDeviceAttributeLocalL1CacheSupported, kAbsent, 636, 1},
      {hipDeviceAttributeSharedMemPerMultiprocessor, kAbsent, 640, it.localBytes, 8},
      {hipDeviceAttributeMaxRegistersPerMultiprocessor, kAbsent, 648, kRegisters},
      {hipDeviceAttributeManagedMemory, AT(managedMemory), 652, 1},
      {hipDeviceAttributeHostNativeAtomicSupported, kAbsent, 664, 1},
      {hipDeviceAttributeSingleToDoublePrecisionPerfRatio, kAbsent, 668, 1},
      {hipDeviceAttributeConcurrentManagedAccess, AT(concurrentManagedAccess), 676, 1},
      {hipDeviceAttributeCanUseHostPointerForRegisteredMem, kAbsent, 684, 1},
      {hipDeviceAttributeCooperativeLaunch, AT(cooperativeLaunch), 688, 1},
      {hipDeviceAttributeSharedMemPerBlockOptin, kAbsent, 696, it.localBytes, 8},
      {hipDeviceAttributeMaxBlocksPerMultiProcessor, kAbsent, 712, kGroupsPerUnit},
      {kHostRegisterSupported, kAbsent, 728, 1},
      {hipDeviceAttributeMemoryPoolsSupported, kAbsent, 744, 1},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, AT(maxSharedMemoryPerMultiProcessor), 1416,
       it.localBytes, 8},
      {hipDeviceAttributeClockInstructionRate, AT(clockInstructionRate), 1424, kKilohertz},
      {hipDeviceAttributeArch, AT(arch), 1428, features()},
      {hipDeviceAttributeGcnArch, AT(gcnArch), kAbsent, 100U * it.major + 10U * it.minor + it.stepping},
      {hipDeviceAttributePhysicalMultiProcessorCount, kAbsent, kAbsent, Runtime::kComputeUnits},
      {hipDeviceAttributeFineGrainSupport, kAbsent, kAbsent, 1},
      {kWallClockRate, kAbsent, kAbsent, kKilohertz},
  };
#undef AT
}

void describe(char* bytes, u32 size, int Property::* offset, u32 archName) {
  std::fill_n(&given(bytes), size, 0);
  std::ranges::copy(deviceName(), bytes);
  std::ranges::copy(gpu().processor, bytes + archName);
  for (const Property& it : properties()) {
    if (it.*offset != kAbsent) std::memcpy(bytes + it.*offset, &it.value, it.bytes);
  }
}

void putText(std::string_view text, char* place, int room) {
  require(place && room > 0, "there is no room for the text");
  place[text.copy(place, room - 1)] = '\0';
}

void choose(int* device, const void* wishes) {
  require(wishes != nullptr, "the properties are null");
  given(device) = 0;
}

}  // namespace

extern "C" {

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return api([&] {
    requireDevice(device);
    describe(reinterpret_cast<char*>(properties), sizeof *properties, &Property::offset,
             offsetof(hipDeviceProp_t, gcnArchName));
  });
}

hipError_t hipGetDevicePropertiesR0000(hipDeviceProp_t* properties, int device) {
  return hipGetDeviceProperties(properties, device);
}

hipError_t hipGetDevicePropertiesR0600(char* properties, int device) {
  return api(
      [&] {
        requireDevice(device);
        describe(properties, kLaterBytes, &Property::laterOffset, kLaterArchName);
        std::ranges::copy(uuid().bytes, properties + kLaterUuid);
      },
      "hipGetDeviceProperties");
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  constexpr int kLastCommon = kHostRegisterSupported + 1;
  return api([&] {
    given(value);
    requireDevice(device);
    const int number = attribute;
    if ((number < 0 || number > kLastCommon) &&
        (number < hipDeviceAttributeAmdSpecificBegin || number > kWallClockRate))
      fail(hipErrorInvalidValue);
    const std::vector<Property> all = properties();
    const auto found = std::ranges::find(all, number, &Property::attribute);
    *value = found == all.end() ? 0 : std::min<u64>(found->value, INT_MAX);
    if (attribute == hipDeviceAttributeHdpMemFlushCntl || attribute == hipDeviceAttributeHdpRegFlushCntl)
      lacks("a register that flushes the host's data path");
  });
}

hipError_t hipChooseDevice(int* device, const hipDeviceProp_t* wishes) {
  return api([&] { choose(device, wishes); });
}

hipError_t hipChooseDeviceR0000(int* device, const void* wishes) {
  return api([&] { choose(device, wishes); });
}

hipError_t hipChooseDeviceR0600(int* device, const void* wishes) {
  return api([&] { choose(device, wishes); });
}

hipError_t hipDeviceGetName(char* name, int room, hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    putText(deviceName(), name, room);
  });
}

hipError_t hipDeviceGetUuid(hipUUID* id, hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    given(id) = uuid();
  });
}

hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    given(major) = gpu().major;
    given(minor) = gpu().minor;
  });
}

hipError_t hipDeviceTotalMem(std::size_t* bytes, hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    given(bytes) = Runtime::kMemoryBytes;
  });
}

hipError_t hipDeviceGetPCIBusId(char* id, int room, int device) {
  return api([&] {
    requireDevice(device);
    putText(kBusId, id, room);
    require(std::cmp_greater(room, kBusId.size()), "there is no room for the text");
  });
}

hipError_t hipDeviceGetByPCIBusId(int* device, const char* id) {
  return api([&] {
    if (!std::string_view(&given(id)).starts_with(kBusId.substr(0, kBusId.find('.'))))
      fail(hipErrorInvalidValue);
    given(device) = 0;
  });
}
}

}  // namespace lockstep::sim::hip
