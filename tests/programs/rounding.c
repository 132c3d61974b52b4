// Prints the result and the exceptions of each operation on each format, in each rounding mode.
#include <fenv.h>
#include <stdio.h>

static void show(const char* what, const volatile void* result, unsigned size) {
  const int raised = fetestexcept(FE_ALL_EXCEPT);
  printf("%s: ", what);
  for (unsigned i = 0; i < size; ++i) printf("%02x", ((const volatile unsigned char*)result)[i]);
  printf(" raises %x\n", raised);
}

// Volatile operands and results keep each operation between the calls around it.
#define TRY(Result, bytes, expression)             \
  {                                                \
    feclearexcept(FE_ALL_EXCEPT);                  \
    volatile Result result = expression;           \
    show(#Result " " #expression, &result, bytes); \
  }

#define ROUND(T, bytes, suffix)                         \
  for (unsigned i = 0; i < 4; ++i) {                    \
    volatile T x = (T[]){2.25, -2.5, 3.5, -0.75}[i];    \
    TRY(T, bytes, __builtin_rint##suffix(x))            \
    TRY(T, bytes, __builtin_nearbyint##suffix(x))       \
    TRY(long, sizeof(long), __builtin_lrint##suffix(x)) \
    TRY(long long, 8, __builtin_llrint##suffix(x))      \
  }

#ifdef __x86_64__
#define CONVERT(T, bytes)                            \
  volatile __int128 wide = ((__int128)1 << 126) + 1; \
  TRY(T, bytes, (T)wide)                             \
  TRY(_Float16, 2, (_Float16)third)                  \
  TRY(long double, 10, (long double)third)
#else
#define CONVERT(T, bytes)
#endif

#define COMPUTE(T, bytes, suffix, largest)                                         \
  {                                                                                \
    volatile T one = 1, three = -3, zero = 0, huge = largest, third = one / three; \
    volatile unsigned long long word = -3ULL;                                      \
    TRY(T, bytes, one / three)                                                     \
    TRY(T, bytes, three + third)                                                   \
    TRY(T, bytes, one - one)                                                       \
    TRY(T, bytes, (third) * third)                                                 \
    TRY(T, bytes, one / zero)                                                      \
    TRY(T, bytes, (huge) * huge)                                                   \
    TRY(T, bytes, one / huge / huge)                                               \
    TRY(int, 4, __builtin_isnan(zero / zero))                                      \
    TRY(T, bytes, __builtin_sqrt##suffix(-three))                                  \
    TRY(T, bytes, __builtin_floor##suffix(third))                                  \
    TRY(T, bytes, __builtin_fma##suffix(third, third, three))                      \
    TRY(T, bytes, (T)word)                                                         \
    TRY(int, 4, (int)three)                                                        \
    TRY(float, 4, (float)third)                                                    \
    CONVERT(T, bytes)                                                              \
    TRY(double, 8, (double)third)                                                  \
  }

int main(void) {
  const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (unsigned mode = 0; mode < 4; ++mode) {
    fesetround(modes[mode]);
    ROUND(float, 4, f)
    ROUND(double, 8, )
#ifdef __x86_64__
    ROUND(long double, 10, l)
    ROUND(__float128, 16, f128)
    ROUND(_Float16, 2, f)
    COMPUTE(_Float16, 2, f16, __FLT16_MAX__)
    COMPUTE(float, 4, f, __FLT_MAX__)
    COMPUTE(double, 8, , __DBL_MAX__)
    COMPUTE(long double, 10, l, __LDBL_MAX__)
    COMPUTE(__float128, 16, f128, __LDBL_MAX__)
#else
    ROUND(long double, sizeof(long double), l)
    COMPUTE(float, 4, f, __FLT_MAX__)
    COMPUTE(double, 8, , __DBL_MAX__)
    COMPUTE(long double, sizeof(long double), l, __LDBL_MAX__)
#endif
  }
}
