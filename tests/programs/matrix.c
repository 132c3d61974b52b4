// Matrix products: of doubles by rows, of floats in tiles, and of 16-bit integers by dot products.
#include "common.h"

enum { kTile = 32 };

void multiply_rows(int n, const double* restrict a, const double* restrict b, double* restrict c) {
  memset(c, 0, sizeof *c * n * n);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}

void multiply_tiles(int n, const float* a, const float* b, float* c) {
  for (int i = 0; i < n; ++i) {
    for (int left = 0; left < n; left += kTile) {
      float sums[kTile] = {0};
      for (int k = 0; k < n; ++k) {
        for (int j = 0; j < kTile; ++j) sums[j] += a[i * n + k] * b[k * n + left + j];
      }
      memcpy(&c[i * n + left], sums, sizeof sums);
    }
  }
}

void multiply_transposed(int n, const int16_t* a, const int16_t* b, int32_t* c) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      int32_t sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[j * n + k];
      c[i * n + j] = sum;
    }
  }
}

int order = 3 * kTile;

int main(int argc, char** argv) {
  const int cells = order * order;
  double* doubles = malloc(3 * cells * sizeof *doubles);
  float* floats = malloc(3 * cells * sizeof *floats);
  int16_t* shorts = malloc(2 * cells * sizeof *shorts);
  int32_t* integers = malloc(cells * sizeof *integers);
  uint64_t random = 3, sums[3] = {0};
  for (int i = 0; i < 2 * cells; ++i) {
    shorts[i] = (int)(next_random(&random) % 2001) - 1000;
    floats[i] = doubles[i] = shorts[i] / 64.0;
  }
  for (int round = size_argument(argc, argv); round > 0; --round) {
    floats[round % cells] = doubles[round % cells] = shorts[round % cells] = round % 7;
    multiply_rows(order, doubles, doubles + cells, doubles + 2 * cells);
    multiply_tiles(order, floats, floats + cells, floats + 2 * cells);
    multiply_transposed(order, shorts, shorts + cells, integers);
    sums[0] = mix_bytes(sums[0], doubles + 2 * cells, cells * sizeof *doubles);
    sums[1] = mix_bytes(sums[1], floats + 2 * cells, cells * sizeof *floats);
    sums[2] = mix_bytes(sums[2], integers, cells * sizeof *integers);
  }
  printf("double %016" PRIx64 "\nfloat %016" PRIx64 "\nint16 %016" PRIx64 "\n", sums[0], sums[1], sums[2]);
  free(doubles);
  free(floats);
  free(shorts);
  free(integers);
}
