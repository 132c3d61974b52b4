// A whole program: lockstep run primes.c -- 30
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const int limit = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
  char* composite = calloc(limit + 1, 1);
  const char* separator = "";
  for (int n = 2; composite != NULL && n <= limit; ++n) {
    if (composite[n]) continue;
    printf("%s%d", separator, n);
    separator = " ";
    for (int multiple = 2 * n; multiple <= limit; multiple += n) composite[multiple] = 1;
  }
  puts("");
  free(composite);
  return 0;
}
