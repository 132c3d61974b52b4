#pragma once

#include <optional>

#include "jit/ir/inst.h"

namespace lockstep::opt {

/// One lane of `inst` on sign-extended constants. `bits` (at most 64) is the first operand's width.
/// Empty for an operation that is not folded here.
std::optional<i64> evaluate(const ir::Inst& inst, unsigned bits, const std::array<i64, 3>& operands);

}  // namespace lockstep::opt
