#pragma once

#include <vector>

#include "isel/image/emission.h"
#include "targets/gcn/machine_code.h"

namespace lockstep::targets::gcn {

/// An instruction or a label.
struct Line {
  bool isLabel() const { return label != kNone; }

  Instruction inst;
  u32 label = kNone;
  u32 target = kNone;  ///< The label that a branch goes to.
  /// The literal is this global's address plus `inst.literal`, as `relocation` says; or, without one, the
  /// value of the symbol.
  ir::GlobalId global = kNone;
  u8 relocation = 0;
  u32 location = 0;
};

/// A function's instructions in their final order, with real registers.
struct Code {
  /// The operands are the row's results, then its sources.
  Instruction& add(Opcode opcode, std::initializer_list<Operand> operands = {});
  /// The operand for a number. It holds for the next instruction that is added.
  Operand number(u32 bits);
  /// Adds `inst` in the shortest encoding that its operands allow.
  Instruction& add(Instruction inst);
  void label(u32 id) { lines.push_back({.label = id}); }
  void branch(Opcode opcode, u32 target) {
    lines.push_back({.inst = {opcode}, .target = target, .location = location});
  }

  const InstructionSet& isa;
  /// A pair of scalar registers that holds nothing from one machine instruction to the next.
  Operand temporary = kAbsent;
  u32 pendingLiteral = 0;
  u32 location = 0;  ///< Of the lines that are added.
  u32 labelCount = 0;
  std::vector<Line> lines;
};

/// Lays out an allocated function, with its frame and the handling of the execution mask.
Code linearise(const isel::MachineFunction& machine, const FunctionInfo& info, const InstructionSet& isa,
               isel::Emission& emission);

/// Adds the s_waitcnt and s_nop that the hardware does not do for itself.
void insertWaits(Code& code);

/// Resolves the branches, and writes bytes and text.
void assemble(const Code& code, isel::Emission& emission);

}  // namespace lockstep::targets::gcn
