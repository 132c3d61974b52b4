#pragma once

#include <memory>

#include "isel/emission.h"
#include "isel/local_memory.h"
#include "isel/selector.h"
#include "isel/uniformity.h"
#include "targets/gcn/machine_code.h"

namespace lockstep::targets::gcn {

using ir::Inst;
using ir::Op;
using ir::Value;
using isel::VReg;

/// Uniform values go to the scalar unit and divergent ones to the vector unit. Whatever only the vector unit
/// can compute counts as divergent, so no value ever travels from a vector register to a scalar one. Every i1
/// is a lane mask, and a uniform one is all zeros or all ones.
class Selector final : public isel::Selector {
 public:
  Selector(const isel::Globals& globals, const ir::DataLayout& layout, Generation generation)
      : globals_(globals),
        generation_(generation),
        locals_(globals, layout, generation == 1 ? 32768 : 65536) {}

  /// Structures `function`, and selects it.
  FunctionInfo selectFunction(ir::Function& function, isel::MachineFunction& machine);

 private:
  /// An operand of a rule: a value, a number, or what another instruction of the rule has made.
  struct Source {
    Source(Value value) : value(value) {}
    Source(VReg reg) : operand(isel::useOf(reg)) {}
    Source(MachineOperand operand) : operand(operand) {}
    template <std::integral T>
    Source(T number) : operand(isel::imm(static_cast<i32>(number))) {}

    Value value = ir::kNoValue;
    MachineOperand operand;
  };
  using Sources = std::initializer_list<Source>;
  using Operands = std::vector<MachineOperand>;

  void select(const Inst& inst) override;
  void selectEntry() override;
  void selectBlockStart(ir::BlockId block) override;
  u8 classOf(Value value) override;
  void materialize(VReg reg, const Inst& constant) override;
  VReg phiInput(Value input, u8 regClass) override { return inRegister(input, regClass); }
  using isel::Selector::classOf;

  // operands.cpp: the rules of what each unit can read.
  bool isDivergent(Value value) const { return uniformity_->isDivergent(value); }
  bool isVector(const MachineOperand& operand) const;
  bool isLiteral(const MachineOperand& operand) const;
  MachineOperand operandOf(const Source& source);
  VReg inRegister(const Source& source, u8 regClass);
  void appendGroup(Operands& operands, Sources members, u8 regClass);
  VReg scalar(Opcode opcode, Sources sources);
  /// `sources` do not include a pair that `tail` may add. The mask result, if any, is vcc unless given.
  void emitVector(Opcode opcode, Operands results, Sources sources,
                  std::span<const MachineOperand> tail = {});
  VReg vector(Opcode opcode, Sources sources);

  // select.cpp: arithmetic.
  void result(VReg reg) { define(root(), reg); }
  VReg alu(Opcode onScalars, Opcode onVectors, Source a);
  VReg alu(Opcode onScalars, Opcode onVectors, Source a, Source b);
  VReg shift(Opcode onScalars, Opcode reversed, Value a, Value amount);
  VReg field(Value source, unsigned offset, unsigned width, bool isSigned);
  VReg scalarFunnel(Value high, Value low, Value amount, bool isLeft);
  VReg divide(Value dividend, Value divisor);
  VReg withCarry(const Inst& inst);
  void multiplyAdd(const Inst& inst);
  void compareScalars(const Inst& compare);
  void compareVectors(const Inst& compare, MachineOperand mask);
  VReg compare(const Inst& inst);
  void setScc(Value condition);
  MachineOperand laneMask(Value condition);
  VReg choose(Value condition, Source ifTrue, Source ifFalse);

  // select_memory.cpp
  void findFrameKind(const ir::Function& function);
  static bool isScalarLoad(const Inst& inst);
  MachineOperand half(Value pair, unsigned which, u8 regClass);
  VReg toPrivate(Value low);
  void loadScalars(Operands results, Source low, Source high, u32 offset);
  VReg loadUniform(const Inst& inst);
  void access(const Inst& inst);
  void accessGlobal(const Inst& inst, Operands operands, MachineOperand data, unsigned kind);

  // select_control.cpp
  VReg savedExec(u32 region);
  void branch(const Inst& inst);
  void selectReturn(const Inst& inst);
  void intrinsic(const Inst& inst);
  void enterKernel();
  void enterFunction();

  const isel::Globals& globals_;
  Generation generation_;
  FunctionInfo info_;
  isel::Structure structure_;
  std::unique_ptr<isel::Uniformity> uniformity_;
  std::vector<VReg> savedExecs_;  // By region.
  std::array<VReg, 3> localIds_{};
  std::array<VReg, 3> groupIds_{};
  isel::LocalLayout locals_;
};

}  // namespace lockstep::targets::gcn
