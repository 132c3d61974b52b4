// Chooses among functions that have more features than the module, in each of the usual ways.
#include <cpuid.h>
#include <immintrin.h>
#include <stdio.h>

static unsigned crcPlain(const char* text) {
  unsigned crc = ~0U;
  for (; *text; ++text) {
    crc ^= *text;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return ~crc;
}

__attribute__((target("sse4.2"))) static unsigned crcFast(const char* text) {
  unsigned crc = ~0U;
  while (*text) crc = _mm_crc32_u8(crc, *text++);
  return ~crc;
}

static void* chooseCrc(void) {
  unsigned a, b, c, d;
  return __get_cpuid(1, &a, &b, &c, &d) && (c & bit_SSE4_2) ? crcFast : crcPlain;
}
unsigned crc(const char* text) __attribute__((ifunc("chooseCrc")));
static unsigned (*volatile throughData)(const char*) = crc;

static double weighPlain(int a, double b, int c, int d, int e, int f, int g, int h, float i) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}
/// It uses the registers in which the first call has its arguments.
static void* chooseWeigh(void) {
  volatile double sum = weighPlain(9, 8, 7, 6, 5, 4, 3, 2, 1);
  return sum > 0 ? weighPlain : 0;
}
static double weigh(int, double, int, int, int, int, int, int, float) __attribute__((ifunc("chooseWeigh")));

__attribute__((target_clones("avx2", "default"))) int sum(const int* numbers, int count) {
  int total = 0;
  for (int i = 0; i < count; ++i) total += numbers[i];
  return total;
}

__attribute__((target("avx2"))) static int lookUp(const int* table) {
  const __m256i found = _mm256_i32gather_epi32(table, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0), 4);
  const __m256i pairs = _mm256_hadd_epi32(found, _mm256_permutevar8x32_epi32(found, found));
  return _mm256_testz_si256(pairs, pairs) ? 0 : _mm256_extract_epi32(pairs, 6);
}

__attribute__((target("avx512bw"))) static long distances(const int* table) {
  const __m512i bytes = _mm512_shuffle_epi8(_mm512_loadu_si512(table), _mm512_set1_epi32(0x04080c00));
  return _mm512_reduce_add_epi64(
      _mm512_sad_epu8(_mm512_ternarylogic_epi32(bytes, bytes, bytes, 0x0f), bytes));
}

int main(void) {
  static _Alignas(16) int table[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
  printf("crc %u %u\n", crc("123456789"), throughData("123456789"));
  printf("%g %g\n", weigh(1, 2, 3, 4, 5, 6, 7, 8, 9), weigh(2, 2, 3, 4, 5, 6, 7, 8, 9));
  printf("%d\n", sum(table, 16));
  if (__builtin_cpu_supports("avx2")) printf("%d\n", lookUp(table));
  if (__builtin_cpu_supports("avx512bw")) printf("%ld\n", distances(table));
}
