// The intrinsics with two results, and those that read or change the processor's state.
#include <stdio.h>
#include <x86intrin.h>

static volatile float third = 3;

__attribute__((noinline)) static void rounding(float x) {
  const unsigned saved = _mm_getcsr();
  _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  const int above = _mm_cvtss_si32(_mm_set_ss(x));
  printf("%d ", above);
  _mm_setcsr(saved);
  _MM_SET_EXCEPTION_STATE(0);
  third = 1 / third;
  printf("%x\n", _MM_GET_EXCEPTION_STATE());
}

static void carries(unsigned long long a) {
  unsigned long long wide[2];
  unsigned narrow[2];
  const int carry = _addcarry_u64(_addcarry_u64(7, a, ~a, &wide[0]), a, a, &wide[1]);
  const int borrow = _subborrow_u32(_subborrow_u32(0, 1, a, &narrow[0]), 5, 5, &narrow[1]);
  printf("%d %llx %llx %d %x %x\n", carry, wide[0], wide[1], borrow, narrow[0], narrow[1]);
  printf("%d %d\n", _addcarry_u32(1, a, ~0U, narrow), _subborrow_u64(1, a, a, wide));
}

__attribute__((target("rdrnd,xsave"))) static void newer(void) {
  unsigned long long first = 0;
  unsigned long long second = 0;
  unsigned short half = 0;
  while (!_rdrand64_step(&first) || !_rdrand64_step(&second) || !_rdrand16_step(&half)) _mm_pause();
  printf("%d %llx\n", first != second, _xgetbv(0));
}

int main(int count, char** words) {
  rounding(count + 1.25F);
  carries(0x8000000000000002 + count);
  const unsigned long long start = __rdtsc();
  _mm_clflush(words);
  _mm_lfence();
  _mm_sfence();
  _mm_mfence();
  unsigned processor = 0;
  printf("%d %d %d\n", __rdtscp(&processor) > start, __builtin_readcyclecounter() > start, start >> 32 != 0);
  __writeeflags(__readeflags() ^ 0x200000);
  if (__builtin_cpu_supports("avx2")) newer();
}
