#pragma once

#include "isel/risc/rows.h"

namespace lockstep::targets::sparc {

/// A general register's unit is its number.
enum Register : u8 {
  kG1 = 1,
  kG2 = 2,
  kThreadPointer = 7,
  kO0 = 8,
  kSp = 14,
  kO7 = 15,
  kL0 = 16,
  kI0 = 24,
  kFp = 30,
  kI7 = 31,
  kF0 = 64
};

/// How many out registers hold arguments.
inline constexpr unsigned kArgumentRegisters = 6;
/// What the 64-bit ABI's stack pointer lies below the stack's end.
inline constexpr i64 kStackBias = 2047;

/// As encoded. Adding 8 negates one.
enum Condition : u8 {
  kEqual = 1,
  kLessOrEqual = 2,
  kLess = 3,
  kLessOrEqualUnsigned = 4,
  kCarry = 5,
  kOverflow = 7
};
inline constexpr u8 kNotCondition = 8;
/// A register against zero. Adding 4 negates one.
enum RegisterCondition : u8 { kIsZero = 1, kNotPositive = 2, kNegative = 3 };
inline constexpr u8 kNotRegisterCondition = 4;

enum Opcode : u8 {
  kBeforeRows = isel::risc::kFirstRow - 1,
#define ROW(name, syntax, bits, effects) name,
#include "targets/sparc/instructions.def"
#undef ROW
};

const isel::risc::InstructionSet& instructions(bool is64Bit);

}  // namespace lockstep::targets::sparc
