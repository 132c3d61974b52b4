#pragma once

#include <optional>

#include "isel/risc/rows.h"
#include "isel/selector.h"

namespace lockstep::isel::risc {

/// The registers of one side of a call.
struct CallRegisters {
  PhysReg firstArgument;
  PhysReg firstResult;
};

/// An ABI that lays all arguments out as words in memory, and passes the first few in registers instead.
struct Convention {
  u8 wordBytes;
  u8 argumentRegisters;
  bool alignsPairs;  ///< A split integer starts at an even word.
  PhysReg stackPointer;
  i64 firstWord;  ///< From the caller's stack pointer.
  CallRegisters asCaller;
  CallRegisters asCallee;
  CallRegisters asLeaf;
  PhysReg calleeRegister = kNoReg;  ///< Where an indirect call must have its target, if anywhere.
  bool returnsStructAddress = false;
  /// Where the address of a structure to return goes, if it is not an argument like the others.
  std::optional<i64> structAddressWord = std::nullopt;
};

/// Builds machine instructions from rows, and selects calls, returns, constants and addresses.
class RowSelector : public Selector {
 public:
  RowSelector(const InstructionSet& set, const Convention& convention) : set_(set), convention_(convention) {}

 protected:
  /// What a rule passes for an operand.
  struct Term {
    Term(Value value) : value(value) {}
    Term(const Operand& operand) : operand(operand) {}
    template <std::integral T>
    Term(T number) : operand(imm(number)) {}

    Value value = ir::kNoValue;
    Operand operand;
  };

  /// Emits a row, and returns its result if it has one. The terms are its other operands; an updated
  /// register's is its old value. A zero becomes the zero register, and a constant a number where the field
  /// allows it.
  template <class... Terms>
  Operand make(u16 opcode, const Terms&... terms) {
    return makeRow(opcode, std::array<Term, sizeof...(Terms)>{Term(terms)...});
  }
  /// Adds the constraints that a row does not show.
  virtual void constrain(MachineInst& /*inst*/) {}
  void result(const Term& term);

  /// Takes calls, returns and jump tables, whose index `scaled` multiplies by four. False for the rest.
  bool selectControl(const Inst& inst);
  virtual Operand scaled(Value index) = 0;
  /// Emits a conditional branch to the root's first successor, or else to its second.
  template <class... Terms>
  Operand branchOn(u16 opcode, const Terms&... terms) {
    return make(opcode, terms..., successor(0), successor(1));
  }

  /// The width in memory of a load or store.
  unsigned accessBits(const Inst& access) const;
  /// The base and the offset for this row, so many bytes `further` than a load or store says.
  std::array<Term, 2> addressOf(u16 opcode, const Inst& access, i64 further = 0);
  Operand load(u16 opcode, Value access);
  Operand store(u16 opcode, Value value);
  /// The compare behind a condition, if the root had better repeat it than ask for its register.
  const Inst* compareBehind(Value condition) const;
  bool isZero(Value value) const { return opt::equalsConstant(def(value), 0); }

  void selectEntry() override;
  void materialize(VReg reg, const Inst& constant) override;
  VReg phiInput(Value input, u8 regClass) override;

 private:
  Operand makeRow(u16 opcode, std::span<const Term> terms);
  Operand operandFor(const Term& term, const Row::Place& place);
  VReg inRegister(const Term& term);
  bool isApart(std::size_t position, ir::Attributes attributes) const;
  u32 nextWord(u32& count, ir::Attributes attributes) const;
  const CallRegisters& ownRegisters() const {
    return machine().hasCalls ? convention_.asCallee : convention_.asLeaf;
  }
  void selectCall(const Inst& inst);
  void selectReturn(const Inst& inst);

  const InstructionSet& set_;
  const Convention& convention_;
  std::vector<Operand> operands_;
};

}  // namespace lockstep::isel::risc
