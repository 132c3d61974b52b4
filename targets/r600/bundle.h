#pragma once

#include "targets/r600/instruction.h"

namespace lockstep::targets::r600 {

/// The four vector units take the instruction that writes their channel. The fifth writes any.
inline constexpr unsigned kTransSlot = 4;
inline constexpr unsigned kSlots = 5;
inline constexpr unsigned kMaxLiterals = 4;

/// Instructions that issue together. All read their sources before any writes.
struct Bundle {
  /// Adds the next instruction of a clause to the slot that the hardware gives it. False if there is none.
  bool append(const Alu& inst);
  /// Counts up to the last literal that is read. They follow the instructions, two to a word.
  unsigned literalCount() const;

  /// The rule that the bundle breaks, or nothing if it is legal.
  std::string_view brokenRule() const;
  /// Looks for bank swizzles that make the bundle legal.
  bool chooseSwizzles();

  std::array<std::optional<Alu>, kSlots> slots;
};

}  // namespace lockstep::targets::r600
