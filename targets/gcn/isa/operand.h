#pragma once

#include "jit/support/bits.h"

namespace lockstep::targets::gcn {

/// A register or constant, by the nine-bit number that the hardware gives it.
using Operand = u16;
inline constexpr Operand kScalarRegisters = 104;
inline constexpr Operand kVcc = 106;
inline constexpr Operand kFirstTrapTemporary = 108;
inline constexpr Operand kM0 = 124;
inline constexpr Operand kNull = 125;  ///< Reads as zero, and discards what is written.
inline constexpr Operand kExec = 126;
inline constexpr Operand kZero = 128;
/// The first and last generic addresses of local memory, and then those of private memory.
inline constexpr Operand kFirstAperture = 235;
inline constexpr Operand kVccIsZero = 251;
inline constexpr Operand kExecIsZero = 252;
inline constexpr Operand kScc = 253;
inline constexpr Operand kLiteral = 255;
inline constexpr Operand kV0 = 256;
inline constexpr Operand kOperandCount = 512;
/// The accumulator registers, which a further bit of an instruction tells from the vector ones.
inline constexpr Operand kA0 = 512;
inline constexpr Operand kAbsent = 0xffff;

constexpr bool isAgpr(Operand operand) { return operand >= kA0 && operand != kAbsent; }
constexpr bool isAperture(Operand operand) {
  return operand >= kFirstAperture && operand < kFirstAperture + 4;
}
constexpr bool isCondition(Operand operand) { return operand >= kVccIsZero && operand <= kScc; }
/// Also the accumulators.
constexpr bool isVgpr(Operand operand) { return operand >= kV0 && operand != kAbsent; }
/// Also vcc, m0 and exec.
constexpr bool isSgpr(Operand operand) { return operand < kZero; }
/// A small integer as an operand that needs no literal.
constexpr Operand inlineInteger(int value) { return value >= 0 ? kZero + value : 192 - value; }
constexpr bool isInlineInteger(i64 value) { return value >= -16 && value <= 64; }

}  // namespace lockstep::targets::gcn
