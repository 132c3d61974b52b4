// Quicksort, heapsort, merge sort, radix sort, and the C library's qsort calling back.
#include "common.h"

enum { kCount = 10000 };

static void swap(uint32_t* a, uint32_t* b) {
  const uint32_t old = *a;
  *a = *b;
  *b = old;
}

static void insertion_sort(uint32_t* keys, int count) {
  for (int i = 1; i < count; ++i) {
    const uint32_t key = keys[i];
    int at = i;
    for (; at > 0 && keys[at - 1] > key; --at) keys[at] = keys[at - 1];
    keys[at] = key;
  }
}

static void quicksort(uint32_t* keys, int count) {
  while (count > 12) {
    const uint32_t pivot = keys[count / 2];
    int low = 0, high = count - 1;
    while (low <= high) {
      while (keys[low] < pivot) ++low;
      while (keys[high] > pivot) --high;
      if (low <= high) swap(&keys[low++], &keys[high--]);
    }
    quicksort(keys, high + 1);
    keys += low;
    count -= low;
  }
  insertion_sort(keys, count);
}

static void sift_down(uint32_t* keys, int at, int count) {
  for (int child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && keys[child + 1] > keys[child]) ++child;
    if (keys[at] >= keys[child]) return;
    swap(&keys[at], &keys[child]);
  }
}

static void heap_sort(uint32_t* keys, int count) {
  for (int i = count / 2; i-- > 0;) sift_down(keys, i, count);
  while (--count > 0) {
    swap(&keys[0], &keys[count]);
    sift_down(keys, 0, count);
  }
}

static void merge_sort(uint32_t* keys, int count) {
  if (count < 2) return;
  const int half = count / 2;
  merge_sort(keys, half);
  merge_sort(keys + half, count - half);
  uint32_t left[half];
  memcpy(left, keys, sizeof left);
  for (int i = 0, j = half, out = 0; i < half;)
    keys[out++] = j < count && keys[j] < left[i] ? keys[j++] : left[i++];
}

static void radix_sort(uint32_t* keys, int count) {
  static uint32_t spare[kCount];
  for (int shift = 0; shift < 32; shift += 8) {
    int starts[257] = {0};
    for (int i = 0; i < count; ++i) ++starts[(keys[i] >> shift & 255) + 1];
    for (int i = 0; i < 256; ++i) starts[i + 1] += starts[i];
    for (int i = 0; i < count; ++i) spare[starts[keys[i] >> shift & 255]++] = keys[i];
    memcpy(keys, spare, count * sizeof *keys);
  }
}

static int compare(const void* a, const void* b) {
  const uint32_t x = *(const uint32_t*)a, y = *(const uint32_t*)b;
  return (x > y) - (x < y);
}

static void library_sort(uint32_t* keys, int count) { qsort(keys, count, sizeof *keys, compare); }

static const struct {
  const char* name;
  void (*sort)(uint32_t*, int);
  int count;
} kMethods[] = {{"quick", quicksort, kCount},
                {"heap", heap_sort, kCount},
                {"merge", merge_sort, kCount},
                {"radix", radix_sort, kCount},
                {"qsort", library_sort, kCount / 10}};

int main(int argc, char** argv) {
  static uint32_t keys[kCount];
  uint64_t random = 1;
  for (size_t method = 0; method < sizeof kMethods / sizeof *kMethods; ++method) {
    const int count = kMethods[method].count;
    uint64_t sum = 0;
    for (int round = size_argument(argc, argv); round > 0; --round) {
      for (int i = 0; i < count; ++i) keys[i] = next_random(&random) >> round % 3 * 8;
      kMethods[method].sort(keys, count);
      for (int i = 1; i < count; ++i) require(keys[i - 1] <= keys[i], "the keys are in order");
      sum = mix_bytes(sum, keys, count * sizeof *keys);
    }
    printf("%s %016" PRIx64 "\n", kMethods[method].name, sum);
  }
}
