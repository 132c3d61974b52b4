#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace lockstep {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

/// The absent index.
inline constexpr u32 kNone = ~u32{0};

constexpr u64 lowMask(unsigned bits) { return bits >= 64 ? ~u64{0} : (u64{1} << bits) - 1; }

/// The low `bits` (at least 1) of `value`, read as a signed number.
constexpr i64 signExtend(u64 value, unsigned bits) {
  return bits >= 64 ? static_cast<i64>(value) : static_cast<i64>(value << (64 - bits)) >> (64 - bits);
}

constexpr bool fitsSigned(i64 value, unsigned bits) { return signExtend(value, bits) == value; }
constexpr bool fitsUnsigned(u64 value, unsigned bits) { return value <= lowMask(bits); }
constexpr bool isPowerOfTwo(u64 value) { return std::has_single_bit(value); }
constexpr bool isLowMask(u64 value) { return value != 0 && (value & (value + 1)) == 0; }
constexpr unsigned floorLog2(u64 value) { return 63 - std::countl_zero(value); }
constexpr u64 divideUp(u64 value, u64 divisor) { return (value + divisor - 1) / divisor; }
constexpr u64 alignUp(u64 value, u64 alignment) { return (value + alignment - 1) & ~(alignment - 1); }

}  // namespace lockstep
