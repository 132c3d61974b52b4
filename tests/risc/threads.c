// Two halves of a program. With OURS, the half that Lockstep compiles. Both update the same counters, from
// several threads, and each uses the other's thread-local variables.

#define WIDTHS(X) X(byte, unsigned char) X(half, unsigned short) X(word, unsigned) X(wide, unsigned long long)

#define DECLARE(name, T) extern T name##Sum, name##Swapped;
WIDTHS(DECLARE)
extern __thread int theirs;
extern __thread long long ours;
void count(void);
int probe(int seed);

static inline void countOnce(void) {
#define UPDATE(name, T)                                                                         \
  __atomic_fetch_add(&name##Sum, 3, __ATOMIC_SEQ_CST);                                          \
  __atomic_fetch_sub(&name##Sum, 2, __ATOMIC_RELAXED);                                          \
  for (T old = __atomic_load_n(&name##Swapped, __ATOMIC_ACQUIRE); !__atomic_compare_exchange_n( \
           &name##Swapped, &old, old + 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);) {            \
  }
  WIDTHS(UPDATE)
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#ifdef OURS

__thread long long ours = 5;
static __thread char zeroed[70000];

void count(void) { countOnce(); }

int probe(int seed) {
  theirs += seed;
  ours += seed;
  zeroed[69999] += 1;
  return zeroed[69999];
}

#else

#include <pthread.h>
#include <stdio.h>

enum { kThreads = 3, kRounds = 20000 };

#define DEFINE(name, T) T name##Sum, name##Swapped;
WIDTHS(DEFINE)
__thread int theirs = 100;

static void* work(void* argument) {
  int* answers = argument;
  probe(answers[0]);
  for (int i = 0; i < kRounds; ++i) count(), countOnce();
  answers[1] = probe(answers[0]), answers[2] = theirs, answers[3] = (int)ours;
  return 0;
}

int main(void) {
  pthread_t threads[kThreads];
  int answers[kThreads][4] = {{1}, {2}, {3}};
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], 0, work, answers[i]);
  for (int i = 0; i < kThreads; ++i) {
    pthread_join(threads[i], 0);
    printf("%d %d %d, ", answers[i][1], answers[i][2], answers[i][3]);
  }
#define SHOW(name, T) printf("%llu %llu, ", (unsigned long long)name##Sum, (unsigned long long)name##Swapped);
  WIDTHS(SHOW)
  printf("%d %lld", theirs, ours);
}

#endif
