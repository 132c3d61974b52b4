#pragma once

#include "isel/image/emission.h"
#include "isel/risc/word_list.h"
#include "isel/target.h"

namespace lockstep::isel::risc {

struct Address {
  Operand base;
  Operand offset;
};

/// Turns an allocated function into words, then bytes and text. If a branch does not reach its label, the
/// function is written again with absolute jumps to that label.
class Finisher {
 public:
  Finisher(const Target& target, const InstructionSet& set) : code_(set), target_(target), set_(set) {}
  Finisher(const Finisher&) = delete;
  Finisher& operator=(const Finisher&) = delete;
  virtual ~Finisher() = default;

  void run(MachineFunction& machine, Emission& emission);

 protected:
  /// Called once, before the others.
  virtual void layOutFrame(MachineFunction& machine) = 0;
  virtual void prologue() = 0;
  /// Takes the pseudo-instructions but for kJumpTable, and whatever else needs more than one word. The rest
  /// it leaves to this class.
  virtual void lower(const MachineInst& inst, std::span<const Operand> operands);
  /// A Slot or Incoming operand as a register and an offset of any size.
  virtual Address locate(const Operand& place) const = 0;
  /// The same address with an offset that a load can hold. It may use the scratch register.
  virtual Address bringInReach(PhysReg base, i64 offset) = 0;
  virtual Word inverse(Word branch) const = 0;
  virtual void jumpFar(const Operand& label) = 0;
  virtual void jumpThrough(const Operand& table, const Operand& offset) = 0;

  void add(u16 opcode, std::initializer_list<Operand> operands = {}) {
    code_.add(code_.make(opcode, operands));
  }
  /// A load or store. The base may be a place in the frame, and the offset may have any size.
  void access(u16 opcode, const Operand& value, Address address);
  Operand newLabel() { return blockOperand(labelCount_++); }

  WordList code_;

 private:
  struct Table {
    u64 offset;
    std::span<const Operand> labels;
  };

  void writeWords(const MachineFunction& machine, std::span<const u32> order, u64 poolSize);
  Transfers transfersOf(u32 regClass) const;
  void jump(const Operand& label);
  void branch(Word word, Operand otherwise);
  bool placeLabels();
  Operand absolute(const Operand& label, const Emission& emission) const;
  void encode(Emission& emission) const;
  void writeTables(Emission& emission) const;

  const Target& target_;
  const InstructionSet& set_;
  u32 labelCount_ = 0;
  u32 nextBlock_ = kNone;
  std::vector<bool> isFar_;   // By block.
  std::vector<u32> offsets_;  // By label.
  std::vector<Table> tables_;
};

}  // namespace lockstep::isel::risc
