#pragma once

#include <map>
#include <memory>

#include "isel/gpu/access_groups.h"
#include "isel/gpu/generator.h"
#include "isel/gpu/local_memory.h"
#include "isel/gpu/uniformity.h"
#include "isel/select/selector.h"
#include "targets/gcn/machine_code.h"
#include "targets/targets.h"

namespace lockstep::targets::gcn {

using ir::Inst;
using ir::Op;
using ir::Value;
using isel::VReg;

/// Uniform values go to the scalar unit and divergent ones to the vector unit. Whatever only the vector unit
/// can compute counts as divergent, so a value travels from a vector register to a scalar one only where the
/// program asks for one lane's. Every i1 is a lane mask, and a uniform one is all zeros or all ones.
class Selector final : public isel::Selector {
 public:
  Selector(const isel::Globals& globals, const ir::DataLayout& layout, const TargetSpec& spec)
      : globals_(globals),
        layout_(layout),
        isa_(instructionSetOf(spec)),
        locals_(globals, layout, spec.gpu.localBytes) {}

  /// Structures `function`, and selects it.
  FunctionInfo selectFunction(ir::Function& function, const isel::GpuContext& context,
                              isel::MachineFunction& machine);

 private:
  using Pair = std::array<VReg, 2>;

  /// An operand of a rule: a value, a number, or what another instruction of the rule has made.
  struct Source {
    Source(Value value) : value(value) {}
    Source(VReg reg) : operand(isel::useOf(reg)) {}
    Source(MachineOperand operand, MachineOperand high = {}) : operand(operand), high(high) {}
    template <std::integral T>
    Source(T number) : operand(isel::imm(static_cast<i32>(number))) {}

    bool isWide() const { return !high.is(MachineOperand::Kind::None); }
    Source operator-() const {
      Source negated = *this;
      negated.negate = !negate;
      return negated;
    }

    Value value = ir::kNoValue;
    MachineOperand operand;
    MachineOperand high;  ///< The second of two words.
    bool negate = false;
    bool absolute = false;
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
  /// With the modifiers that its letter in the instruction's signature allows.
  Source resolve(Source source, char letter);
  Source inVectorRegisters(Source source);
  VReg inRegister(const Source& source, u8 regClass);
  /// The first active lane's, if the lanes may differ.
  MachineOperand inScalar(const Source& source);
  void appendGroup(Operands& operands, Sources members, u8 regClass);
  VReg scalar(Opcode opcode, Sources sources);
  /// The mask result, if any, is vcc unless given.
  void emitVector(Opcode opcode, Operands results, std::span<const Source> sources);
  void emitVector(Opcode opcode, Operands results, Sources sources) {
    emitVector(opcode, std::move(results), std::span(sources));
  }
  void shareConstantBus(std::span<Source> inputs, bool readsMask, bool mayBeShort);
  VReg vector(Opcode opcode, Sources sources);
  /// The definitions of the root's words.
  Operands rootResults();

  // select.cpp: integer arithmetic.
  bool needsVectorUnit(const Inst& inst) const;
  void result(VReg reg) { define(root(), reg); }
  VReg alu(Opcode onScalars, Opcode onVectors, Source a);
  VReg alu(Opcode onScalars, Opcode onVectors, Source a, Source b);
  VReg shift(Opcode onScalars, Opcode reversed, Value a, Value amount);
  void shiftPair(const Inst& inst);
  VReg field(Value source, unsigned offset, unsigned width, bool isSigned);
  VReg scalarFunnel(Value high, Value low, Value amount, bool isLeft);
  VReg divide(Value dividend, Value divisor);
  VReg withCarry(const Inst& inst);
  u32 upperBound(Value value, unsigned depth = 6) const;
  bool isFirstLocal(Value value) const { return def(value).op == Op::Global && upperBound(value) == 0; }
  bool fits24(Value value) const { return upperBound(value) < 1 << 24; }
  void compareScalars(const Inst& compare);
  void compareVectors(const Inst& compare, MachineOperand mask);
  VReg compare(const Inst& inst);
  void setScc(Value condition);
  MachineOperand laneMask(Value condition);
  VReg choose(Value condition, Source ifTrue, Source ifFalse);

  // select_floats.cpp
  void native(const Inst& inst, Operands results, bool isInverted = false);
  VReg invertedCompare(Value compare);
  bool multiplyAddLiteral(const Inst& inst, const MachineOperand& result);
  Source step(Opcode opcode, Sources sources);
  void divideSingles(Source a, Source b, Operands results);
  void divideDoubles(Value dividend, Value divisor, Operands results);

  // select_memory.cpp
  void findFrameKind(const ir::Function& function);
  void findUnwrittenMemory(const ir::Function& function);
  bool dropIdleScalarLoads(const ir::Function& function);
  bool isScalarLoad(const Inst& inst) const;
  std::size_t groupSize(const ir::Function& function, std::span<const Value> accesses) const;
  MachineOperand half(Value pair, unsigned which);
  Pair addressOf(const Inst& global);
  VReg toPrivate(Value low);
  /// The calling convention leaves only fours of scalar units side by side.
  u32 maxScalarWords() const { return info_.isKernel && !context_->calls ? 8 : 4; }
  void loadScalars(Operands results, Source low, Source high, u32 offset);
  void access(const Inst& inst);
  void loadUniform(const Inst& first, Operands results);
  void accessLocal(std::span<const Value> members, Operands results, Operands data);
  std::pair<VReg, std::array<Value, 2>> splitOffBuffer(Value address);
  void accessGlobal(const Inst& inst, std::array<Opcode, 2> opcodes, Operands operands, const Operands& data,
                    u32 aux);
  void atomic(const Inst& inst);
  void fence(const Inst& inst);

  // select_control.cpp
  VReg savedExec(u32 region);
  void branch(const Inst& inst);
  void intrinsic(const Inst& inst);
  void crossLanes(const Inst& inst);

  // select_calls.cpp
  VReg launchId(ir::Intrinsic id);
  Pair launchRecord(ir::Intrinsic pointer);
  VReg asWord(Value value);
  void defineFromWord(Value value, VReg word);
  void appendLaunchInputs(Operands& operands);
  void call(const Inst& inst);
  void selectReturn(const Inst& inst);
  bool differsFromLlvm(const ir::Function& function) const;
  void enterKernel();
  void loadArguments(Pair segment);
  void enterFunction();

  const isel::Globals& globals_;
  const ir::DataLayout& layout_;
  const InstructionSet& isa_;
  const isel::GpuContext* context_ = nullptr;
  FunctionInfo info_;
  isel::Structure structure_;
  std::unique_ptr<isel::Uniformity> uniformity_;
  isel::AccessGroups groups_;
  std::vector<const Inst*> unwritten_;  // The loads that no store can have run before, sorted.
  std::vector<VReg> savedExecs_;        // By region.
  std::array<VReg, 6> ids_{};           // The work-item's, then the group's.
  std::array<Pair, 3> records_{};       // From DispatchPacket on.
  /// By the block that starts with it, the global and the offset.
  std::map<std::tuple<ir::BlockId, ir::GlobalId, i64>, Pair> addresses_;
  std::map<Pair, VReg> buffers_;  // The descriptors for a kernel's pointers.
  isel::LocalLayout locals_;
};

}  // namespace lockstep::targets::gcn
