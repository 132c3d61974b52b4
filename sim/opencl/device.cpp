#include "sim/opencl/device.h"

#include "sim/opencl/platform.h"

namespace lockstep::sim::opencl {
namespace {

constexpr cl_version kVersion12 = CL_MAKE_VERSION(1, 2, 0);
constexpr cl_version kVersion3 = CL_MAKE_VERSION(3, 0, 0);

enum class Needs : u8 { Nothing, Double, Version3 };

struct Option {
  std::string_view name;
  Needs needs;
};

constexpr Option kExtensions[] = {{"cl_khr_byte_addressable_store", Needs::Nothing},
                                  {"cl_khr_global_int32_base_atomics", Needs::Nothing},
                                  {"cl_khr_global_int32_extended_atomics", Needs::Nothing},
                                  {"cl_khr_local_int32_base_atomics", Needs::Nothing},
                                  {"cl_khr_local_int32_extended_atomics", Needs::Nothing},
                                  {"cl_khr_fp64", Needs::Double},
                                  {"cl_khr_int64_base_atomics", Needs::Double},
                                  {"cl_khr_int64_extended_atomics", Needs::Double},
                                  {"cl_khr_fp16", Needs::Version3},
                                  {"cl_khr_subgroups", Needs::Version3},
                                  {"cl_amd_media_ops", Needs::Version3},
                                  {"cl_amd_media_ops2", Needs::Version3}};

constexpr Option kFeatures[] = {{"__opencl_c_int64", Needs::Nothing},
                                {"__opencl_c_fp64", Needs::Double},
                                {"__opencl_c_atomic_order_acq_rel", Needs::Version3},
                                {"__opencl_c_atomic_order_seq_cst", Needs::Version3},
                                {"__opencl_c_atomic_scope_device", Needs::Version3},
                                {"__opencl_c_atomic_scope_all_devices", Needs::Version3},
                                {"__opencl_c_generic_address_space", Needs::Version3},
                                {"__opencl_c_program_scope_global_variables", Needs::Version3},
                                {"__opencl_c_subgroups", Needs::Version3},
                                {"__opencl_c_work_group_collective_functions", Needs::Version3}};

std::vector<cl_name_version> offered(const Device& device, std::span<const Option> options,
                                     cl_version version) {
  std::vector<cl_name_version> items;
  for (const auto& [name, needs] : options) {
    if ((needs == Needs::Double && !device.hasDouble) || (needs == Needs::Version3 && !device.isVersion3))
      continue;
    name.copy(items.emplace_back(cl_name_version{version}).name, CL_NAME_VERSION_MAX_NAME_SIZE - 1);
  }
  return items;
}

/// The answers that are the same for every GPU. All that Lockstep lacks has the limit 0.
struct Constant {
  cl_device_info name;
  u8 bytes;
  u64 value;
};

// clang-format off
constexpr Constant kConstants[] = {
    {CL_DEVICE_TYPE, 8, CL_DEVICE_TYPE_GPU}, {CL_DEVICE_VENDOR_ID, 4, 0},
    {CL_DEVICE_AVAILABLE, 4, CL_TRUE}, {CL_DEVICE_COMPILER_AVAILABLE, 4, CL_TRUE},
    {CL_DEVICE_LINKER_AVAILABLE, 4, CL_TRUE}, {CL_DEVICE_ENDIAN_LITTLE, 4, CL_TRUE},
    {CL_DEVICE_REFERENCE_COUNT, 4, 1}, {CL_DEVICE_EXECUTION_CAPABILITIES, 8, CL_EXEC_KERNEL},
    // Programs scale their work by it.
    {CL_DEVICE_MAX_COMPUTE_UNITS, 4, 2},
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, 4, host::Runtime::kClockMegahertz},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 4, 3}, {CL_DEVICE_MAX_WORK_GROUP_SIZE, 8, Device::kGroupSize},
    {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, 8, Device::kQueueProperties}, {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 8, 1},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, 8, 1 << 20}, {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, 4, CL_TRUE},

    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 4, 4}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 4, 4},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 4, 2}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 4, 2},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 4, 1},

    {CL_DEVICE_MAX_PARAMETER_SIZE, 8, 1024}, {CL_DEVICE_MAX_CONSTANT_ARGS, 4, 8},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 8, 16 << 20},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 4, 8 * Device::kBaseAlignment},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, 4, Device::kBaseAlignment},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, 4, CL_READ_WRITE_CACHE}, {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 4, 64},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 8, 16 << 10}, {CL_DEVICE_LOCAL_MEM_TYPE, 4, CL_LOCAL},
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, 4, CL_FALSE}, {CL_DEVICE_HOST_UNIFIED_MEMORY, 4, CL_FALSE},
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 4, 0}, {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 4, 0},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 4, 0},

    {CL_DEVICE_PARENT_DEVICE, 8, 0}, {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 4, 0},
    {CL_DEVICE_PARTITION_PROPERTIES, 8, 0}, {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 8, 0},
    {CL_DEVICE_PARTITION_TYPE, 8, 0},

    {CL_DEVICE_IMAGE_SUPPORT, 4, CL_FALSE}, {CL_DEVICE_MAX_SAMPLERS, 4, 0}, {CL_DEVICE_MAX_READ_IMAGE_ARGS, 4, 0},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 4, 0}, {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 4, 0},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, 8, 0}, {CL_DEVICE_IMAGE2D_MAX_HEIGHT, 8, 0}, {CL_DEVICE_IMAGE3D_MAX_WIDTH, 8, 0},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, 8, 0}, {CL_DEVICE_IMAGE3D_MAX_DEPTH, 8, 0},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 8, 0}, {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 8, 0},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 4, 0}, {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 4, 0},

    {CL_DEVICE_PIPE_SUPPORT, 4, CL_FALSE}, {CL_DEVICE_MAX_PIPE_ARGS, 4, 0},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 4, 0}, {CL_DEVICE_PIPE_MAX_PACKET_SIZE, 4, 0},

    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 8, 0}, {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 8, 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 4, 0}, {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 4, 0},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, 4, 0}, {CL_DEVICE_MAX_ON_DEVICE_EVENTS, 4, 0},

    // Empty strings and lists.
    {CL_DEVICE_BUILT_IN_KERNELS, 1, 0}, {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0, 0},
    {CL_DEVICE_IL_VERSION, 1, 0}, {CL_DEVICE_ILS_WITH_VERSION, 0, 0}};
// clang-format on

std::string nameOf(const targets::TargetSpec& target) {
  const std::string_view processor = target.gpu.processor;
  return cat("Lockstep ", target.name, processor == target.name ? "" : cat(" (", processor, ')'));
}

std::vector<cl_name_version> languagesOf(const Device& device) {
  std::vector<cl_name_version> languages{{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                         {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                         {kVersion12, "OpenCL C"}};
  if (device.isVersion3) languages.push_back({kVersion3, "OpenCL C"});
  return languages;
}

Info getDeviceInfo(cl_device_id handle, cl_device_info name) {
  const Device& device = *Device::find(handle);
  if (const auto* found = std::ranges::find(kConstants, name, &Constant::name); found != std::end(kConstants))
    return {scalar<u64>(found->value).bytes.substr(0, found->bytes)};

  constexpr cl_device_fp_config kBasic = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  constexpr cl_device_fp_config kFull =
      kBasic | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA | CL_FP_DENORM;
  constexpr cl_device_atomic_capabilities kLeastAtomics =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  constexpr cl_device_atomic_capabilities kMoreAtomics =
      CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE |
      CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  const bool isVersion3 = device.isVersion3;
  const targets::GpuFacts& gpu = device.target.gpu;
  switch (name) {
    case CL_DEVICE_PLATFORM: return scalar<cl_platform_id>(Platform::get().handle());
    case CL_DEVICE_NAME: return text(nameOf(device.target));
    case CL_DEVICE_VENDOR: return text(Platform::kVendor);
    case CL_DEVICE_PROFILE: return text(Platform::kProfile);
    case CL_DRIVER_VERSION: return text(Platform::release());
    case CL_DEVICE_VERSION: return text(isVersion3 ? "OpenCL 3.0 Lockstep" : "OpenCL 1.2 Lockstep");
    case CL_DEVICE_NUMERIC_VERSION: return scalar<cl_version>(isVersion3 ? kVersion3 : kVersion12);
    // The format has no way to say that no version was passed, but for a date before all of them.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return text("v0000-01-01-00");
    // 2.0 would promise pipes and device queues.
    case CL_DEVICE_OPENCL_C_VERSION: return text("OpenCL C 1.2 Lockstep");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return array(languagesOf(device));
    case CL_DEVICE_OPENCL_C_FEATURES: return array(device.features());
    case CL_DEVICE_EXTENSIONS: return namesOf(device.extensions());
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return array(device.extensions());

    case CL_DEVICE_ADDRESS_BITS: return scalar<cl_uint>(8 * device.pointerBytes);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return scalar<cl_ulong>(device.memoryBytes());
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return scalar<cl_ulong>(device.maxAllocation());
    case CL_DEVICE_LOCAL_MEM_SIZE: return scalar<cl_ulong>(gpu.localBytes);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return scalar<size_t>(isVersion3 ? 16 << 20 : 0);
    case CL_DEVICE_SVM_CAPABILITIES:
      return scalar<cl_device_svm_capabilities>(isVersion3 ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
      return scalar<cl_device_atomic_capabilities>(kLeastAtomics | (isVersion3 ? kMoreAtomics : 0));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
      return scalar<cl_device_atomic_capabilities>(
          kLeastAtomics | (isVersion3 ? kMoreAtomics : CL_DEVICE_ATOMIC_ORDER_ACQ_REL));

    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return array(std::vector<size_t>(3, Device::kGroupSize));
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return scalar<size_t>(gpu.waveLanes);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return scalar<cl_uint>(isVersion3 ? Device::kGroupSize / gpu.waveLanes : 0);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return scalar<cl_bool>(isVersion3);

    case CL_DEVICE_SINGLE_FP_CONFIG:
      // clang flushes denormal singles on the GPUs where they are slow, so they are promised on none.
      return scalar<cl_device_fp_config>(
          isVersion3 ? (kFull ^ CL_FP_DENORM) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : kBasic);
    case CL_DEVICE_DOUBLE_FP_CONFIG: return scalar<cl_device_fp_config>(device.hasDouble ? kFull : 0);
    case CL_DEVICE_HALF_FP_CONFIG: return scalar<cl_device_fp_config>(isVersion3 ? kFull : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return scalar<cl_uint>(device.hasDouble ? 1 : 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return scalar<cl_uint>(isVersion3 ? 1 : 0);
    default: unknownQuery();
  }
}

void getDeviceIds(cl_platform_id platform, cl_device_type types, cl_uint room, cl_device_id* devices,
                  cl_uint* count) {
  Platform::check(platform);
  if (devices ? room == 0 : !count) invalid(CL_INVALID_VALUE, "there is no room for an answer");
  if (count) *count = 0;
  Device::checkType(types);
  if (devices) *devices = Device::get().handle();
  if (count) *count = 1;
}

/// A root device counts no references.
void checkDevice(cl_device_id device) { Device::find(device); }

void getHostTimer(cl_device_id device, cl_ulong* onHost) {
  checkDevice(device);
  require(onHost, "the host's timestamp");
  *onHost = Platform::nanoseconds();
}

void getDeviceAndHostTimer(cl_device_id device, cl_ulong* onDevice, cl_ulong* onHost) {
  getHostTimer(device, onHost);
  require(onDevice, "the device's timestamp");
  *onDevice = *onHost;
}

}  // namespace

Device::Device()
    : target(runtime().open(*targets::find("tonga")).target()),
      pointerBytes(runtime().device().pointerBytes()),
      isVersion3(target.hasCodeObjects && target.hasGenericMemory()),
      hasDouble(target.hasCodeObjects) {}

Device& Device::get() {
  static Device& device = *find(std::make_shared<Device>()->publish());
  return device;
}

void Device::checkType(cl_device_type types) {
  constexpr cl_device_type kOwn = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
  constexpr cl_device_type kKnown =
      kOwn | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  if ((types & kKnown) == 0) invalid(CL_INVALID_DEVICE_TYPE, Hex{types}, " is no type of device");
  if ((types & kOwn) == 0) decline(CL_DEVICE_NOT_FOUND);
}

void Device::checkList(cl_uint count, const cl_device_id* devices) {
  std::ranges::for_each(listOf(count, devices, "the list of devices"), checkDevice);
}

u64 Device::memoryBytes() const { return pointerBytes == 8 ? host::Runtime::kMemoryBytes : u64{1} << 30; }

u64 Device::maxAllocation() const { return std::min(host::Runtime::kMaxAllocation, memoryBytes() / 2); }

std::vector<cl_name_version> Device::extensions() const {
  return offered(*this, kExtensions, CL_MAKE_VERSION(1, 0, 0));
}

std::vector<cl_name_version> Device::features() const { return offered(*this, kFeatures, kVersion3); }

void addDeviceCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clGetDeviceIDs, getDeviceIds);
  LOCKSTEP_ENTRY(clGetDeviceInfo, getDeviceInfo);
  LOCKSTEP_ENTRY(clRetainDevice, checkDevice);
  LOCKSTEP_ENTRY(clReleaseDevice, checkDevice);
  LOCKSTEP_ENTRY(clRetainDeviceEXT, checkDevice);
  LOCKSTEP_ENTRY(clReleaseDeviceEXT, checkDevice);
  LOCKSTEP_ENTRY(clGetHostTimer, getHostTimer);
  LOCKSTEP_ENTRY(clGetDeviceAndHostTimer, getDeviceAndHostTimer);
}

}  // namespace lockstep::sim::opencl
