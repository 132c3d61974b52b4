// The operators of an engine that works on a column at a time. Each is a loop for the vectoriser.
#include "common.h"

enum { kBatch = 2000 };

#define OPERATOR __attribute__((noinline)) static

OPERATOR void scale(int32_t* out, const int32_t* in, int32_t factor, int32_t bias, int count) {
  for (int i = 0; i < count; i++) out[i] = in[i] * factor + bias;
}

OPERATOR void compare(uint8_t* out, const int32_t* left, const int32_t* right, size_t count) {
  for (size_t i = 0; i < count; i++) out[i] = left[i] < right[i];
}

OPERATOR void choose(int32_t* out, const uint8_t* mask, const int32_t* in, int32_t otherwise,
                     unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    const int32_t value = in[i];
    out[i] = mask[i] ? value : otherwise;
  }
}

OPERATOR void lower_case(char* text, int count) {
  for (int i = 0; i < count; i++) text[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] + 32 : text[i]);
}

OPERATOR void convert(double* out, const int32_t* begin, const int32_t* end) {
  while (begin != end) *out++ = *begin++ * 0.25;
}

OPERATOR int32_t largest(const int32_t* in, int count) {
  int32_t most = INT32_MIN;
  for (int i = 0; i < count; i++) {
    if (in[i] > most) most = in[i];
  }
  return most;
}

OPERATOR int count_set(const uint8_t* mask, int count) {
  int set = 0;
  for (int i = 0; i < count; i++) set += mask[i];
  return set;
}

int main(int argc, char** argv) {
  static int32_t first[kBatch], second[kBatch], third[kBatch];
  static uint8_t mask[kBatch];
  static char text[kBatch];
  static double reals[kBatch];
  uint64_t state = 5;
  uint64_t sum = 0;
  for (int i = 0; i < kBatch; i++) first[i] = (int32_t)(next_random(&state) % 10000);
  for (int round = 0; round < 200 * size_argument(argc, argv); round++) {
    const int count = kBatch - round % 8;
    scale(second, first, round % 3, 100, count);
    compare(mask, first, second, count);
    choose(third, mask, second, -round, count);
    text[round % kBatch] = (char)('@' + round % 40);
    lower_case(text, count);
    convert(reals, third, third + count);
    sum = mix(sum, largest(third, count) + count_set(mask, count) + (int64_t)reals[round % count]);
  }
  printf("%" PRIu64 "\n", mix_bytes(sum, text, sizeof text));
}
