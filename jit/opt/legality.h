#pragma once

#include <initializer_list>

#include "jit/ir/data_layout.h"
#include "jit/ir/inst.h"

namespace lockstep::opt {

/// Sets of types. A vector's class goes by its lanes' width.
enum TypeClass : u16 {
  kI1Class = 1 << 0,
  kI8Class = 1 << 1,
  kI16Class = 1 << 2,
  kI32Class = 1 << 3,
  kI64Class = 1 << 4,
  kF80Class = 1 << 5,
  kV8Class = 1 << 6,
  kV16Class = 1 << 7,
  kV32Class = 1 << 8,
  kV64Class = 1 << 9,
  kVoidClass = 1 << 10,
  kF32Class = 1 << 11,
  kF64Class = 1 << 12,
  kVf32Class = 1 << 13,
  kVf64Class = 1 << 14,
  kFloatClass = kF32Class | kF64Class,
  kFvecClass = kVf32Class | kVf64Class,
  kIntClass = kI8Class | kI16Class | kI32Class | kI64Class,
  kVecClass = kV8Class | kV16Class | kV32Class | kV64Class,
};

/// 0 for a type that no target has registers for.
constexpr unsigned classOf(ir::Type type) {
  const unsigned bits = type.bits();
  if (type.isFloat() && (bits == 32 || bits == 64)) return bits << (type.isVector() ? 8 : 6);
  if (!type.isInt()) return type.isVoid() ? kVoidClass : type == ir::Type::floating(80) ? kF80Class : 0;
  if (bits < 8 || bits > 64 || !isPowerOfTwo(bits)) return type == ir::kI1 ? kI1Class : 0;
  return type.isVector() ? bits << 3 : bits >> 2;
}

/// Which types and operations a target's instructions handle. The folder and the legaliser go by it.
struct Legality {
  /// The target selects these operations on these classes of type. A compare, a store and an operation
  /// from vector to scalar go by their operand's type. Anything else is expanded.
  void keep(std::initializer_list<ir::Op> ops, unsigned classes) {
    for (const ir::Op op : ops) kept[static_cast<u8>(op)] |= classes;
  }
  bool keeps(ir::Op op, ir::Type type) const { return (kept[static_cast<u8>(op)] & classOf(type)) != 0; }

  /// Whether the target has registers for this format. Any other is computed in software.
  bool hasFloat(unsigned bits) const { return keeps(ir::Op::FAdd, ir::Type::floating(bits)); }
  /// The type in lowered IR of an integer, a float or a vector of them.
  ir::Type loweredNumber(ir::Type type) const {
    return type.isFloat() && !hasFloat(type.bits()) ? type.withIntBits(type.bits()) : type;
  }

  /// Whether values of the type live in one register.
  bool isLegal(ir::Type type) const {
    if (classOf(type) == 0) return false;
    if (type.isVector())
      return type.totalBits() <= vectorBits && type.lanes() > 1 && isPowerOfTwo(type.lanes());
    if (type.isFloat()) return true;  // Lowering leaves only those that have registers.
    return type.bits() <= 1 || (type.bits() >= narrowestBits && type.bits() <= registerBits);
  }
  ir::Type registerType() const { return ir::Type::integer(registerBits); }
  ir::Type addressType(unsigned space = 0) const { return ir::Type::integer(layout.pointerBits(space)); }

  ir::DataLayout layout;
  /// The legal integers are i1 and the powers of two between these.
  unsigned narrowestBits = 32;
  unsigned registerBits = 32;
  unsigned vectorBits = 0;
  /// The offsets that a load or store can add to its address.
  i64 minOffset = 0;
  i64 maxOffset = 0;
  /// An access with less than its own alignment, or this one, is split.
  u8 sufficientAlignLog2 = 3;
  /// A variable that needs more than the stack has is aligned within a larger slot.
  u8 stackAlignLog2 = 3;
  /// A bit for each AtomicOp that a kept AtomicRmw can do. These two are Xchg and Add.
  u32 atomicUpdates = 0b11;
  /// MulAddS and MulAddU subtract their product if `aux` is 1.
  bool hasMultiplySubtract = false;
  bool hasPrefetch = false;
  /// An address may add a register that is shifted left by up to three bits.
  bool hasScaledIndex = false;
  /// It selects the intrinsics that move values between a wave's lanes, and the clock.
  bool hasCrossLane = false;
  std::array<u16, ir::kOpCount> kept{};
};

}  // namespace lockstep::opt
