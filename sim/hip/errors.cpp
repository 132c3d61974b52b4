// The names of errors, and each thread's last one.
#include "sim/hip/releases.h"

namespace lockstep::sim::hip {
namespace {

struct ErrorRow {
  int code;
  const char* name;
  const char* text;  ///< Programs match the short ones, so those are as AMD's runtime spells them.
};

#define ROW(code, text) {code, #code, text}
constexpr ErrorRow kErrors[] = {
    ROW(hipSuccess, "no error"),
    ROW(hipErrorInvalidValue, "invalid argument"),
    ROW(hipErrorOutOfMemory, "out of memory"),
    ROW(hipErrorNotInitialized, "initialization error"),
    ROW(hipErrorDeinitialized, "driver shutting down"),
    ROW(hipErrorProfilerDisabled, "the profiler is disabled"),
    ROW(hipErrorProfilerNotInitialized, "profiler is not initialized"),
    ROW(hipErrorProfilerAlreadyStarted, "profiler already started"),
    ROW(hipErrorProfilerAlreadyStopped, "profiler already stopped"),
    ROW(hipErrorInvalidConfiguration, "invalid configuration argument"),
    ROW(hipErrorInvalidPitchValue, "invalid pitch argument"),
    ROW(hipErrorInvalidSymbol, "invalid device symbol"),
    ROW(hipErrorInvalidDevicePointer, "invalid device pointer"),
    ROW(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    ROW(hipErrorInsufficientDriver, "the driver is too old"),
    ROW(hipErrorMissingConfiguration, "__global__ function call is not configured"),
    ROW(hipErrorPriorLaunchFailure, "unspecified launch failure in prior launch"),
    ROW(hipErrorInvalidDeviceFunction, "invalid device function"),
    ROW(hipErrorNoDevice, "no ROCm-capable device is detected"),
    ROW(hipErrorInvalidDevice, "invalid device ordinal"),
    ROW(hipErrorInvalidImage, "device kernel image is invalid"),
    ROW(hipErrorInvalidContext, "invalid device context"),
    ROW(hipErrorContextAlreadyCurrent, "context is already current context"),
    ROW(hipErrorMapFailed, "mapping of buffer object failed"),
    ROW(hipErrorUnmapFailed, "unmapping of buffer object failed"),
    ROW(hipErrorArrayIsMapped, "array is mapped"),
    ROW(hipErrorAlreadyMapped, "resource already mapped"),
    ROW(hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device"),
    ROW(hipErrorAlreadyAcquired, "resource already acquired"),
    ROW(hipErrorNotMapped, "resource not mapped"),
    ROW(hipErrorNotMappedAsArray, "resource not mapped as array"),
    ROW(hipErrorNotMappedAsPointer, "resource not mapped as pointer"),
    ROW(hipErrorECCNotCorrectable, "uncorrectable ECC error encountered"),
    ROW(hipErrorUnsupportedLimit, "unsupported limit"),
    ROW(hipErrorContextAlreadyInUse, "another thread uses the device"),
    ROW(hipErrorPeerAccessUnsupported, "the devices are not peers"),
    ROW(hipErrorInvalidKernelFile, "invalid kernel file"),
    ROW(hipErrorInvalidGraphicsContext, "invalid OpenGL or DirectX context"),
    ROW(hipErrorInvalidSource, "device kernel image is invalid"),
    ROW(hipErrorFileNotFound, "file not found"),
    ROW(hipErrorSharedObjectSymbolNotFound, "shared object symbol not found"),
    ROW(hipErrorSharedObjectInitFailed, "shared object initialization failed"),
    ROW(hipErrorOperatingSystem, "a system call failed"),
    ROW(hipErrorInvalidHandle, "invalid resource handle"),
    ROW(hipErrorIllegalState, "the present state does not allow it"),
    ROW(hipErrorNotFound, "named symbol not found"),
    ROW(hipErrorNotReady, "device not ready"),
    ROW(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    ROW(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    ROW(hipErrorLaunchTimeOut, "the launch timed out and was terminated"),
    ROW(hipErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    ROW(hipErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    ROW(hipErrorSetOnActiveProcess, "the device is already active"),
    ROW(hipErrorContextIsDestroyed, "context is destroyed"),
    ROW(hipErrorAssert, "device-side assert triggered"),
    ROW(hipErrorHostMemoryAlreadyRegistered, "the memory is already registered"),
    ROW(hipErrorHostMemoryNotRegistered, "the memory is not registered"),
    ROW(hipErrorLaunchFailure, "unspecified launch failure"),
    ROW(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    ROW(hipErrorNotSupported, "operation not supported"),
    ROW(hipErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    ROW(hipErrorStreamCaptureInvalidated, "an earlier error has ended the capture"),
    ROW(hipErrorStreamCaptureMerge, "two captures would merge"),
    ROW(hipErrorStreamCaptureUnmatched, "another stream began the capture"),
    ROW(hipErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    ROW(hipErrorStreamCaptureIsolation, "the dependency crosses the bounds of a capture"),
    ROW(hipErrorStreamCaptureImplicit, "the null stream would wait for a capturing stream"),
    ROW(hipErrorCapturedEvent, "the event belongs to a capture"),
    ROW(hipErrorStreamCaptureWrongThread, "another thread began the capture"),
    ROW(hipErrorGraphExecUpdateFailure, "the graph cannot be updated in that way"),
    ROW(hipErrorRuntimeMemory, "runtime memory call returned error"),
    ROW(hipErrorRuntimeOther, "runtime call other than memory returned error"),
    {911, "hipErrorInvalidChannelDescriptor", "invalid channel descriptor"},
    {912, "hipErrorInvalidTexture", "invalid texture"},
    ROW(hipErrorTbd, "unknown error"),
    ROW(hipErrorUnknown, "unknown error"),
};
#undef ROW

/// The last row stands for any other code.
const ErrorRow& rowOf(int code) {
  return *std::ranges::find(std::begin(kErrors), std::end(kErrors) - 1, code, &ErrorRow::code);
}

hipError_t lastError(bool looksPastSuccess, bool clears, const char* function = __builtin_FUNCTION()) {
  const host::Call call(function);
  Thread& thread = Thread::current();
  const hipError_t error = looksPastSuccess ? thread.lastError : thread.lastResult;
  if (clears) thread.lastError = thread.lastResult = hipSuccess;
  return lasting<Fault>().isKnown ? lasting<Fault>().code : error;
}

void describe(int code, const char* text, const char** place) {
  given(place) = text;
  if (rowOf(code).code != code) fail(hipErrorInvalidValue);
}

}  // namespace

extern "C" {

hipError_t hipGetLastError() { return lastError(release().keepsErrors, true); }
hipError_t hipPeekAtLastError() { return lastError(release().keepsErrors, false); }
hipError_t hipExtGetLastError() { return lastError(false, true); }

const char* hipGetErrorName(hipError_t error) { return rowOf(error).name; }

const char* hipGetErrorString(hipError_t error) {
  return release().describesErrors ? rowOf(error).text : rowOf(error).name;
}

hipError_t hipDrvGetErrorName(int error, const char** name) {
  return api([&] { describe(error, rowOf(error).name, name); });
}

hipError_t hipDrvGetErrorString(int error, const char** text) {
  return api([&] { describe(error, rowOf(error).text, text); });
}
}

}  // namespace lockstep::sim::hip
