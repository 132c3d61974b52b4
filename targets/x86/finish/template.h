#pragma once

#include <optional>

#include "targets/x86/statement.h"

namespace lockstep::targets::x86 {

/// An operand of a statement, in its place.
struct PlacedOperand {
  Instruction::Argument argument;
  std::string symbol;  ///< With its offset. It is the immediate, or what the address reaches from rip.
};

/// Fills in a template of inline assembly. `unique` is the number for `${:uid}`.
std::string expandTemplate(std::string_view text, bool isIntel,
                           std::span<const std::optional<PlacedOperand>> operands, u64 unique);

}  // namespace lockstep::targets::x86
