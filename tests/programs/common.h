// What the programs share. Each takes one optional argument, its size, and prints checksums.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline int size_argument(int argc, char** argv) { return argc > 1 ? atoi(argv[1]) : 1; }

static inline uint32_t next_random(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state >> 33;
}

static inline uint64_t mix(uint64_t sum, uint64_t value) { return (sum << 7 | sum >> 57) + value; }

/// Reads words, so that checking costs little beside the work that is checked.
static inline uint64_t mix_bytes(uint64_t sum, const void* data, size_t size) {
  const unsigned char* bytes = data;
  for (uint64_t word; size >= 8; size -= 8, bytes += 8) {
    memcpy(&word, bytes, 8);
    sum = mix(sum, word);
  }
  while (size--) sum = mix(sum, *bytes++);
  return sum;
}

static inline void require(int holds, const char* what) {
  if (holds) return;
  printf("failed: %s\n", what);
  exit(1);
}
