#pragma once

#include "jit/ir/intrinsics.h"

namespace lockstep::isel::lower {

/// An operation on floats that are integers from the lowering on, as all of a GPU's are, or a conversion of
/// an integer wider than a register. The target may have instructions or routines for it; what it declines is
/// done in software.
struct FloatOperation {
  ir::Op op = ir::Op::Intrinsic;
  ir::Intrinsic id{};
  u8 aux = 0;
  u16 flags = 0;
  ir::Type type;  ///< Of the result, as the IR spells it,
  ir::Type from;  ///< and of the first operand.
  std::array<ir::Value, 3> args{};
};

}  // namespace lockstep::isel::lower
