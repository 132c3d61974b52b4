// The one device's settings, and its contexts, which all share its memory and streams.
#include "sim/hip/memory.h"
#include "sim/hip/modules.h"
#include "sim/hip/streams.h"

namespace lockstep::sim::hip {
namespace {

struct Context : Object {
  static constexpr const char* kName = "context";
  static constexpr hipError_t kInvalid = hipErrorInvalidContext;
};

struct DeviceState {
  Context& primary = create<Context>();
  u32 flags = hipDeviceScheduleAuto;
  hipFuncCache_t cachePreference = hipFuncCachePreferNone;
  /// By `hipLimit_t`: the stack, the buffer of printf and the heap. A launch may use more than they say.
  std::array<u64, 3> limits{1024, 1 << 20, 8 << 20};
};

u64& limitOf(hipLimit_t limit) {
  auto& limits = lasting<DeviceState>().limits;
  if (static_cast<u32>(limit) >= limits.size()) fail(hipErrorUnsupportedLimit);
  return limits[limit];
}

void setFlags(u32 flags) {
  requireFlags(flags, hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax);
  require(std::popcount(flags & hipDeviceScheduleMask) <= 1, "the flags name two ways to wait");
  lasting<DeviceState>().flags = flags & hipDeviceScheduleMask;
}

/// As in AMD's runtime, modules and events stay.
void reset() {
  closeStreams();
  lasting<Fault>() = {};
  lasting<DeviceState>().flags = hipDeviceScheduleAuto;
  Thread::current().lastError = hipSuccess;
  if (!Runtime::get().isOpen()) return;
  emptyPools();
  runtime().freeAll();
  registerManagedVariables();
}

[[noreturn]] void rejectPeer(int device) {
  requireDevice(device);
  reject(hipErrorInvalidDevice, "a device is not its own peer");
}

std::vector<hipCtx_t>& contexts() { return Thread::current().contexts; }

}  // namespace

extern "C" {

hipError_t hipInit(unsigned flags) {
  return api([&] { requireFlags(flags, 0); });
}

hipError_t hipGetDeviceCount(int* count) {
  return api([&] { given(count) = 1; });
}

hipError_t hipGetDevice(int* device) {
  return api([&] { given(device) = 0; });
}

hipError_t hipSetDevice(int device) {
  return api([&] { requireDevice(device); });
}

hipError_t hipSetValidDevices(int* devices, int count) {
  return api([&] {
    for (int i = 0; i < count; ++i) requireDevice((&given(devices))[i]);
  });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return api([&] {
    requireDevice(ordinal);
    given(device) = ordinal;
  });
}

hipError_t hipDeviceReset() { return api(reset); }

hipError_t hipSetDeviceFlags(unsigned flags) {
  return api([&] { setFlags(flags); });
}

hipError_t hipGetDeviceFlags(unsigned* flags) {
  return api([&] { given(flags) = lasting<DeviceState>().flags; });
}

hipError_t hipDeviceGetLimit(std::size_t* value, hipLimit_t limit) {
  return api([&] { given(value) = limitOf(limit); });
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, std::size_t value) {
  return api([&] { limitOf(limit) = value; });
}

hipError_t hipDeviceSetCacheConfig(hipFuncCache_t preference) {
  return api([&] { lasting<DeviceState>().cachePreference = preference; });
}

hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* preference) {
  return api([&] { given(preference) = lasting<DeviceState>().cachePreference; });
}

// It is a hint, and AMD's banks have one size.
hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig preference) {
  return api([&] { require(preference <= hipSharedMemBankSizeEightByte, "there is no such size of bank"); });
}

hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* size) {
  return api([&] { given(size) = hipSharedMemBankSizeFourByte; });
}

hipError_t hipDeviceCanAccessPeer(int* can, int device, int peer) {
  return api([&] {
    requireDevice(device);
    requireDevice(peer);
    given(can) = 0;
  });
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return api([&] { rejectPeer(peer); });
}

hipError_t hipDeviceDisablePeerAccess(int peer) {
  return api([&] { rejectPeer(peer); });
}

hipError_t hipDeviceGetP2PAttribute(int* /*value*/, hipDeviceP2PAttr /*attribute*/, int from, int to) {
  return api([&] { rejectPeer(from != 0 ? from : to); });
}

hipError_t hipCtxCreate(hipCtx_t* context, unsigned /*flags*/, hipDevice_t device) {
  return api([&] {
    given(context);
    requireDevice(device);
    contexts().push_back(*context = create<Context>().handle());
  });
}

hipError_t hipCtxDestroy(hipCtx_t handle) {
  return api([&] {
    auto& context = get<Context>(handle);
    std::erase(contexts(), handle);
    if (&context != &lasting<DeviceState>().primary) context.destroy();
  });
}

hipError_t hipCtxPushCurrent(hipCtx_t context) {
  return api([&] { contexts().push_back(get<Context>(context).handle()); });
}

hipError_t hipCtxPopCurrent(hipCtx_t* context) {
  return api([&] {
    if (contexts().empty()) reject(hipErrorInvalidContext, "the thread has pushed no context");
    setIfGiven(context, contexts().back());
    contexts().pop_back();
  });
}

hipError_t hipCtxSetCurrent(hipCtx_t context) {
  return api([&] {
    if (context) get<Context>(context);
    if (!contexts().empty()) contexts().pop_back();
    if (context) contexts().push_back(context);
  });
}

hipError_t hipCtxGetCurrent(hipCtx_t* context) {
  return api([&] {
    given(context) = lasting<DeviceState>().primary.handle();
    if (!contexts().empty()) *context = contexts().back();
  });
}

hipError_t hipCtxGetDevice(hipDevice_t* device) {
  return api([&] { given(device) = 0; });
}

hipError_t hipCtxGetFlags(unsigned* flags) {
  return api([&] { given(flags) = lasting<DeviceState>().flags; });
}

hipError_t hipCtxSynchronize() { return api(waitForDevice); }

hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    given(context) = lasting<DeviceState>().primary.handle();
  });
}

hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device) {
  return api([&] { requireDevice(device); });
}

hipError_t hipDevicePrimaryCtxReset(hipDevice_t device) {
  return api([&] {
    requireDevice(device);
    reset();
  });
}

hipError_t hipDevicePrimaryCtxGetState(hipDevice_t device, unsigned* flags, int* isActive) {
  return api([&] {
    requireDevice(device);
    setIfGiven(flags, lasting<DeviceState>().flags);
    setIfGiven(isActive, Runtime::get().isOpen());
  });
}

hipError_t hipDevicePrimaryCtxSetFlags(hipDevice_t device, unsigned flags) {
  return api([&] {
    requireDevice(device);
    setFlags(flags);
  });
}
}

}  // namespace lockstep::sim::hip
