// The platform, and the three functions by which the loader finds it.
#include "sim/opencl/platform.h"

namespace lockstep::sim::opencl {
namespace {

void getPlatformIds(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (platforms ? room == 0 : !count) invalid(CL_INVALID_VALUE, "there is no room for an answer");
  if (platforms) *platforms = Platform::get().handle();
  if (count) *count = 1;
}

Info getPlatformInfo(cl_platform_id platform, cl_platform_info name) {
  Platform::check(platform);
  const std::vector<cl_name_version> extensions{{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"}};
  switch (name) {
    case CL_PLATFORM_PROFILE: return text(Platform::kProfile);
    case CL_PLATFORM_VERSION: return text(cat("OpenCL 3.0 Lockstep ", Platform::release()));
    case CL_PLATFORM_NUMERIC_VERSION: return scalar<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return text(Platform::kVendor);
    case CL_PLATFORM_EXTENSIONS: return namesOf(extensions);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return array(extensions);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return scalar<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return text("LOCKSTEP");
    default: unknownQuery();
  }
}

void* findExtension(const char* name) {
  const cl_icd_dispatch& table = dispatchTable();
  const std::pair<std::string_view, void*> functions[] = {
      {"clIcdGetPlatformIDsKHR", reinterpret_cast<void*>(table.clGetPlatformIDs)},
      {"clGetKernelSubGroupInfoKHR", reinterpret_cast<void*>(table.clGetKernelSubGroupInfoKHR)}};
  for (const auto& [known, function] : functions) {
    if (name && known == name) return function;
  }
  return nullptr;
}

void* findExtensionOf(cl_platform_id platform, const char* name) {
  const cl_int status = Entry<"clGetExtensionFunctionAddressForPlatform", Platform::check>::call(platform);
  return status == CL_SUCCESS ? findExtension(name) : nullptr;
}

/// The compiler is a process that ends with each build.
void unloadCompiler() {}

}  // namespace

Platform& Platform::get() {
  static Platform& platform = *find(std::make_shared<Platform>()->publish());
  return platform;
}

void Platform::check(cl_platform_id platform) {
  if (platform) find(platform);
}

std::string_view Platform::release() { return LOCKSTEP_VERSION; }

cl_ulong Platform::nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Info namesOf(const std::vector<cl_name_version>& items) {
  std::string names;
  for (const cl_name_version& item : items) append(names, names.empty() ? "" : " ", item.name);
  return text(names);
}

void addPlatformCalls(cl_icd_dispatch& table) {
  LOCKSTEP_ENTRY(clGetPlatformIDs, getPlatformIds);
  LOCKSTEP_ENTRY(clGetPlatformInfo, getPlatformInfo);
  LOCKSTEP_ENTRY(clUnloadCompiler, unloadCompiler);
  LOCKSTEP_ENTRY(clUnloadPlatformCompiler, Platform::check);
  table.clGetExtensionFunctionAddress = findExtension;
  table.clGetExtensionFunctionAddressForPlatform = findExtensionOf;
}

}  // namespace lockstep::sim::opencl

using lockstep::sim::opencl::dispatchTable;

LOCKSTEP_API cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  return dispatchTable().clGetPlatformIDs(room, platforms, count);
}

LOCKSTEP_API cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room,
                                      void* value, size_t* size) {
  return dispatchTable().clGetPlatformInfo(platform, name, room, value, size);
}

LOCKSTEP_API void* clGetExtensionFunctionAddress(const char* name) {
  return dispatchTable().clGetExtensionFunctionAddress(name);
}
