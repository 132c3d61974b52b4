#pragma once

#include "isel/risc/rows.h"

namespace lockstep::targets::mips {

/// A general register's unit is its number.
enum Register : u8 {
  kAt = 1,
  kV0 = 2,
  kA0 = 4,
  kS0 = 16,
  kT8 = 24,
  kT9 = 25,
  kSp = 29,
  kFp = 30,
  kRa = 31,
  kAc0 = 32,
  kF0 = 40,  ///< A unit is an even register.
  kF12 = kF0 + 6,
  kF20 = kF0 + 10
};

inline constexpr u8 kAccumulator = isel::risc::kFirstOwnClass;

inline constexpr isel::RegSet kCalleeSaved =
    isel::RegSet::range(kS0, 8) | isel::RegSet::of({kFp}) | isel::RegSet::range(kF20, 6);
/// DSPControl.
inline constexpr isel::risc::Resources kControlResource = isel::risc::resource(kAc0 + 4);
/// The set of clobbers that holds only ac0.
inline constexpr u8 kAc0Clobbers = 3;

enum Opcode : u16 {
  kBeforeRows = isel::risc::kFirstRow - 1,
#define ROW(name, syntax, bits, effects) name,
#include "targets/mips/instructions.def"
#undef ROW
};

const isel::risc::InstructionSet& instructions();

/// Whether the row's accumulator must be ac0.
inline bool needsAc0(const isel::risc::Row& row) { return row.effects.has(isel::risc::Effects::kTargetsOwn); }

}  // namespace lockstep::targets::mips
