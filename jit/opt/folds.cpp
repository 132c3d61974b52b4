#include <algorithm>

#include "jit/opt/divide.h"
#include "jit/opt/folder.h"

namespace lockstep::opt {

/// The vocabulary of folds.rules, for one instruction.
class FoldRules {
 public:
  FoldRules(Folder& folder, const Inst& inst) : f_(folder), inst(inst), type(inst.type), bits(type.bits()) {}

  Value apply();

 private:
  // The rules call these members of the folder by their bare names.
#define FORWARD(name)                           \
  template <class... Arguments>                 \
  decltype(auto) name(Arguments... arguments) { \
    return f_.name(arguments...);               \
  }
  // clang-format off
  FORWARD(def) FORWARD(body) FORWARD(typeOf) FORWARD(bitsOf) FORWARD(facts) FORWARD(signBits) FORWARD(fitsIn)
  FORWARD(isConstant) FORWARD(isNonNegative) FORWARD(constant) FORWARD(undef) FORWARD(binary) FORWARD(unary)
  FORWARD(add) FORWARD(sub) FORWARD(mul) FORWARD(neg) FORWARD(shl) FORWARD(lshr) FORWARD(ashr) FORWARD(funnel)
  FORWARD(bitAnd) FORWARD(bitOr) FORWARD(bitXor) FORWARD(bitNot) FORWARD(signFill) FORWARD(select)
  FORWARD(resize) FORWARD(extendInPlace) FORWARD(bitcast) FORWARD(isSignFillOf)
  // clang-format on
#undef FORWARD

                      Value result(Term term) {
    return term.value != ir::kNoValue ? term.value : f_.constant(type, term.number);
  }

  /// A constant of the result's type, read as unsigned.
  u64 bitsIn(u64 number) const { return number & lowMask(bits); }
  unsigned activeBits(Value value) const { return std::bit_width(f_.facts(value).maximum(bits)); }
  bool isMask(Value value) const { return f_.signBits(value) == f_.bitsOf(value); }
  bool isScalarInt() const { return type.isInt() && !type.isVector(); }
  bool isBoolean(Value value) const { return f_.bitsOf(value) == 1; }
  bool isNonZero(Value value) const { return f_.facts(value).ones != 0; }
  /// Lowered IR has no poison, and more operations.
  bool isLowered() const { return f_.hasTarget(); }
  bool keeps(Op op) const { return f_.legality().keeps(op, type); }
  bool keeps(Op op, Value operand) const { return f_.legality().keeps(op, f_.typeOf(operand)) || bits == 1; }

  Value displaced(Value address, i64 bytes) {
    Inst moved = f_.def(address);
    moved.setConstant(moved.constant() + bytes);
    return f_.keep(moved);
  }

  Value compare(Cond cond, Value left, Term right) {
    return f_.emit({.op = Op::ICmp,
                    .aux = static_cast<u8>(cond),
                    .type = type,
                    .args = {left, f_.valueOf(right, left)}});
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

  Folder& f_;
  const Inst& inst;
  const Type type;
  const unsigned bits;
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
