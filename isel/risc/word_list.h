#pragma once

#include "isel/risc/rows.h"

namespace lockstep::isel::risc {

/// One instruction with its registers chosen, or a label.
struct Word {
  u16 opcode = kLabel;
  bool isInSlot = false;
  Effects effects;  ///< Its operands' too.
  std::array<Operand, kMaxFields> operands{};
};

/// A function's instructions in their final order, with every delay slot filled.
///
/// A branch takes the nearest earlier instruction of its straight run that commutes with all that lies
/// between them, and with the branch. What a call or a return passes in registers does not count, because the
/// slot runs before the other side looks. A slot that stays empty takes a copy of the first instruction at
/// its branch's target, if the branch is unconditional or can annul it.
class WordList {
 public:
  explicit WordList(const InstructionSet& set) : set_(set) {}

  void clear() { words_.clear(); }
  std::span<const Word> words() const { return words_; }

  Word make(u16 opcode, std::span<const Operand> operands) const;
  Word make(u16 opcode, std::initializer_list<Operand> operands = {}) const {
    return make(opcode, std::span(operands));
  }
  void add(const Word& word);
  /// Adds a branch with a slot of the caller's choice.
  void add(const Word& branch, Word slot);
  void label(u32 id) { words_.push_back({.operands = {blockOperand(id)}}); }
  /// The latest word, if nothing but its removal would be affected by taking it back.
  const Word* last() const { return words_.empty() || isFence(words_.back()) ? nullptr : &words_.back(); }
  void removeLast() { words_.pop_back(); }

  /// The last step. Labels are numbered below `labelCount`.
  void fillSlotsFromTargets(u32 labelCount);

 private:
  static bool isFence(const Word& word) {
    return word.opcode == kLabel || word.isInSlot || word.effects.has(Effects::kStays);
  }
  Word takeForSlot(Effects between);

  const InstructionSet& set_;
  std::vector<Word> words_;
  std::vector<u32> firstWords_;  // By label.
};

}  // namespace lockstep::isel::risc
