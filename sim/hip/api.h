#pragma once

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "sim/host/runtime.h"

/// A stand-in for AMD's HIP runtime, over sim/host. Its types are those of Debian's headers, of release 5.2.
namespace lockstep::sim::hip {

using host::Runtime;

/// Ends the present call, which returns the code.
[[noreturn]] void fail(hipError_t code);

/// The same for a call that no correct program makes, which the checks report.
template <class... Pieces>
[[noreturn]] void reject(hipError_t code, const Pieces&... pieces) {
  Runtime::get().report(Finding::Kind::ApiError, cat(pieces...));
  fail(code);
}
/// Rejects an invalid value. `complaint` is as in `the size is 0`.
void require(bool holds, const char* complaint);
void requireFlags(u64 flags, u64 known);
/// The only device is number 0.
void requireDevice(int device);
[[noreturn]] void lacks(std::string_view feature);

template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, "a pointer that it needs is null");
  return *pointer;
}
template <class T, class Value>
void setIfGiven(T* pointer, const Value& value) {
  if (pointer) *pointer = value;
}

hipError_t runCall(const char* function, void (*work)(const void*), const void* context);

/// The body of an entry point. It holds the lock, and makes an error code of what `work` throws.
template <class Work>
hipError_t api(Work work, const char* function = __builtin_FUNCTION()) {
  return runCall(
      function, [](const void* it) { (*static_cast<const Work*>(it))(); }, static_cast<const void*>(&work));
}

/// The one object of its type. It is never destroyed, since programs call the API from their destructors.
template <class T>
T& lasting() {
  static T* const it = new T;
  return *it;
}

inline u64 addressOf(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointerTo(u64 address) { return std::bit_cast<void*>(address); }

/// With its device open, and no launch in the background.
Runtime& runtime();

/// A kernel's fault outlasts its launch. The launch itself succeeds, as on a GPU, and then every call that
/// needs the device fails, until the device is reset.
struct Fault {
  hipError_t code = hipSuccess;
  bool isKnown = false;  ///< A call has returned it.
};
void failIfFaulted();

/// Of a launch.
struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t sharedBytes = 0;
  hipStream_t stream = nullptr;
};

/// What the API keeps for each thread of the program.
struct Thread {
  static Thread& current();

  hipError_t lastResult = hipSuccess;
  hipError_t lastError = hipSuccess;  ///< Later successes leave it.
  hipStream_t stream = nullptr;       ///< Its own, once it has asked for that.
  bool defaultsToOwnStream = false;   ///< In the present call.
  hipStreamCaptureMode captureMode = hipStreamCaptureModeGlobal;
  std::vector<hipCtx_t> contexts;
  std::vector<Configuration> configurations;  ///< A stack, since a launch's arguments may launch kernels.
  std::vector<u8> arguments;                  ///< From `hipSetupArgument`.
};

}  // namespace lockstep::sim::hip
