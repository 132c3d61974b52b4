// A lane stands for more values than the code may really give. That suits what is expected, but cannot
// convict what is under test. So a run with `Choices` picks a value wherever the language plainly allows each
// one. Undef is then only ever copied, and so what is undef in the outcome really is.
#include <utility>

#include "sim/reference/evaluator.h"

namespace lockstep::reference {
namespace {

bool isUndef(const Lane& lane) { return !lane.poison && lane.doubt == Doubt::Undef; }

}  // namespace

Integer Evaluator::chosenBits(unsigned width) {
  const u64 seed = choices_.value_or(Choices()).seed;
  if (!std::exchange(execution_.madeChoices, true)) chooser_.seed(seed);
  Integer bits(width, 0);
  if (seed < 2) return seed == 0 ? bits : ~bits;
  for (unsigned filled = 0; filled < width; filled += 64) bits = bits.shl(64) | bits.with(chooser_());
  return bits;
}

Lane Evaluator::used(const Lane& lane) {
  return isUndef(lane) ? Lane(lane.bits | (chosenBits(lane.width()) & lane.unknown)) : lane;
}

Lane Evaluator::evaluateWithChoices(const ir::Inst& inst, const Lane& a, const Lane& b, const Lane& c) {
  if (inst.op == ir::Op::Freeze && certainty(a.poison, a.doubt) == Execution::Certainty::Poison)
    return Lane(chosenBits(a.width()));
  if (!isUndef(a) && !isUndef(b)) return evaluateLane(inst, a, b, c);
  const Lane first = used(a);
  const bool isCopy = inst.op == ir::Op::Select && inst.flags == 0;
  const Lane second = isCopy ? b : used(b);
  return evaluateLane(inst, first, second, isCopy ? c : used(c));
}

void Evaluator::chooseZeroSigns(const ir::Inst& inst, Lanes out) {
  if (!choices_ || !choices_->choosesZeroSigns || !inst.type.isFloat() || !inst.has(ir::kNoSignedZeros))
    return;
  for (Lane& lane : out) {
    if (!lane.poison && lane.doubt == Doubt::Choice && lane.unknown == Integer::signBit(lane.width()))
      lane = Lane(lane.bits | (chosenBits(lane.width()) & lane.unknown));
  }
}

}  // namespace lockstep::reference
