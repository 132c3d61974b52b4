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

/// DWARF's numbers of any length: seven bits to a byte, the lowest first.
inline void appendLeb(std::vector<u8>& bytes, u64 value) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(value | 0x80);
  bytes.push_back(value);
}

inline void appendSignedLeb(std::vector<u8>& bytes, i64 value) {
  for (; !fitsSigned(value, 7); value >>= 7) bytes.push_back(value | 0x80);
  bytes.push_back(value & 0x7f);
}

}  // namespace lockstep
