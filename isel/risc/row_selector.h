#pragma once

#include "isel/risc/convention.h"
#include "isel/risc/rows.h"
#include "isel/select/selector.h"

namespace lockstep::isel::risc {

/// Builds machine instructions from rows, and selects calls, returns, constants and addresses.
class RowSelector : public Selector {
 public:
  RowSelector(const InstructionSet& set, const Convention& convention, bool isBigEndian)
      : set_(set), convention_(convention), isBigEndian_(isBigEndian) {}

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

  /// Takes calls, returns, the stack, thread-local variables and jump tables, whose index `scaled` multiplies
  /// by four. False for the rest.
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
  Operand store(u16 opcode, const Term& value);
  /// The compare behind a condition, if the root had better repeat it than ask for its register.
  const Inst* compareBehind(Value condition) const;
  bool isZero(Value value) const { return opt::equalsConstant(def(value), 0); }

  /// A load or store of a float, or of an integer that only stands for one.
  Operand loadFloat(Type type, Value access);
  Operand storeFloat(Value value);
  /// Whether the root may read the memory itself, in place of this load of a whole value.
  bool canReload(Value value) const;
  /// A float's words in general registers, in the order of memory. The second may be spare.
  std::array<Term, 2> wordsOf(Value value);
  /// The more significant half of a double, or the less.
  Term halfOf(Value value, bool isHigh);
  Operand doubleOf(const Term& low, const Term& high);
  virtual Operand wordOf(Value value, unsigned position) = 0;
  virtual Operand floatOf(Type type, const std::array<Term, 2>& words) = 0;
  /// Eight bytes of the stack that hold nothing from one rule to the next.
  Operand scratch();
  /// For words of eight bytes, whose halves can be two values. `joinHalves` takes the upper one in its place.
  virtual Operand shiftByHalf(const Operand& word, bool /*upwards*/) { return word; }
  virtual Operand joinHalves(const Operand& upper, const Operand& /*lower*/) { return upper; }
  const Transfers& transfersOf(Type type) const { return set_.floats[type.bits() == 64 ? 1 : 0]; }
  VReg inRegister(const Term& term);

  u8 classOf(Value value) override;
  void startFunction() override;
  void selectEntry() override;
  void materialize(VReg reg, const Inst& constant) override;
  VReg phiInput(Value input, u8 regClass) override;

 private:
  /// What the argument or result registers hold.
  using Words = std::array<Operand, 6>;

  Operand makeRow(u16 opcode, std::span<const Term> terms);
  Operand operandFor(const Term& term, const Row::Place& place, bool isOffset);
  void markIfMisaligned(Type type, i64 offset);
  std::array<Term, 2> floatAddress(u16 opcode, const Inst& access);
  void selectStack(const Inst& inst);

  // calls.cpp
  bool isApart(std::size_t position, ir::Attributes attributes) const;
  bool isCopied(ir::Attributes attributes) const;
  const CallRegisters& ownRegisters() const {
    return machine().hasCalls ? convention_.asCallee : convention_.asLeaf;
  }
  Placer afterParameters() const;
  bool canJump(const Inst& call) const;
  Value tailCallIn(ir::BlockId block) const;
  void expect(Value value, const Location& location, PhysReg first, Words& words);
  void receive(Value value, const Location& location, const Words& words);
  void passWord(const Term& word, u32 offset, const Operand& area, Words& words);
  void pass(Value value, const Location& location, const Operand& area, Words& words);
  void passCopy(Value from, const Location& location, const Operand& area, Words& words);
  void useWords(const Words& words, PhysReg first);
  u32 passArguments(const Inst& call, bool jumps);
  void selectCall(const Inst& inst);
  void selectReturn(const Inst& inst);
  void startArguments(Value list);

  const InstructionSet& set_;
  const Convention& convention_;
  bool isBigEndian_;
  Operand scratch_;
  std::vector<Operand> operands_;
  std::vector<Location> locations_;
};

}  // namespace lockstep::isel::risc
