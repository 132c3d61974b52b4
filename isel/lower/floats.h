#pragma once

#include "isel/lower/float_operation.h"
#include "jit/library/float_format.h"
#include "jit/opt/folder.h"

namespace lockstep::isel::lower {

using namespace opt;

/// The `aux` of FRound. The last two follow the mode that the program has set, and only `Current` raises the
/// inexact exception.
enum class Rounding : u8 { Nearest, Down, Up, TowardZero, Current, CurrentQuietly };

/// Builds floating-point operations in one format. Where the target has no registers for it, its values are
/// integers of the same width, and arithmetic that the target declines calls jit/library/float.ll lane by
/// lane.
class Floats {
 public:
  /// `type` is the float, or vector of floats, as the IR spells it.
  Floats(Folder& folder, Type type, u16 flags = 0)
      : f_(folder), shape_(type), format_(library::FloatFormat::of(type.bits())), flags_(flags) {}

  bool isNative() const { return f_.traits().hasFloat(format_.bits); }
  /// The type of this format's values in lowered IR.
  Type type() const { return isNative() ? shape_ : bitsType(); }

  /// FAdd, FSub, FMul, FDiv, FSqrt, Fma, FRound, FNeg or FAbs.
  Value operate(Op op, std::array<Value, 3> operands, u8 aux = 0);
  /// The same and FRem, always by the library.
  Value operateInSoftware(Op op, std::array<Value, 3> operands, u8 aux = 0);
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
  /// Offers the operation to the target, and to a GPU lane by lane. kNoValue if it declines.
  Value tryOnTarget(FloatOperation whole);

 private:
  Type bitsType() const { return shape_.withIntBits(format_.bits); }
  Value bitsOf(Value a) { return f_.bitcast(a, bitsType()); }
  Value magnitudeOf(Value a);
  /// For scalars, where a register holds half of an i64.
  Value fromTwoWords(Value integer, bool isSigned);
  Value toTwoWords(Value a, bool isSigned);
  Value test(Cond cond, Value a, Term b);
  /// The bits of a positive number with this exponent field and no fraction.
  Value withField(int field);
  Value call(std::string_view name, Type result, std::initializer_list<Value> arguments);
  template <class Apply>
  Value byLanes(Type result, std::array<Value, 3> operands, Apply apply);

  Folder& f_;
  Type shape_;
  library::FloatFormat format_;
  u16 flags_;
};

}  // namespace lockstep::isel::lower
