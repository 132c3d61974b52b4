#include "isel/risc/word_list.h"

#include <algorithm>

namespace lockstep::isel::risc {
namespace {

constexpr std::size_t kSearchWindow = 12;

bool commute(const Effects& a, const Effects& b) {
  return ((a.writes & (b.reads | b.writes)) | (a.reads & b.writes)) == 0;
}

}  // namespace

Word WordList::make(u16 opcode, std::span<const Operand> operands) const {
  const Row& row = set_[opcode];
  Word word{.opcode = opcode, .effects = row.effects};
  for (std::size_t i = 0; i < row.count; ++i) {
    const Operand& operand = word.operands[i] =
        operands[i].is(Operand::Kind::Reg) ? phys(operands[i].reg) : operands[i];
    if (!operand.is(Operand::Kind::Phys) || operand.reg == kZero) continue;
    (row.storage[i].field->isWritten() ? word.effects.writes : word.effects.reads) |= resource(operand.reg);
  }
  return word;
}

void WordList::add(const Word& word) {
  if (word.effects.has(Effects::kHasSlot)) return add(word, takeForSlot(word.effects));
  words_.push_back(word);
}

void WordList::add(const Word& branch, Word slot) {
  slot.isInSlot = true;
  words_.push_back(branch);
  words_.push_back(slot);
}

Word WordList::takeForSlot(Effects between) {
  const auto first = words_.end() - std::min(words_.size(), kSearchWindow);
  for (auto word = words_.end(); word != first;) {
    --word;
    if (isFence(*word)) break;
    if (commute(word->effects, between)) {
      const Word taken = *word;
      words_.erase(word);
      return taken;
    }
    between = between | word->effects;
  }
  return make(set_.nop);
}

void WordList::fillSlotsFromTargets(u32 labelCount) {
  firstWords_.resize(labelCount);
  u32 next = 0;
  for (u32 i = words_.size(); i-- > 0;) {
    if (words_[i].opcode == kLabel) {
      firstWords_[words_[i].operands[0].id] = next;
    } else {
      next = i;
    }
  }
  for (std::size_t i = 1; i < words_.size(); ++i) {
    if (!words_[i].isInSlot || words_[i].opcode != set_.nop) continue;
    Word& branch = words_[i - 1];
    const u32 annul = set_[branch.opcode].find(Field::Annul);
    if (annul == kNone && branch.opcode != set_.jump) continue;
    Operand& target = branch.operands[set_[branch.opcode].find(Field::Relative)];
    const Word& first = words_[firstWords_[target.id]];
    if (isFence(first) || first.effects.has(Effects::kHasSlot)) continue;
    words_[i] = first;
    words_[i].isInSlot = true;
    target.value = 4;
    if (annul != kNone) branch.operands[annul] = imm(1);
  }
}

}  // namespace lockstep::isel::risc
