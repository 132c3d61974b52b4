// Comes before each OpenCL C and HIP source that is compiled for a simulated GPU. It sends the requests of
// printf, assert and malloc to the channel that sim/device/services.cpp answers.
#line 1 "/usr/include/lockstep/device_services.h"
#pragma clang system_header

enum { __lockstep_begin, __lockstep_word, __lockstep_float, __lockstep_print, __lockstep_call, __lockstep_high };

#ifdef __HIP__
#define __LOCKSTEP static inline __attribute__((device))
#else
#if __OPENCL_C_VERSION__ < 120
#pragma OPENCL EXTENSION cl_clang_storage_class_specifiers : enable
#endif
#define __LOCKSTEP static inline __attribute__((overloadable))
#endif

__LOCKSTEP unsigned __lockstep_send(int __request, unsigned __word) {
#ifdef __HIP__
  typedef volatile __attribute__((address_space(1))) unsigned* __channel;
#else
  typedef volatile __global unsigned* __channel;
#endif
  return __sync_lock_test_and_set((__channel)__LOCKSTEP_CHANNEL + __request, __word);
}

__LOCKSTEP void __lockstep_put(unsigned long __number) {
  __lockstep_send(__lockstep_word, (unsigned)__number);
  __lockstep_send(__lockstep_word, (unsigned)(__number >> 32));
}

#ifdef __HIP__

typedef unsigned long __lockstep_reply __attribute__((ext_vector_type(2)));

// These three take the place of the device library's.
extern "C" __attribute__((device, used)) __lockstep_reply __ockl_hostcall_preview(
    unsigned __service, unsigned long __a, unsigned long __b, unsigned long __c, unsigned long __d,
    unsigned long __e, unsigned long __f, unsigned long __g, unsigned long __h) {
  __lockstep_send(__lockstep_begin, 0);
  __lockstep_put(__a), __lockstep_put(__b), __lockstep_put(__c), __lockstep_put(__d);
  __lockstep_put(__e), __lockstep_put(__f), __lockstep_put(__g), __lockstep_put(__h);
  const unsigned long __low = __lockstep_send(__lockstep_call, __service);
  return {__low | (unsigned long)__lockstep_send(__lockstep_high, 0) << 32, 0};
}

extern "C" __attribute__((device)) unsigned long long __ockl_dm_alloc(unsigned long long __size) {
  return __ockl_hostcall_preview(3, 0, __size, 0, 0, 0, 0, 0, 0).x;
}

extern "C" __attribute__((device)) void __ockl_dm_dealloc(unsigned long long __address) {
  if (__address != 0) __ockl_hostcall_preview(3, __address, 0, 0, 0, 0, 0, 0, 0);
}

#else

// Each number and each element of a vector is sent in 8 bytes, and a string in a multiple of 8.
__LOCKSTEP void __lockstep_put(long __number) { __lockstep_put((ulong)__number); }
__LOCKSTEP void __lockstep_put(int __number) { __lockstep_put((long)__number); }
__LOCKSTEP void __lockstep_put(uint __number) { __lockstep_put((ulong)__number); }
__LOCKSTEP void __lockstep_put(float __number) { __lockstep_send(__lockstep_float, as_uint(__number)); }
__LOCKSTEP void __lockstep_put(const volatile __global void* __pointer) { __lockstep_put((ulong)__pointer); }
__LOCKSTEP void __lockstep_put(const volatile __local void* __pointer) { __lockstep_put((ulong)__pointer); }
__LOCKSTEP void __lockstep_put(const volatile __private void* __pointer) { __lockstep_put((ulong)__pointer); }
__LOCKSTEP void __lockstep_put(const __constant void* __pointer) { __lockstep_put((ulong)__pointer); }
#ifdef __opencl_c_generic_address_space
__LOCKSTEP void __lockstep_put(const volatile __generic void* __pointer) { __lockstep_put((ulong)__pointer); }
#endif

__LOCKSTEP void __lockstep_put(const __constant char* __text) {
  for (uint __count = 8; __count == 8; __text += 8) {
    ulong __letters = 0;
    for (__count = 0; __count < 8 && __text[__count] != 0; ++__count)
      __letters |= (ulong)(uchar)__text[__count] << 8 * __count;
    __lockstep_put(__letters);
  }
}

#define __LOCKSTEP_VECTOR(T, N)                                          \
  __LOCKSTEP void __lockstep_put(T##N __vector) {                        \
    for (int __i = 0; __i < N; ++__i) __lockstep_put(__vector[__i]);     \
  }
#define __LOCKSTEP_VECTORS(T)                                            \
  __LOCKSTEP_VECTOR(T, 2) __LOCKSTEP_VECTOR(T, 3) __LOCKSTEP_VECTOR(T, 4) \
  __LOCKSTEP_VECTOR(T, 8) __LOCKSTEP_VECTOR(T, 16)
__LOCKSTEP_VECTORS(char) __LOCKSTEP_VECTORS(uchar) __LOCKSTEP_VECTORS(short) __LOCKSTEP_VECTORS(ushort)
__LOCKSTEP_VECTORS(int) __LOCKSTEP_VECTORS(uint) __LOCKSTEP_VECTORS(long) __LOCKSTEP_VECTORS(ulong)
__LOCKSTEP_VECTORS(float)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__LOCKSTEP void __lockstep_put(double __number) { __lockstep_put(as_ulong(__number)); }
__LOCKSTEP_VECTORS(double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__LOCKSTEP void __lockstep_put(half __number) { __lockstep_put((float)__number); }
__LOCKSTEP_VECTORS(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

__LOCKSTEP int __lockstep_end(void) { return __lockstep_send(__lockstep_print, 0); }

// A macro cannot call itself, so each pass over the text takes one more argument.
#define __LOCKSTEP_CALL ()
#define __LOCKSTEP_AGAIN() __LOCKSTEP_EACH
#define __LOCKSTEP_EACH(first, ...) \
  __lockstep_put(first), __VA_OPT__(__LOCKSTEP_AGAIN __LOCKSTEP_CALL(__VA_ARGS__))
#define __LOCKSTEP_PASS(...) __VA_ARGS__
#define __LOCKSTEP_4(...) __LOCKSTEP_PASS(__LOCKSTEP_PASS(__LOCKSTEP_PASS(__LOCKSTEP_PASS(__VA_ARGS__))))
#define __LOCKSTEP_16(...) __LOCKSTEP_4(__LOCKSTEP_4(__LOCKSTEP_4(__LOCKSTEP_4(__VA_ARGS__))))
#define __LOCKSTEP_64(...) __LOCKSTEP_16(__LOCKSTEP_16(__LOCKSTEP_16(__LOCKSTEP_16(__VA_ARGS__))))
#define printf(...) \
  (__lockstep_send(__lockstep_begin, 0), __LOCKSTEP_64(__LOCKSTEP_EACH(0, __VA_ARGS__)) __lockstep_end())

#endif
