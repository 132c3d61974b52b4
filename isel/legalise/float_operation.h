#pragma once

#include "jit/ir/intrinsics.h"
#include "jit/opt/legality.h"

namespace lockstep::isel {

/// The `aux` of FRound. The last two follow the mode that the program has set, and only `Current` raises the
/// inexact exception.
enum class Rounding : u8 { Nearest, Down, Up, TowardZero, Current, CurrentQuietly };

/// Arithmetic on floats, a compare or a conversion. Unlike an instruction, it can name a format for which the
/// target has no registers, and whose values are therefore integers in lowered IR.
struct FloatOperation {
  /// Whether it can stand in lowered IR as one instruction: its floats have registers, a conversion's integer
  /// fits one, and it is not an operation that only a library has.
  bool hasInstructionForm(const opt::Legality& legality) const {
    const auto fits = [&](ir::Type t) {
      return t.isFloat() ? legality.hasFloat(t.bits()) : t.bits() <= legality.registerBits;
    };
    return (op == ir::Op::FCmp || fits(type)) && fits(from) && op != ir::Op::Intrinsic &&
           op != ir::Op::FRem && (op != ir::Op::Fma || legality.keeps(op, type));
  }
  ir::Inst asInstruction() const { return {.op = op, .aux = aux, .type = type, .args = args}; }

  ir::Op op = ir::Op::Intrinsic;
  ir::Intrinsic id{};
  u8 aux = 0;
  u16 flags = 0;  ///< The fast-math flags.
  ir::Type type;  ///< Of the result, as the IR spells it.
  ir::Type from;  ///< Of the first operand, likewise.
  std::array<ir::Value, 3> args{};
};

/// Whether an instruction with this `op` is a FloatOperation. Loads, stores, selects and bitcasts are not.
constexpr bool isFloatOperation(ir::Op op) {
  using enum ir::Op;
  return (op >= FNeg && op <= FRem) || op == FCmp || (op >= FPTrunc && op <= SIToFP) ||
         (op >= FAbs && op <= FRound);
}

}  // namespace lockstep::isel
