#pragma once

#include "jit/support/bits.h"

/// The columns that the instruction tables of all GPU families have.
namespace lockstep::targets {

/// How undefined bits and pointers pass from an instruction's operands `a`, `b` and `c` to its result.
enum class Flow : u8 {
  Opaque,  ///< Any unknown bit makes all unknown.
  Move,
  And,
  Or,
  Xor,     ///< Also `not`.
  Select,  ///< `c ? b : a`
  Add,     ///< `c` is a carry, and the flag is another.
  Subtract,
  Carry,  ///< These two have the flag for their result.
  Borrow,
  Multiply,   ///< `a * b + c`
  ShiftLeft,  ///< These three move `a` by `b`.
  ShiftRight,
  Extract,        ///< `c` is the width.
  ExtractPacked,  ///< `b` has the width from bit 16.
  Insert,         ///< `b` where `a` has ones, and else `c`.
  FunnelBits,     ///< `a` above `b`, moved right by `c`.
  FunnelBytes,
  Permute,
  Reverse,
  Pack,  ///< `a` decides the low half and `b` the high one.
  LowestOne,
  HighestOne,
  Equal,  ///< These two give a truth, as the result and as the flag.
  Order,
  Extreme,  ///< The least or the greatest.
};

struct FlowRule {
  /// Whether it treats a pair of registers as two independent words.
  constexpr bool isWordwise() const {
    return then == Flow::Move && (flow == Flow::Move || flow == Flow::And || flow == Flow::Or ||
                                  flow == Flow::Xor || flow == Flow::Select);
  }

  Flow flow = Flow::Opaque;
  Flow then = Flow::Move;   ///< Any other is a second operation, on the first one's result and `c`.
  bool isSigned = false;    ///< This also says how an immediate operand is extended.
  bool isReversed = false;  ///< `a` and `b` come in the other order.
  bool invertsB = false;
  u8 bits = 32;  ///< The width of the arithmetic.
  u8 resultBits = 32;
  u8 constantAt = 0;  ///< If not 0, `constant` comes in among the operands at this place.
  u32 constant = 0;
  u64 readBits = ~u64{0};  ///< The bits of `a` and `b` that it uses.
};

enum class AtomicOp : u8 {
  Swap,
  CompareSwap,  ///< Swaps if the old value equals the second operand.
  Add,
  Sub,
  ReverseSub,
  SMin,
  UMin,
  SMax,
  UMax,
  And,
  Or,
  Xor,
  Inc,  ///< These two wrap at the operand.
  Dec,
  MaskOr,  ///< Clears the second operand's bits, and sets the first's.
  FloatAdd,
  FloatMin,
  FloatMax,
  FloatCompareSwap,
  HalfPairAdd,
  BfloatPairAdd,
  ClampedSub,  ///< Gives zero if the old value is less than the operand.
  WrappedSub,  ///< Adds the second operand then, which may be absent.
};

constexpr bool comparesAtomically(AtomicOp op) {
  return op == AtomicOp::CompareSwap || op == AtomicOp::FloatCompareSwap;
}

/// What an instruction does to memory.
struct MemoryAccess {
  enum class Kind : u8 { None, Load, Store, Atomic };
  /// Whether the instruction gets what memory held.
  enum class Returns : u8 { Never, Always, IfGlc };
  /// The part of a register that holds the data. A load keeps the rest.
  enum class Part : u8 { Whole, LowHalf, HighHalf };

  Kind kind = Kind::None;
  u8 bytes = 0;  ///< Of one element in one lane.
  Returns returns = Returns::Never;
  bool signExtends = false;
  AtomicOp atomic = AtomicOp::Swap;
  /// If not 0, it moves two elements, at two offsets that count in units of so many elements.
  u8 pairStride = 0;
  Part part = Part::Whole;
};

/// How the tables spell a MemoryAccess.
namespace access_column {

using enum AtomicOp;
using enum MemoryAccess::Returns;

constexpr MemoryAccess load(u8 bytes) { return {MemoryAccess::Kind::Load, bytes, Always}; }
constexpr MemoryAccess signedLoad(u8 bytes) { return {MemoryAccess::Kind::Load, bytes, Always, true}; }
constexpr MemoryAccess store(u8 bytes) { return {MemoryAccess::Kind::Store, bytes, Never}; }
constexpr MemoryAccess atomic(AtomicOp op, u8 bytes, MemoryAccess::Returns returns) {
  return {MemoryAccess::Kind::Atomic, bytes, returns, false, op};
}
constexpr MemoryAccess twice(MemoryAccess access, u8 stride) {
  access.pairStride = stride;
  return access;
}
constexpr MemoryAccess lowHalf(MemoryAccess access) {
  access.part = MemoryAccess::Part::LowHalf;
  return access;
}
constexpr MemoryAccess highHalf(MemoryAccess access) {
  access.part = MemoryAccess::Part::HighHalf;
  return access;
}

}  // namespace access_column
}  // namespace lockstep::targets
