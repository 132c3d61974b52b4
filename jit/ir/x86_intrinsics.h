#pragma once

#include "jit/ir/intrinsics.h"

namespace lockstep::ir {

enum class X86Operation : u8 {
  PackSigned,
  PackUnsigned,
  SumProducts,
  SumDistances,
  HighProductSigned,
  HighProductUnsigned,
  Average,
  LookUpBytes,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  SignBits
};

/// A row of x86_intrinsics.def.
struct X86Intrinsic {
  Type operandType() const { return Type::vector(Type::integer(laneBits), bits / laneBits); }
  Type resultType() const {
    const Type lane = Type::integer(resultLaneBits);
    return operation == X86Operation::SignBits ? lane : Type::vector(lane, bits / resultLaneBits);
  }

  Intrinsic id;
  X86Operation operation;
  u16 bits;
  u8 laneBits;
  u8 resultLaneBits;
};

/// `id` must have the trait kX86.
const X86Intrinsic& x86Intrinsic(Intrinsic id);

}  // namespace lockstep::ir
