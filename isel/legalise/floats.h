#pragma once

#include "isel/legalise/expand.h"
#include "jit/library/float_format.h"

namespace lockstep::isel {

/// Builds floating-point operations in one format. Where the target has no registers for it, its values are
/// integers of the same width. expand_floats.cpp says what becomes of each operation.
class Floats {
 public:
  /// `type` is the float, or vector of floats, as the IR spells it.
  Floats(Folder& folder, Type type, u16 flags = 0)
      : f_(folder), shape_(type), format_(library::FloatFormat::of(type)), flags_(flags) {}

  bool isNative() const { return f_.legality().hasFloat(format_.bits); }
  /// The type of this format's values in lowered IR.
  Type type() const { return isNative() ? shape_ : bitsType(); }

  /// FAdd, FSub, FMul, FDiv, FRem, FSqrt, Fma, FRound, FNeg or FAbs.
  Value operate(Op op, std::array<Value, 3> operands, u8 aux = 0) {
    return emit({.op = op, .aux = aux, .type = shape_, .from = shape_, .args = operands});
  }
  /// Gives i1 lanes.
  Value compare(ir::FloatCond cond, Value a, Value b);
  Value convertTo(Type other, Value a);
  Value fromInteger(Value integer, bool isSigned);
  Value toInteger(Value a, Type integer, bool isSigned);
  Value toIntegerSaturating(Value a, Type integer, bool isSigned);

  Value powerOfTwo(int exponent);
  Value copySign(Value magnitude, Value sign);
  Value round(Value a, Rounding mode) { return operate(Op::FRound, {a}, static_cast<u8>(mode)); }
  Value roundAwayFromZero(Value a);
  /// With `spreadsNan` a NaN operand wins, and otherwise a number does. Zeros are ordered if `ordersZeros`.
  Value extreme(Value a, Value b, bool isMinimum, bool spreadsNan, bool ordersZeros);
  /// `classes` is the mask of llvm.is.fpclass.
  Value isInClass(Value a, unsigned classes);
  /// The target's instructions for an intrinsic whose first operand has this format, or kNoValue.
  Value tryIntrinsic(ir::Intrinsic id, Type result, std::array<Value, 3> operands) {
    return emit({.id = id, .type = result, .from = shape_, .args = operands});
  }

  Type bitsType() const { return shape_.withIntBits(format_.bits); }
  Value bitsOf(Value a) { return f_.bitcast(a, bitsType()); }
  /// The bits without the sign.
  Value magnitudeOf(Value a);

 private:
  Value emit(FloatOperation operation);
  Value test(Cond cond, Value a, opt::Term b);
  /// The bits of a positive number with this exponent field and no fraction.
  Value withField(int field);

  Folder& f_;
  Type shape_;
  library::FloatFormat format_;
  u16 flags_;
};

}  // namespace lockstep::isel
