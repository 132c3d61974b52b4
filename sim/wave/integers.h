#pragma once

#include <bit>
#include <type_traits>

#include "jit/support/bits.h"

// The integer arithmetic that the scalar unit, the vector unit and R600 share.
namespace lockstep::sim::wave {

template <class T>
inline constexpr unsigned kBitsOf = 8 * sizeof(T);

template <class T>
T shiftLeft(T value, u32 count) {
  return value << (count % kBitsOf<T>);
}

template <class T>
T shiftRight(T value, u32 count) {
  return value >> (count % kBitsOf<T>);
}

template <class T>
T fieldMask(u32 width, u32 offset) {
  return shiftLeft<T>(shiftLeft<T>(1, width) - 1, offset);
}

/// A field that reaches past the top is a plain shift.
template <class T>
T extractField(T value, u32 offset, u32 width) {
  using Unsigned = std::make_unsigned_t<T>;
  const u32 spare = width >= kBitsOf<T> ? 0 : kBitsOf<T> - width;
  const auto raised = static_cast<T>(shiftLeft<Unsigned>(shiftRight(value, offset), spare));
  return width == 0 ? 0 : shiftRight(raised, spare);
}

template <class T>
T reverseBits(T value) {
  T mask = ~T{0};
  for (unsigned step = kBitsOf<T> / 2; step != 0; step /= 2) {
    mask ^= mask << step;
    value = (value >> step & mask) | (value & mask) << step;
  }
  return value;
}

template <class T>
T low24(T value) {
  return extractField(value, 0, 24);
}

template <class T>
u32 highProduct(T a, T b) {
  return std::conditional_t<std::is_signed_v<T>, i64, u64>{a} * b >> 32;
}

inline u32 alignBits(u32 high, u32 low, u32 count) {
  return shiftRight(low, count) | shiftLeft(high << 1, ~count);
}

// These three give -1 if there is no such bit.

template <class T>
u32 lowestOne(T value) {
  return value == 0 ? ~u32{0} : std::countr_zero(value);
}

template <class T>
u32 leadingZeros(T value) {
  return value == 0 ? ~u32{0} : std::countl_zero(value);
}

template <class T>
u32 leadingSigns(T value) {
  return leadingZeros<T>(value >> (kBitsOf<T> - 1) != 0 ? ~value : value);
}

}  // namespace lockstep::sim::wave
