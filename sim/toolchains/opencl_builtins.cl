// Comes before each OpenCL C source, and takes the place of what the device libraries lack or get wrong. Each
// function has the library's symbol under a name of its own, so that the source sees nothing new.
#ifndef __HIP__

#define __LOCKSTEP_DEFINE(result, name, parameters, symbol, value)    \
  static inline result __lockstep_##name parameters __asm__(symbol); \
  static inline result __lockstep_##name parameters { return value; }

// A symbol spells the first parameter's type, and then `again` for each of the others.
#define __LOCKSTEP_WIDTHS(define, T, U, code)                                  \
  define(T, U, code, code) define(T##2, U##2, "Dv2_" code, "S_")               \
  define(T##3, U##3, "Dv3_" code, "S_") define(T##4, U##4, "Dv4_" code, "S_")  \
  define(T##8, U##8, "Dv8_" code, "S_") define(T##16, U##16, "Dv16_" code, "S_")

// libclc has it only as a macro of its own headers.
#define __LOCKSTEP_MAD_HI(T, U, type, again)                                        \
  __LOCKSTEP_DEFINE(T, mad_hi_##T, (T __a, T __b, T __c), "_Z6mad_hi" type again again, \
                    as_##T((U)(as_##U(mul_hi(__a, __b)) + as_##U(__c))))

// ROCm's overflow in signed arithmetic, and LLVM's optimiser takes advantage of that.
#define __LOCKSTEP_SIGNED(T, U, type, again)                                                          \
  __LOCKSTEP_DEFINE(U, abs_##T, (T __a), "_Z3abs" type, __a < 0 ? -as_##U(__a) : as_##U(__a))         \
  __LOCKSTEP_DEFINE(U, abs_diff_##T, (T __a, T __b), "_Z8abs_diff" type again,                        \
                    __a < __b ? as_##U(__b) - as_##U(__a) : as_##U(__a) - as_##U(__b))                \
  __LOCKSTEP_MAD_HI(T, U, type, again)

__LOCKSTEP_WIDTHS(__LOCKSTEP_SIGNED, int, uint, "i")
__LOCKSTEP_WIDTHS(__LOCKSTEP_SIGNED, long, ulong, "l")
#ifdef __LOCKSTEP_LIBCLC
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, char, uchar, "c")
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, uchar, uchar, "h")
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, short, ushort, "s")
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, ushort, ushort, "t")
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, uint, uint, "j")
__LOCKSTEP_WIDTHS(__LOCKSTEP_MAD_HI, ulong, ulong, "m")

// libclc's has another symbol than the one that clang calls. Its copies are done at once.
__attribute__((nodebug)) static inline void __lockstep_wait(int __count, __attribute__((address_space(0))) void* __events)
    __asm__("_Z17wait_group_eventsiPU3AS09ocl_event");
static inline void __lockstep_wait(int __count, __attribute__((address_space(0))) void* __events) {
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
#else

// ROCm's touch a fourth element.
#define __LOCKSTEP_STORE_HALF3(space, number, rounding, length, T, code)                    \
  __LOCKSTEP_DEFINE(void, store##rounding##T##number, (T##3 __v, size_t __i, space half* __p), \
                    "_Z" length "vstorea_half3" #rounding "Dv3_" code "mPU3AS" #number "Dh", \
                    vstore_half3##rounding(__v, 0, __p + 4 * __i))
#define __LOCKSTEP_ROUNDINGS(space, number, ...)                \
  __LOCKSTEP_STORE_HALF3(space, number, , "13", __VA_ARGS__)     \
  __LOCKSTEP_STORE_HALF3(space, number, _rte, "17", __VA_ARGS__) \
  __LOCKSTEP_STORE_HALF3(space, number, _rtn, "17", __VA_ARGS__) \
  __LOCKSTEP_STORE_HALF3(space, number, _rtp, "17", __VA_ARGS__) \
  __LOCKSTEP_STORE_HALF3(space, number, _rtz, "17", __VA_ARGS__)
#define __LOCKSTEP_LOAD_HALF3(space, number)                                    \
  __LOCKSTEP_DEFINE(float3, load##number, (size_t __i, const space half* __p),  \
                    "_Z12vloada_half3mPU3AS" #number "KDh", vload_half3(0, __p + 4 * __i))
#define __LOCKSTEP_HALF3(space, number) \
  __LOCKSTEP_LOAD_HALF3(space, number)  \
  __LOCKSTEP_ROUNDINGS(space, number, float, "f") __LOCKSTEP_ROUNDINGS(space, number, double, "d")

__LOCKSTEP_LOAD_HALF3(__constant, 4)
#ifdef __opencl_c_generic_address_space
__LOCKSTEP_HALF3(__generic, 0)
#endif
__LOCKSTEP_HALF3(__global, 1)
__LOCKSTEP_HALF3(__local, 3)
__LOCKSTEP_HALF3(__private, 5)

#endif

#endif
