// Uses the whole of the guest's C library, and prints what glibc's build of it must print too.
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int started;
__attribute__((constructor)) static void construct(void) { started = 7; }
__attribute__((destructor)) static void destruct(void) { puts("destructor"); }
static void leave(void) { puts("atexit"); }

static void say(const char* format, ...) {
  va_list rest;
  va_start(rest, format);
  vfprintf(stdout, format, rest);
  va_end(rest);
}

static void formats(void) {
  printf("%d %5u|%-6x|%#o %hhd %hu %c%% %p\n", -1, 2U, 255, 8, 300, 70000, 'x', NULL);
  printf("%ld %lld %zu %jd %llx\n", LONG_MIN, LLONG_MIN, sizeof(long), (intmax_t)-5, 0x123456789abcULL);
  say("%f %d %.3e %+010.2f %g %a %*.*s|\n", 1.5, 3, -12345.678, 2.345, 1e-10, 0.75, -6, 2, "abc");
  printf("%d %.20Lf %012.3Le %5Lg\n", 1, 1 / 3.L, -2.5L, (long double)INFINITY);
  char small[6];
  printf("%d %s\n", snprintf(small, sizeof small, "%s-%d", "abcd", 42), small);
  fprintf(stderr, "to %s\n", "stderr");
  fwrite("bytes\n", 2, 3, stdout);
  fputs("text", stdout);
  putchar('\n');

  char word[8];
  char rest[8];
  short half = 0;
  double real = 0;
  int used = 0;
  const int count =
      sscanf(" -12,0x1p2 skip seven]ab9", "%hd,%lf %*s %5s%[]a-z]%n", &half, &real, word, rest, &used);
  printf("%d %d %g %s %s %d %d\n", count, half, real, word, rest, used, sscanf("", "%d", &used));
}

static void input(void) {
  char line[8];
  int number = 0;
  printf("%c", getchar());
  printf("%d ", scanf("%d ", &number));
  while (fgets(line, sizeof line, stdin)) printf("%d[%s]", number, line);
  printf("%d\n", feof(stdin) != 0);
}

static void numbers(void) {
  char* end = NULL;
  errno = 0;
  const long large = strtol("99999999999x", &end, 10);
  printf("%ld %s %d\n", large, end, errno);
  printf("%lu %lld %g %d %Lg\n", strtoul("-1", NULL, 0), strtoll("-0x10", NULL, 0), strtod("2.5e3", NULL),
         atoi(" 17"), strtold("0.1", NULL));
  srand(5);
  printf("%d\n", rand());
  volatile double x = 0.7;
  int exponent = 0;
  const double fraction = frexp(x * 100, &exponent);
  printf("%.12f %.12f %.5f %g %d %g %ld %.10Lf\n", sin(x), pow(x, 3.5), expf(x), fraction, exponent,
         fmod(x, 0.25), lround(x * 5), cosl(x));
  errno = 0;
  const int undefined = isnan(sqrt(-x)) != 0;
  printf("%d %d %g %g\n", undefined, errno, ceil(x), ldexp(x, 4));
}

static void strings(void) {
  char text[32];
  strcat(strcpy(text, "one, two"), ";three");
  char* copy = strdup(text);
  printf("%zu %s %s %s %zu %d %d\n", strlen(copy), strchr(copy, 't'), strrchr(copy, 't'), strstr(copy, "wo"),
         strcspn(copy, ";"), strcmp(copy, "one") > 0, strncmp(copy, "onf", 2));
  for (char* token = strtok(text, ", ;"); token; token = strtok(NULL, ", ;")) printf("<%s>", token);
  memmove(copy + 1, copy, 9);
  puts(strncat(strncpy(text, copy, sizeof text), "xyz", 2));
  free(copy);
  unsigned classes = 0;
  for (int c = EOF; c < 256; ++c)
    classes = classes * 33 + !isalpha(c) + 2 * !(isspace)(c) + 4 * !ispunct(c) + 8 * !isxdigit(c) +
              toupper(c) + (tolower)(c);
  printf("%u\n", classes);
}

static int by_tens(const void* a, const void* b) { return *(const int*)a / 10 - *(const int*)b / 10; }

static void heap(void) {
  enum { kCount = 300 };
  int* all = NULL;
  for (int i = 0; i < kCount; ++i) {
    char* other = calloc(i, 7);
    assert(i == 0 || other[7 * i - 1] == 0);
    memset(other, -1, 7 * i);
    all = realloc(all, (i + 1) * sizeof *all);
    all[i] = i * 7919 % 1000;
    if (i % 3 != 0) free(other);
  }
  qsort(all, kCount, sizeof *all, by_tens);
  unsigned sum = 0;
  for (int i = 0; i < kCount; ++i) sum = sum * 31 + all[i];
  const int key = 505;
  const int* found = bsearch(&key, all, kCount, sizeof *all, by_tens);
  printf("%u %d %d %d\n", sum, *found / 10, malloc(SIZE_MAX - 8) == NULL,
         (int)((uintptr_t)aligned_alloc(256, 256) % 256));
}

static jmp_buf back;

__attribute__((noinline)) static double descend(int depth, double kept) {
  if (depth == 0) longjmp(back, kept > 50 ? 0 : 9);
  return descend(depth - 1, kept + 1) * kept;
}

__attribute__((noinline)) static void jumps(int seed, double scale) {
  const int steady = seed * 3;
  volatile int rounds = 0;
  char room[seed];
  memset(room, 'r', seed);
  const int value = setjmp(back);
  const int values[] = {0, 9, 1};
  assert(value == values[rounds] && steady == 69 && scale == 3.75 && room[seed - 1] == 'r');
  if (++rounds < 3) descend(rounds * 30, 0);
}

int main(int argc, char** argv) {
  atexit(leave);
  printf("%d %s\n", started, argv[1]);
  formats();
  input();
  numbers();
  strings();
  heap();
  // clang's own build for SPARC does not survive these under QEMU, so they check themselves.
  if (argc > 2) jumps(argc + 20, argc * 1.25);
  exit(3);
}
