#include "runtime/load/own_routines.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <unwind.h>

#include <cstring>

#include "jit/library/library.h"
#include "runtime/load/libgcc_routines.h"
#include "runtime/load/preserving_calls.h"
#include "runtime/load/thread_locals.h"

// From the compiler's own runtime library, for __builtin_cpu_supports.
extern char processorModel[] asm("__cpu_model");
int detectProcessor() asm("__cpu_indicator_init");

// What glibc's at_quick_exit and pthread_atfork call.
int registerQuickExit(void (*handler)(void*), void* image) asm("__cxa_at_quick_exit");
int registerFork(void (*before)(), void (*inParent)(), void (*inChild)(),
                 void* image) asm("__register_atfork");

void stackSmashed() asm("__stack_chk_fail");

namespace lockstep::runtime {
namespace {

int atExit(void (*handler)(void*), u64, u64, void* image) {
  return abi::__cxa_atexit(handler, nullptr, image);
}
int atQuickExit(void (*handler)(void*), u64, u64, void* image) { return registerQuickExit(handler, image); }

int atThreadExit(void (*destroy)(void*), void* object, u64, void* image) {
  return thread_locals::destroyAtThreadExit(destroy, object, image);
}

u32* dspControl() {
  static thread_local u32 control = 0;
  return &control;
}

__uint128_t wideQuotient(__uint128_t a, __uint128_t b) { return a / b; }
__uint128_t wideRemainder(__uint128_t a, __uint128_t b) { return a % b; }

}  // namespace

void* ownRoutine(std::string_view name) {
  if (name == "memcpy") return reinterpret_cast<void*>(&std::memcpy);
  if (name == "memmove") return reinterpret_cast<void*>(&std::memmove);
  if (name == "memset") return reinterpret_cast<void*>(&std::memset);
  if (name == "__udivti3") return reinterpret_cast<void*>(&wideQuotient);
  if (name == "__umodti3") return reinterpret_cast<void*>(&wideRemainder);
  if (name == "lockstep_dsp_control") return reinterpret_cast<void*>(&dspControl);
  if (name == "__cpu_model") return processorModel;
  if (name == "__cpu_indicator_init") return reinterpret_cast<void*>(&detectProcessor);
  if (name == "__emutls_get_address") return threadCopyFinder();
  if (name == "lockstep_thread_table") return thread_locals::tableDistance();
  if (name == "lockstep_call_resolver") return resolverCaller();
  if (name == "_Unwind_Resume") return reinterpret_cast<void*>(&_Unwind_Resume);
  if (name == "__stack_chk_fail") return reinterpret_cast<void*>(&stackSmashed);
  if (library::maths(name, 64) == kNone) return nullptr;
  if (void* routine = libgccRoutine(name)) return routine;
  static void* const maths = dlopen(LIBM_SO, RTLD_LAZY);
  return maths != nullptr ? dlsym(maths, std::string(name).c_str()) : nullptr;
}

void* registrar(std::string_view name) {
  if (name == "atexit") return reinterpret_cast<void*>(&atExit);
  if (name == "at_quick_exit") return reinterpret_cast<void*>(&atQuickExit);
  if (name == "__cxa_thread_atexit") return reinterpret_cast<void*>(&atThreadExit);
  return name == "pthread_atfork" ? reinterpret_cast<void*>(&registerFork) : nullptr;
}

}  // namespace lockstep::runtime
