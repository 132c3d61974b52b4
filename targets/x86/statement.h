#pragma once

#include <string>

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

/// A piece of assembly whose constraints are settled: a user's, or the back end's own for an intrinsic. It
/// stays a template until its operands have registers.
///
/// Its instruction in lowered IR takes a value for each operand that `takesValue`, and a result follows for
/// each that `givesValue`.
struct Statement {
  struct Operand {
    enum class Kind : u8 {
      Register,
      Memory,
      Immediate,  ///< A number or a symbol.
      Flag,
      Named,          ///< A register that the allocator does not hand out: rsp, or a place on the x87 stack.
      ReturnAddress,  ///< As memory.
    };

    bool takesValue() const {
      return kind == Kind::Memory || kind == Kind::Immediate || (kind == Kind::Register && !isOutput);
    }
    bool givesValue() const { return isOutput && (kind == Kind::Register || kind == Kind::Flag); }

    Kind kind = Kind::Register;
    bool isOutput = false;
    bool isEarly = false;
    u8 bytes = 8;                ///< Chooses the register's name.
    PhysReg reg = isel::kNoReg;  ///< If it is fixed or named.
    u32 tied = kNone;            ///< Of an input: the output that takes its register.
    Condition condition = Condition::O;
    u8 space = 0;
  };

  std::string text;
  /// These move the operands for which the allocator has no register. They are in AT&T's syntax.
  std::string before;
  std::string after;
  std::vector<Operand> operands;
  isel::RegSet clobbers;
  bool isIntel = false;
  bool alignsStack = false;
  bool needsFramePointer = false;
  bool usesX87 = false;  ///< It needs that stack empty.
};

using Statements = std::vector<Statement>;

/// The register file's set for a statement that `usesX87`.
inline constexpr u8 kX87Clobbers = 2;

}  // namespace lockstep::targets::x86
