#pragma once

// Compiled twice: into the test, and by clang for the GPU. Each routine mixes two numbers into one.

using Word = unsigned;
using Long = unsigned long long;

inline Long collatzSteps(Long a, Long /*b*/) {
  Word steps = 0;
  for (Long n = a % 100000 + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  return steps;
}

inline Long commonDivisors(Long a, Long b) {
  Word x = a, y = b;
  while (y != 0) {
    const Word rest = x % y;
    x = y;
    y = rest;
  }
  const auto divisor = static_cast<long long>(b >> (a & 31) | 2) & ~1LL;
  return x + a / (b >> (a & 63) | 1) + static_cast<long long>(a) % divisor +
         static_cast<int>(a) / ((static_cast<int>(b) >> 9 | 2) & ~1);
}

inline Long nestedExits(Long a, Long b) {
  Long hash = a;
  for (Word i = 0; i < (a & 15); ++i) {
    for (Word j = i; j < (b & 31); ++j) {
      hash = (hash ^ j) * 0x9e3779b97f4a7c15 + (hash >> (j + i) | hash << 41);
      if (hash % 16 == 3) break;
      if (hash % 128 == 5) return ~hash;
    }
    hash += static_cast<long long>(hash) >> i;
  }
  return hash;
}

inline Long bitCounts(Long a, Long b) {
  const Word x = a, y = b;
  const Word rotated = x << (y & 31) | x >> (-y & 31);
  return __builtin_popcountll(a) + 100 * __builtin_clzll(a | 1) + 10000 * __builtin_ctz(y | 1U << 31) +
         (Long{__builtin_bswap32(rotated)} << 24) + (x >> 5 & 0x7ff) + ((x & y) | (~x & rotated));
}

inline Long narrowParts(Long a, Long b) {
  Long sum = 0;
  for (Word shift = 0; shift < 64; shift += 16) {
    const auto x = static_cast<short>(a >> shift), y = static_cast<short>(b >> shift);
    const auto low = static_cast<signed char>(x), high = static_cast<signed char>(y >> 8);
    sum = sum * 31 + (Long{static_cast<unsigned short>(x < y ? x - y : x * y)} << shift) + low * high +
          (x > 100  ? 100
           : x < -5 ? -5
                    : x);
  }
  return sum + static_cast<long long>(static_cast<int>(a)) * static_cast<int>(b);
}

inline Long privateTable(Long a, Long b) {
  volatile Word table[8];  // llc would make a vector of it, and miscompile that for R600.
  for (volatile Word& entry : table) entry = 0;
  for (Word i = 0; i < (b & 15); ++i) table[a >> 3 * i & 7] = table[i % 8] + i + 1;
  return table[a >> 61];
}

inline Long choices(Long a, Long b) {
  const Word x = a, y = b;
  const int p = a >> 32, q = b >> 32;
  Word mixed = (x < y ? x : y) + 3 * (x > y ? x : y) + (x & 0xffffff) * (y & 0xffffff);
  mixed ^= (p > 0 ? x : y) + (q >= 0 ? mixed : 7) + (p >= q ? 0 : y);
  return mixed;
}
