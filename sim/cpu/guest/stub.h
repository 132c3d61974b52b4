#pragma once

#include "sim/cpu/guest/guest_machine.h"
#include "targets/mips/instructions.h"
#include "targets/sparc/instructions.h"

namespace lockstep::sim::guest {

/// Writes an engine's own code into the guest's memory.
class Stub {
 public:
  explicit Stub(const GuestMachine& machine, u64 start = kStubs)
      : machine_(machine),
        isSparc_(guest::isSparc(machine.spec())),
        set_(isSparc_ ? targets::sparc::instructions(machine.wordBytes() == 8)
                      : targets::mips::instructions()),
        here_(start) {}

  u64 here() const { return here_; }
  void moveTo(u64 address) { here_ = address; }
  void word(u32 bits) {
    machine_.put(here_, bits, 4);
    here_ += 4;
  }
  void add(u16 opcode, std::initializer_list<isel::Operand> operands = {}) {
    word(set_.encode(opcode, operands));
  }
  /// Adds a branch and an empty delay slot.
  void branch(u16 opcode, std::initializer_list<isel::Operand> operands) {
    add(opcode, operands);
    add(set_.nop);
  }
  /// Returns from a leaf.
  void leave() {
    branch(isSparc_ ? u16{targets::sparc::Retl} : u16{targets::mips::Jr}, {isel::phys(targets::mips::kRa)});
  }
  isel::Operand distanceTo(u64 address) const { return isel::imm(address - here_); }

  void set(isel::PhysReg reg, u32 number) {
    const unsigned lowBits = isSparc_ ? 10 : 16;
    add(set_.high, {isel::phys(reg), isel::imm(number >> lowBits)});
    add(isSparc_ ? u16{targets::sparc::Or} : u16{targets::mips::Ori},
        {isel::phys(reg), isel::phys(reg), isel::imm(number & lowMask(lowBits))});
  }
  void load(isel::PhysReg reg, isel::PhysReg base, i64 offset) {
    add(set_.loadWord, {isel::phys(reg), isel::phys(base), isel::imm(offset)});
  }
  void store(isel::PhysReg reg, isel::PhysReg base, i64 offset) {
    add(set_.storeWord, {isel::phys(reg), isel::phys(base), isel::imm(offset)});
  }

 private:
  const GuestMachine& machine_;
  bool isSparc_;
  const isel::risc::InstructionSet& set_;
  u64 here_;
};

}  // namespace lockstep::sim::guest
