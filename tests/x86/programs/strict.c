// Under FENV_ACCESS, each operation rounds in the mode that holds where it stands, and raises its exceptions.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#pragma STDC FENV_ACCESS ON

#define SHOW(expression)                                                    \
  do {                                                                      \
    feclearexcept(FE_ALL_EXCEPT);                                           \
    const long double value = expression;                                   \
    printf("%s %La %x\n", #expression, value, fetestexcept(FE_ALL_EXCEPT)); \
  } while (0)

typedef float Lanes __attribute__((vector_size(16)));

static void compute(double one, double nan) {
  const Lanes lanes = {1, 2, nan, 4};
  SHOW(1.0 / 3.0 * one);
  SHOW((float)(one / 10));
  SHOW(one / 3.0L);
  SHOW(sqrt(2 * one));
  SHOW(__builtin_fma(one / 3, 3, -1));
  SHOW(__builtin_rint(2.5 * one));
  SHOW(__builtin_nearbyint(2.5 * one));
  SHOW(__builtin_floor(2.5 * one));
  SHOW((double)(0x7fffffffffffffffL - (long)one));
  SHOW((float)(0xffffffffffffffffUL - (long)one));
  SHOW((unsigned long)(1e19 * one));
  SHOW((unsigned long)(3 * one));
  SHOW((unsigned)(4e9 * one));
  SHOW((one / 0, 0));
  SHOW((DBL_MAX * (one + one), 0));
  SHOW(nan < one);
  SHOW(nan == one);
  SHOW(isless(nan, one));
  SHOW((lanes / 3)[1]);
  SHOW((lanes < 3)[1]);
  SHOW(one - one);
  SHOW(__builtin_fmax(nan, one));
  SHOW(__builtin_fminf(one, nan));
  SHOW(__builtin_fmin(one, -one));
  SHOW(__builtin_round(-2.5 * one));
  SHOW(__builtin_round(0x1p70 * one));
  SHOW(__builtin_roundl(INFINITY * one));
  SHOW(isnan(__builtin_roundf(nan)));
  SHOW(__builtin_lroundf(0x1p40 * one));
  SHOW(__builtin_llround(2.5 * one));
}

int main(int count, char** words) {
  const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  for (int i = 0; i < 4; ++i) {
    fesetround(modes[i]);
    printf("mode %d\n", FLT_ROUNDS);
    compute(count, NAN);
    __builtin_set_flt_rounds(i);
    printf("set %x %a\n", fegetround(), count / -10.0);
  }
}
