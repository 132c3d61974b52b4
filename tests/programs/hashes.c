// Every variant of xxHash, on lengths that reach each of its paths.
#include "common.h"
#include "xxhash.c"

int main(int argc, char** argv) {
  static unsigned char data[1 << 15];
  uint64_t random = 7;
  for (size_t i = 0; i < sizeof data; ++i) data[i] = next_random(&random);
  for (int kind = 0; kind < 5; ++kind) {
    uint64_t sum = 0;
    for (int round = size_argument(argc, argv); round > 0; --round) {
      for (size_t size = 0; size < sizeof data - 8; size += 1 + size / 16)
        sum = mix(sum, hash(kind, data + size % 8, size, size % 3 == 0 ? 0 : sum));
    }
    printf("%d %016" PRIx64 "\n", kind, sum);
  }
}
