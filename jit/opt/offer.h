#pragma once

#include "jit/ir/intrinsics.h"

namespace lockstep::opt {

/// A scalar operation that a GPU may have instructions for. Its registers have no types, so its floats are
/// integers from the lowering on, and what it declines is done in software.
struct Offer {
  ir::Op op = ir::Op::Intrinsic;
  ir::Intrinsic id{};
  u8 aux = 0;
  u16 flags = 0;
  ir::Type type;  ///< Of the result, as the IR spells it,
  ir::Type from;  ///< and of the first operand.
  std::array<ir::Value, 3> args{};
};

}  // namespace lockstep::opt
