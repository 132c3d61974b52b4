// What a compiler for an array language emits: arrays behind descriptors, and a check of each index.
#include "common.h"

typedef struct {
  void* data;
  int64_t extents[2];
} Array;

static Array make(int64_t rows, int64_t columns, size_t size) {
  return (Array){calloc(rows * columns, size), {rows, columns}};
}

static int64_t place(const Array* array, int64_t row, int64_t column) {
  if ((uint64_t)row >= (uint64_t)array->extents[0] || (uint64_t)column >= (uint64_t)array->extents[1])
    abort();
  return row * array->extents[1] + column;
}
static float* real(const Array* array, int64_t row, int64_t column) {
  return (float*)array->data + place(array, row, column);
}
static int32_t* whole(const Array* array, int64_t row, int64_t column) {
  return (int32_t*)array->data + place(array, row, column);
}

__attribute__((noinline)) static void smooth(const Array* to, const Array* from) {
  for (int64_t i = 1; i + 1 < to->extents[0]; i++) {
    for (int64_t j = 1; j + 1 < to->extents[1]; j++)
      *real(to, i, j) =
          (*real(from, i - 1, j) + *real(from, i + 1, j) + *real(from, i, j - 1) + *real(from, i, j + 1)) / 4;
  }
}

__attribute__((noinline)) static void quantise(const Array* to, const Array* from) {
  for (int64_t i = 0; i < to->extents[0]; i++) {
    for (int64_t j = 0; j < to->extents[1]; j++) *whole(to, i, j) = (int32_t)*real(from, i, j);
  }
}

__attribute__((noinline)) static int64_t sum_above(const Array* array, int32_t threshold) {
  int64_t sum = 0;
  for (int64_t i = 0; i < array->extents[0]; i++) {
    for (int64_t j = 0; j < array->extents[1]; j++) {
      if (*whole(array, i, j) > threshold) sum += *whole(array, i, j);
    }
  }
  return sum;
}

int main(int argc, char** argv) {
  enum { kRows = 40, kColumns = 200 };
  const Array heat[2] = {make(kRows, kColumns, sizeof(float)), make(kRows, kColumns, sizeof(float))};
  const Array levels = make(kRows, kColumns, sizeof(int32_t));
  for (int j = 0; j < kColumns; j++) *real(&heat[0], 0, j) = *real(&heat[1], 0, j) = (float)(1000 + j);
  for (int i = 1; i < kRows; i++) {
    for (int j = 0; j < kColumns; j++) *real(&heat[0], i, j) = *real(&heat[1], i, j) = 1;
  }
  uint64_t sum = 0;
  for (int round = 0; round < 20 * size_argument(argc, argv); round++) {
    smooth(&heat[1 - round % 2], &heat[round % 2]);
    quantise(&levels, &heat[0]);
    sum = mix(sum, sum_above(&levels, round % 50));
  }
  printf("%" PRIu64 "\n", sum);
  free(heat[0].data);
  free(heat[1].data);
  free(levels.data);
}
