#pragma once

#include <vector>

#include "jit/support/bits.h"

namespace lockstep {

inline void storeNumber(u8* place, u64 value, unsigned size, bool bigEndian) {
  for (unsigned i = 0; i < size; ++i) place[bigEndian ? size - 1 - i : i] = value >> 8 * i;
}

inline u64 loadNumber(const u8* place, unsigned size, bool bigEndian) {
  u64 value = 0;
  for (unsigned i = 0; i < size; ++i) value |= u64{place[bigEndian ? size - 1 - i : i]} << 8 * i;
  return value;
}

inline void appendNumber(std::vector<u8>& bytes, u64 value, unsigned size, bool bigEndian) {
  bytes.resize(bytes.size() + size);
  storeNumber(bytes.data() + bytes.size() - size, value, size, bigEndian);
}

}  // namespace lockstep
