// The addresses of frames, the built-in setjmp, 16-byte atomics and thread-local variables.
#include <pthread.h>
#include <stdio.h>

#define APART __attribute__((noinline)) static

static volatile int depth;

APART int returnsAlike(void* callersFrame, void* callersReturn) {
  void** frame = __builtin_frame_address(0);
  return frame[1] == __builtin_return_address(0) && __builtin_frame_address(1) == callersFrame &&
         __builtin_return_address(1) == callersReturn;
}
APART int frames(void) {
  return returnsAlike(__builtin_frame_address(0), __builtin_return_address(0)) + depth;
}
APART void* site(void) { return (char*)__builtin_return_address(0) + depth; }

APART void descend(void** buffer, int levels) {
  asm volatile("mov $-1, %%rbx; mov $-1, %%r12; mov $-1, %%r15" : : : "rbx", "r12", "r15");
  if (levels == 0) __builtin_longjmp(buffer, 1);
  descend(buffer, levels - 1);
  ++depth;
}

APART double leap(int size, double kept) {
  void* buffer[5];
  volatile int visits = 0;
  volatile char grown[size];
  grown[0] = 3;
  if (__builtin_setjmp(buffer)) ++visits;
  if (visits < 3) descend(buffer, 5);
  return kept * visits + grown[0];
}

static __int128 shared;
static __thread long own = 40;
static __thread double scale = 1.5;

/// A thread's first use of a variable comes while its arguments are in registers.
APART double firstUse(long a, long b, long c, long d, long e, long f, double g, double h) {
  own += a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
  return own + g * scale + h;
}

static void* work(void* result) {
  for (int i = 0; i < 20000; ++i) {
    __sync_fetch_and_add(&shared, (__int128)1 << 64 | 1UL << 63);
    __int128 seen = __sync_val_compare_and_swap(&shared, 0, 0);
    while (!__sync_bool_compare_and_swap(&shared, seen, seen + 1)) seen = __sync_fetch_and_or(&shared, 0);
  }
  *(double*)result = firstUse(1, 2, 3, 4, 5, 6, 7, 8);
  return 0;
}

int main(int count, char** words) {
  printf("%d %d\n", frames(), site() != site());
  for (long i = 0, sum = count; i < 3; ++i) printf("%g %ld\n", leap(count + i, 0.5 + i), sum += 7 * i);
  pthread_t threads[3];
  double results[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], 0, work, &results[i]);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], 0);
  const __int128 last = __sync_lock_test_and_set(&shared, 5);
  printf("%lx %lx %ld %g %g %ld\n", (long)(last >> 64), (long)last, (long)shared, results[0], results[2],
         own);
}
