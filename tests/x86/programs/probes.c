// SystemTap's probes, which describe their places and operands in notes.
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

unsigned short demo_start_semaphore __attribute__((section(".probes")));
unsigned short demo_step_semaphore __attribute__((section(".probes")));
long total;

__attribute__((noinline)) static void step(int number, const char* name) {
  DTRACE_PROBE4(demo, step, number, name, total, 7);
  total += number;
}

int main(int count, char** words) {
  DTRACE_PROBE(demo, start);
  for (int i = 0; i < 3 + count; ++i) step(i, words[0]);
  printf("%ld\n", total);
}
