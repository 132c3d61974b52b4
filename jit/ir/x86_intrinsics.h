#pragma once

#include <optional>
#include <span>

#include "jit/ir/intrinsics.h"

/// The numbers of x86_intrinsics.def's rows are the last below `intrinsicCount`, and those of
/// x86_instructions.def's follow.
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

  X86Operation operation;
  u16 bits;
  u8 laneBits;
  u8 resultLaneBits;
};

/// `id` must have the trait kX86, and be no X86Instruction.
const X86Intrinsic& x86Intrinsic(Intrinsic id);

enum class X86Effect : u8 { Pure, Loads, Gathers, Stores, Any };

/// A row of x86_instructions.def, which explains the columns.
struct X86Instruction {
  struct Operand {
    Type type;
    bool isImmediate = false;
  };
  std::vector<Operand> results() const;
  std::vector<Operand> parameters() const;

  IntrinsicInfo about;
  u16 bits;
  X86Effect effect;
};

std::span<const X86Instruction> x86Instructions();
/// Null for any other intrinsic.
const X86Instruction* x86Instruction(Intrinsic id);
/// In either table, by the name after `llvm.`.
std::optional<Intrinsic> findX86Intrinsic(std::string_view name);

}  // namespace lockstep::ir
