#include <algorithm>

#include "jit/opt/divide.h"
#include "jit/opt/rule_vocabulary.h"

namespace lockstep::opt {

/// What folds.rules needs beyond the common vocabulary.
class FoldRules : RuleVocabulary {
 public:
  using RuleVocabulary::RuleVocabulary;

  Value apply();

 private:
  unsigned activeBits(Value value) const { return std::bit_width(f_.facts(value).maximum(bits)); }
  bool isMask(Value value) const { return f_.signBits(value) == f_.bitsOf(value); }
  bool isScalarInt() const { return type.isInt() && !type.isVector(); }
  bool isNonZero(Value value) const { return f_.facts(value).ones != 0; }
  bool isLowered() const { return f_.hasTarget(); }
  bool keeps(Op op) const { return f_.legality().keeps(op, type); }
  bool keeps(Op op, Value operand) const { return f_.legality().keeps(op, f_.typeOf(operand)) || bits == 1; }

  Value displaced(Value address, i64 bytes) {
    Inst moved = f_.def(address);
    moved.setConstant(moved.constant() + bytes);
    return f_.keep(moved);
  }

  /// The compare's result (-1 or 0) if the known bits of `value` settle it, else 1.
  int decided(Value value, i64 number) const {
    const unsigned width = f_.bitsOf(value);
    const Facts& known = f_.facts(value);
    // Flipping the sign bit turns the signed order into the unsigned one.
    const u64 flip = isSigned(inst.cond()) ? u64{1} << (width - 1) : 0;
    const u64 least = (known.ones & ~flip) | (known.zeros & flip);
    const u64 most = (known.maximum(width) & ~flip) | (~known.ones & flip);
    const u64 other = (number & lowMask(width)) ^ flip;
    const bool isNegation = (inst.aux & 1) != 0;
    const auto outcome = [&](bool always, bool never) {
      return always == never ? 1 : always != isNegation ? -1 : 0;
    };
    switch (isNegation ? negated(inst.cond()) : inst.cond()) {
      case Cond::Eq: return outcome(false, ((known.zeros & other) | (known.ones & ~other)) != 0);
      case Cond::Ult:
      case Cond::Slt: return outcome(most < other, least >= other);
      default: return outcome(least > other, most <= other);
    }
  }

  bool dividesByMultiplying(i64 divisor) const { return isLowered() && divisor != 0 && bits >= 4; }
  Value divide(Value dividend, i64 divisor, bool isSigned) {
    return divideByConstant(f_, dividend, divisor, isSigned, inst.has(ir::kExact));
  }

  Value field(Value source, unsigned offset, unsigned width, bool bySign) {
    if (offset + width >= bits) return bySign ? f_.ashr(source, offset) : f_.lshr(source, offset);
    if (!bySign) return f_.bitAnd(f_.lshr(source, offset), lowMask(width));
    return f_.ashr(f_.shl(source, bits - offset - width), bits - width);
  }

  /// The scalar that a short chain of insertions put in `lane`.
  Value insertedLane(Value vector, i64 lane) const {
    for (int step = 0; step < 32; ++step) {
      const Inst& link = f_.def(vector);
      if (link.op != Op::InsertElement || f_.def(link.args[2]).op != Op::Const) break;
      if (f_.def(link.args[2]).constant() == lane) return link.args[1];
      vector = link.args[0];
    }
    return ir::kNoValue;
  }
};

Value FoldRules::apply() {
#include "jit/opt/folds.rules.inc"
  return ir::kNoValue;
}

Value Folder::applyRules(const Inst& inst) { return FoldRules(*this, inst).apply(); }

bool Folder::isSignFillOf(Value fill, Value value) const {
  if (isZero(fill)) return isNonNegative(value);
  if (equalsConstant(def(fill), -1)) return (facts(value).ones >> (bitsOf(value) - 1) & 1) != 0;
  if (fill == value) return signBits(fill) == bitsOf(fill);
  const Inst& shift = def(fill);
  if (shift.op != Op::AShr || !equalsConstant(def(shift.args[1]), bitsOf(fill) - 1)) return false;
  // The fill of a right shift folds to the fill of its source.
  return shift.args[0] == value || (def(value).op == Op::AShr && def(value).args[0] == shift.args[0]);
}

}  // namespace lockstep::opt
