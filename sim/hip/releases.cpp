#include "sim/hip/releases.h"

#include <dlfcn.h>
#include <hip/hiprtc.h>

#include "sim/hip/facade.h"

namespace lockstep::sim::hip {
namespace {

constexpr MemoryTypes kFirstTypes{.host = 0, .device = 1, .managed = 0, .array = 2, .unified = 3};
constexpr MemoryTypes kLaterTypes{.host = 1, .device = 2, .managed = 3, .array = 10, .unified = 11};

constexpr Release kReleases[] = {
    {5, 2, 21153, kFirstTypes, 1, false, false, false, true, false},
    {6, 4, 0, kLaterTypes, 0, true, true, true, false, false},
    {7, 1, 0, kLaterTypes, 0, true, true, true, false, true},
};

const Release* selected = kReleases;
const void* facade = nullptr;

int versionNumber() { return release().major * 10'000'000 + release().minor * 100'000 + release().patch; }

void* exported(const std::string& name) {
  Dl_info info;
  if (dladdr(facade, &info) == 0) return nullptr;
  void* library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return nullptr;
  void* address = dlsym(library, name.c_str());
  dlclose(library);
  return address;
}

/// The loader has a lock of its own, under which constructors call the API, so this runs outside a Call.
hipError_t findEntryPoint(const char* name, void** address, bool hasLaterProperties, bool isPerThread,
                          int* status, const char* function = __builtin_FUNCTION()) {
  void* found = nullptr;
  if (name && (std::string_view(name).starts_with("hip") || std::string_view(name).starts_with("__hip"))) {
    if (hasLaterProperties) found = exported(cat(name, "R0600"));
    if (!found && isPerThread) found = exported(cat(name, "_spt"));
    if (!found) found = exported(name);
  }
  return api(
      [&] {
        require(name != nullptr, "the name is null");
        given(address) = found;
        setIfGiven(status, found ? 0 : 1);
        if (!found) fail(hipErrorInvalidValue);
      },
      function);
}

constexpr u64 kLegacyStreamFlag = 1;
constexpr u64 kPerThreadFlag = 2;
constexpr int kLaterPropertiesVersion = 600;

/// For calls that only AMD's own tools make, and that give no error code.
const char* noText(const char* function = __builtin_FUNCTION()) {
  std::ignore = api([] { lacks({}); }, function);
  return "";
}

}  // namespace

const Release& release() { return *selected; }

int lackCall(const char* function) {
  const hipError_t error = api([] { lacks({}); }, function);
  return std::string_view(function).starts_with("hiprtc") ? int{HIPRTC_ERROR_INTERNAL_ERROR} : int{error};
}

extern "C" {

hipError_t hipRuntimeGetVersion(int* version) {
  return api([&] { given(version) = versionNumber(); });
}

hipError_t hipDriverGetVersion(int* version) {
  return api([&] { given(version) = versionNumber(); });
}

hipError_t hipGetProcAddress(const char* name, void** address, int version, u64 flags, int* status) {
  return findEntryPoint(name, address, version >= kLaterPropertiesVersion, flags == kPerThreadFlag, status);
}

hipError_t hipGetProcAddress_spt(const char* name, void** address, int version, u64 flags, int* status) {
  return findEntryPoint(name, address, version >= kLaterPropertiesVersion, flags != kLegacyStreamFlag,
                        status);
}

hipError_t hipGetDriverEntryPoint(const char* name, void** address, u64 flags, int* status) {
  return findEntryPoint(name, address, true, flags == kPerThreadFlag, status);
}

hipError_t hipGetDriverEntryPoint_spt(const char* name, void** address, u64 flags, int* status) {
  return findEntryPoint(name, address, true, flags != kLegacyStreamFlag, status);
}

const char* hipApiName(u32 /*id*/) { return noText(); }
const char* amd_dbgapi_get_build_name() { return noText(); }
const char* amd_dbgapi_get_git_hash() { return noText(); }

// Host code that uses `_Float16` finds these in AMD's library.
// NOLINTBEGIN(bugprone-reserved-identifier)
float __gnu_h2f_ieee(u16 bits) { return std::bit_cast<_Float16>(bits); }
u16 __gnu_f2h_ieee(float number) { return std::bit_cast<u16>(static_cast<_Float16>(number)); }
// NOLINTEND(bugprone-reserved-identifier)
}

}  // namespace lockstep::sim::hip

void lockstepHipSelectRelease(int major, const void* anchor) {
  using namespace lockstep::sim::hip;
  if (facade) return;
  facade = anchor;
  selected = std::ranges::find(kReleases, major, &Release::major);
}
