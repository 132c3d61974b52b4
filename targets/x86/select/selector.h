#pragma once

#include "isel/image/emission.h"
#include "isel/select/selector.h"
#include "targets/targets.h"
#include "targets/x86/convention.h"
#include "targets/x86/statement.h"

namespace lockstep::targets::x86 {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using isel::VReg;

/// An integer's register holds anything above the type's width, but an i1 is a clean byte. A short vector
/// lies at the bottom of an xmm register. Condition codes are not allocated: each user emits its compare.
class Selector final : public isel::Selector {
 public:
  Selector(const TargetSpec& spec, const isel::Globals& globals, const Statements& statements)
      : hasAvx(spec.has(kAvx2)), hasBmi(spec.has(kBmi)), globals_(globals), statements_(statements) {}

  /// Refuses the selected function if it needs a register that its frame has since taken.
  void checkFrameRegisters() const;

 private:
  struct Address {
    Operand base;
    Operand index;
    unsigned scaleLog2 = 0;
    i64 displacement = 0;
    u8 space = 0;
  };
  /// An operand of `make`. A Value becomes an immediate or a memory operand where the instruction has one.
  struct Source {
    Source(Value value) : value(value) {}
    Source(VReg reg) : operand(isel::useOf(reg)) {}
    Source(Operand operand) : operand(operand) {}
    Source(const Address& address) : address(address), isAddress(true) {}
    template <std::integral T>
    Source(T number) : operand(isel::imm(static_cast<i64>(number))) {}

    Value value = ir::kNoValue;
    Operand operand;
    Address address;
    bool isAddress = false;
  };
  /// An opcode with its details. Without a size, it takes the root's, and at least four bytes.
  struct Form {
    Form(Opcode opcode, unsigned size = 0, unsigned secondSize = 0, Condition condition = Condition::O)
        : opcode(opcode), details{static_cast<u8>(size), static_cast<u8>(secondSize), condition} {}
    Opcode opcode;
    Details details;
  };

  // selector.cpp: operands and addresses.
  void select(const Inst& inst) override;
  u8 classOf(Value value) override { return classFor(typeOf(value)); }
  void materialize(VReg reg, const Inst& constant) override;
  static u8 classFor(Type type) {
    if (type == kExtended) return kX87;
    return !type.isVector() && !type.isFloat() ? kGeneral : type.totalBits() > 128 ? kYmm : kXmm;
  }
  static unsigned bytesOf(Type type) { return divideUp(type.totalBits(), 8); }
  static unsigned operationSize(Type type) { return std::max(bytesOf(type), type.isVector() ? 16U : 4U); }
  static unsigned registerSize(Type type) { return std::max(bytesOf(type), 16U); }
  static void appendAddress(std::vector<Operand>& operands, const Address& address);
  bool isImmediate(Value value) const;
  bool isFoldableLoad(Value value, unsigned size) const;
  void appendSource(Form form, const Source& source, bool takesMemory);
  template <class... Sources>
  VReg make(Form form, const Sources&... sources) {
    return makeFrom(form, {Source(sources)...});
  }
  VReg makeFrom(Form form, std::initializer_list<Source> list);
  void result(VReg reg);
  void result(Value value) { result(reg(value)); }
  Address addressOf(Value pointer, i64 displacement = 0);
  Address sumOf(Value left, Value right, i64 displacement);
  Address accessed(const Inst& access);
  bool isScaled(Value value) const;

  // scalars.cpp: the rules and their vocabulary.
  void selectScalar(const Inst& inst);
  Form exact(Opcode opcode) const { return {opcode, bytesOf(typeOf(root()))}; }
  bool clearsUpperHalf(Value value) const;
  bool modifiesInPlace(const Inst& store, Value load) const;
  VReg extend(const Source& source, unsigned fromBytes, bool bySign);
  VReg load(const Inst& inst, bool bySign);
  VReg store(Opcode opcode, const Inst& inst, Value value);
  VReg shift(Opcode legacy, Opcode flagless, Value value, Value amount);
  Source shiftCount(Value amount);
  Condition compare(const Inst& inst);
  Condition conditionOf(Value boolean);
  VReg choose(Condition condition, const Source& ifTrue, const Source& ifFalse);
  VReg scan(Opcode opcode, Value value, i64 ifZero);
  VReg withFlag(VReg value, const Inst& inst);
  VReg withCarry(Opcode opcode, const Inst& inst);
  VReg multiplyWide(Opcode opcode, const Inst& inst);
  VReg divide(Opcode opcode, const Inst& inst, Register wanted);
  VReg update(const Inst& inst);
  VReg compareAndExchange(const Inst& inst);
  VReg growStack(Value bytes);
  VReg branch(Value condition);
  VReg jumpTable(Value position);

  // assembly.cpp
  VReg ownCopy(Value value);
  unsigned registersNeeded(std::span<const Operand> operands, const isel::RegSet& bank) const;
  VReg assembly(const Inst& inst);

  // thread_locals.cpp
  VReg threadLocal(const Inst& inst);

  // vectors.cpp
  void selectVector(const Inst& inst);
  Operand poolConstant(const Inst& constant);
  Source shiftAmount(Value amount);
  bool isUniform(Value vector) const;
  VReg extendVector(const Inst& inst);
  VReg loadVector(const Inst& inst);
  VReg storeVector(const Inst& inst);
  VReg half(VReg vector, unsigned which);
  VReg extractLane(Value vector, unsigned lane);
  VReg insertLane(Value vector, Value element, unsigned lane);
  VReg blend(VReg mask, Value ifTrue, Value ifFalse);
  VReg signBits(Value vector);

  // floats.cpp
  void selectFloat(const Inst& inst);
  Opcode byType(Opcode first, Value like = ir::kNoValue) const;
  VReg zeroVector();
  VReg withSignMask(Opcode opcode, Value value, int adjustment);
  VReg compareIntoMask(const Inst& compare);
  Condition compareFloats(const Inst& compare);
  VReg maskOf(Value boolean);
  VReg extractFloat(Value vector, unsigned lane);
  VReg extendHalves(Value halves);
  VReg truncateToHalves(Value singles);

  // x87.cpp
  void selectX87(const Inst& inst);
  void materializeOnX87(VReg reg, const Inst& constant);
  Address conversionSlot();
  VReg loadIntoX87(Opcode opcode, Value value);
  VReg convertFromX87(Opcode opcode, Value value);
  VReg chooseOnX87(Condition condition, Value ifTrue, Value ifFalse);

  // shuffles.cpp
  using Bytes = std::array<i8, 16>;
  VReg shuffle(const Inst& inst);
  VReg broadcast(const Inst& inst);
  VReg shuffleAcrossHalves(const Inst& inst, std::span<const i8> bytes);
  VReg shuffleWithin(unsigned size, VReg first, VReg second, const Bytes& pattern);
  VReg pickBytes(unsigned size, VReg source, const Bytes& pattern);

  // calls.cpp
  void startFunction() override;
  void selectEntry() override;
  VReg loadFrom(const Address& place, Value value);
  void storeTo(const Address& place, Value value);
  void send(Value value, const Location& location, Details& details);
  void expect(Value value, const Location& location);
  void receive();
  void sendPreserved(Details& details);
  Operand newSlot(u64 size);
  VReg startArguments(Value list);
  void copyBytes(Address to, Value from, u32 size);
  Details passArguments(const Inst& inst, Operand area);
  bool keepsCalleeSaved(const Inst& call) const;
  bool isForwarded(Value argument, u32 offset) const;
  bool fitsInPlace(const Inst& call) const;
  Value tailCallBefore(const Inst& ret) const;
  VReg call(const Inst& inst);
  VReg ret(const Inst& inst);

  const bool hasAvx;
  const bool hasBmi;
  const isel::Globals& globals_;
  const Statements& statements_;
  isel::RegSet fixedRegisters_;  // That assembly or a convention names.
  unsigned generalsNeeded_ = 0;
  std::vector<Operand> operands_;
  std::vector<Operand> passed_;
  std::vector<Value> tailCalls_;  // Selected with their returns.
  Operand registerSaveArea_;
  Operand conversionSlot_;
  std::vector<Location> paramLocations_;
  std::vector<std::pair<Value, Location>> awaited_;  // Expected, and not in a register of their own.
  std::vector<Operand> preserved_;  // A fixed use of what the convention gives back in each register.
};

}  // namespace lockstep::targets::x86
