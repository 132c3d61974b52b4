#include "sim/hip/api.h"

#include <pthread.h>

#include "sim/hip/background.h"

namespace lockstep::sim::hip {
namespace {

/// It never leaves an entry point.
struct Rejection {
  hipError_t code;
};

void endThread(void* state) {
  const std::unique_ptr<Thread> thread(static_cast<Thread*>(state));
  if (!thread->stream) return;
  const host::Call call("pthread_exit");
  if (Stream* stream = find<Stream>(thread->stream)) stream->close();
}

hipError_t attempt(void (*work)(const void*), const void* context) try {
  work(context);
  return hipSuccess;
} catch (const Rejection& rejection) {
  return rejection.code;
} catch (const Failure& failure) {
  Runtime::get().say(failure.error.toString());
  return failure.error.kind == Error::Kind::Unsupported ? hipErrorNotSupported : hipErrorUnknown;
} catch (const std::bad_alloc&) {
  return hipErrorOutOfMemory;
}

}  // namespace

void fail(hipError_t code) { throw Rejection{code}; }

void require(bool holds, const char* complaint) {
  if (!holds) reject(hipErrorInvalidValue, complaint);
}

void requireFlags(u64 flags, u64 known) {
  if ((flags & ~known) != 0) reject(hipErrorInvalidValue, "it has no flags ", Hex{flags & ~known});
}

void requireDevice(int device) {
  if (device != 0) reject(hipErrorInvalidDevice, "there is no device ", device, "; the only one is 0");
}

void lacks(std::string_view feature) {
  Runtime::get().reportUnsupported(feature);
  fail(hipErrorNotSupported);
}

void failIfFaulted() {
  finishBackground();
  auto& fault = lasting<Fault>();
  if (fault.code == hipSuccess) return;
  fault.isKnown = true;
  fail(fault.code);
}

hipError_t runCall(const char* function, void (*work)(const void*), const void* context) {
  const host::Call call(function);
  const hipError_t result = attempt(work, context);
  // It is an answer, and no error.
  if (result == hipErrorNotReady) return result;
  Thread& thread = Thread::current();
  thread.lastResult = result;
  if (result != hipSuccess) thread.lastError = result;
  return result;
}

Thread& Thread::current() {
  // Unlike a thread-local object, the main thread's then outlives the program's destructors.
  static const pthread_key_t key = [] {
    pthread_key_t made;
    pthread_key_create(&made, endThread);
    return made;
  }();
  if (!pthread_getspecific(key)) pthread_setspecific(key, new Thread);
  return *static_cast<Thread*>(pthread_getspecific(key));
}

}  // namespace lockstep::sim::hip
