#pragma once

#include "isel/gpu/access_groups.h"
#include "isel/gpu/generator.h"
#include "isel/gpu/local_memory.h"
#include "isel/gpu/structurize.h"
#include "isel/select/selector.h"
#include "targets/r600/machine_code.h"

namespace lockstep::targets::r600 {

using ir::Cond;
using ir::Inst;
using ir::Op;
using ir::Value;
using isel::VReg;

/// There is one class of register, and an i1 is all zeros or all ones in it. Every address space but local
/// memory is global memory, which also holds the frames.
class Selector final : public isel::Selector {
 public:
  Selector(const isel::Globals& globals, const ir::DataLayout& layout)
      : locals_(globals, layout, kLocalBytes) {}

  /// Structures `function`, and selects it.
  FunctionInfo selectFunction(ir::Function& function, const isel::GpuContext& context,
                              isel::MachineFunction& machine);

 private:
  /// An operand of a rule: a value, a number, or what another instruction of the rule has made.
  struct Term {
    Term(Value value) : value(value) {}
    Term(VReg reg) : operand(isel::useOf(reg)) {}
    template <std::integral T>
    Term(T number) : operand(isel::imm(static_cast<i32>(number))) {}

    Value value = ir::kNoValue;
    MachineOperand operand;
  };

  void select(const Inst& inst) override;
  void selectEntry() override;
  u8 classOf(Value /*value*/) override { return 0; }
  void materialize(VReg reg, const Inst& constant) override;

  void result(VReg reg) { define(root(), reg); }
  MachineOperand constantOperand(const Inst& constant);
  MachineOperand operandOf(const Term& term);
  VReg alu(Opcode opcode, std::span<const Term> terms, u32 modifiers);
  VReg alu(Opcode opcode, std::initializer_list<Term> terms) { return alu(opcode, terms, 0); }
  VReg native(const Inst& inst);
  VReg compare(Cond cond, Value a, Value b);
  VReg divide(Value dividend, Value divisor);
  void branch(const Inst& inst);
  void selectReturn(const Inst& inst);
  void intrinsic(const Inst& inst);
  void loadArgument(VReg word, u32 offset);

  // select_memory.cpp
  Term fullAddress(const Inst& access);
  void load(const Inst& inst);
  VReg launchRecordOffset(ir::Intrinsic pointer);
  void store(const Inst& inst);
  void atomic(const Inst& inst);

  isel::LocalLayout locals_;
  isel::AccessGroups groups_;
  FunctionInfo info_;
  isel::Structure structure_;
  std::array<VReg, 6> ids_{};  // The work-item's, then the group's.
  VReg implicitOffset_ = isel::kNoVReg;
};

}  // namespace lockstep::targets::r600
