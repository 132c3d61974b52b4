// The condition codes are not allocated. They are set and used within one rule, or by neighbours, and nothing
// that the allocator or the finisher puts in between changes them.
#include "isel/risc/row_selector.h"
#include "targets/sparc/abi.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/sparc.h"

namespace lockstep::targets::sparc {
namespace {

using namespace isel;

/// Each of these gives the encoding of a Cond, from those of the even ones.
u8 conditionOf(Cond cond) {
  constexpr u8 kEven[] = {kEqual, kCarry, kLessOrEqualUnsigned ^ kNotCondition, kLess,
                          kLessOrEqual ^ kNotCondition};
  return kEven[static_cast<u8>(cond) / 2] ^ (static_cast<u8>(cond) % 2 * kNotCondition);
}
u8 registerConditionOf(Cond cond) {
  constexpr u8 kEven[] = {kIsZero, 0, 0, kNegative, kNotPositive ^ kNotRegisterCondition};
  return kEven[static_cast<u8>(cond) / 2] ^ (static_cast<u8>(cond) % 2 * kNotRegisterCondition);
}

u8 floatConditionOf(u8 outcomes) {
  constexpr u8 kByOutcomes[] = {0, 9, 6, 11, 4, 13, 2, 15, 7, 10, 5, 12, 3, 14, 1, 8};
  return kByOutcomes[outcomes];
}

class SparcSelector : public risc::RowSelector {
 public:
  explicit SparcSelector(bool is64Bit)
      : RowSelector(instructions(is64Bit), is64Bit ? kV9 : kV8, true), is64Bit_(is64Bit) {}

 private:
  /// A condition on the codes that were just set, or on all 64 bits of `subject` if there is one.
  struct Test {
    Test negated() const {
      return {static_cast<u8>(condition ^ (subject != ir::kNoValue ? kNotRegisterCondition : kNotCondition)),
              isWide, subject, isFloat};
    }

    u8 condition;
    bool isWide = false;
    Value subject = ir::kNoValue;
    bool isFloat = false;
  };

  Operand scaled(Value index) override { return make(is64Bit_ ? Sllx : Sll, index, 2); }

  void select(const Inst& inst) override {
    if (selectControl(inst)) return;
#include "targets/sparc/floats.rules.inc"
#include "targets/sparc/integer.rules.inc"
    noRule(inst);
  }

  // Nothing but memory joins the two kinds of register.
  Operand toGeneral(const Term& value, unsigned bits) {
    make(bits == 64 ? Stdf : Stf, value, scratch(), 0);
    return make(bits == 64 ? Ldx : Ld, scratch(), 0);
  }
  Operand toFloat(const Term& value, unsigned bits) {
    if (value.value != ir::kNoValue && canReload(value.value))
      return loadFloat(Type::floating(bits), value.value);
    make(bits == 64 ? Stx : St, value, scratch(), 0);
    return make(bits == 64 ? Lddf : Ldf, scratch(), 0);
  }

  Operand wordOf(Value value, unsigned position) override {
    if (is64Bit_ || typeOf(value) == ir::kF32) return toGeneral(value, typeOf(value).bits());
    // A call takes one half straight after the other.
    if (position == 0 || def(root()).op == Op::Low || def(root()).op == Op::High)
      make(Stdf, value, scratch(), 0);
    return make(Ld, scratch(), 4 * position);
  }
  Operand floatOf(Type type, const std::array<Term, 2>& words) override {
    if (is64Bit_ || type == ir::kF32) return toFloat(words[0], type.bits());
    make(St, words[0], scratch(), 0);
    make(St, words[1], scratch(), 4);
    return make(Lddf, scratch(), 0);
  }

  Operand shiftByHalf(const Operand& word, bool upwards) override {
    return make(upwards ? Sllx : Srlx, word, 32);
  }
  Operand joinHalves(const Operand& upper, const Operand& lower) override {
    return make(Or, upper, make(Srl, lower, 0));
  }

  // These two know what the rules leave in the upper half of an i32's register.
  bool isZeroExtended(Value value) const {
    const Inst& inst = def(value);
    if (inst.op == Op::And) return def(inst.args[1]).op == Op::Const && def(inst.args[1]).constant() >= 0;
    return inst.op == Op::LShr || inst.op == Op::ZExt ||
           (inst.op == Op::Load && !inst.has(ir::kSignExtended));
  }
  bool isSignExtended(Value value) const {
    const Inst& inst = def(value);
    return inst.op == Op::AShr || (inst.op == Op::Load && inst.memoryBits != 0);
  }

  /// A shift reads only the low bits of its count.
  Value count(Value value) const {
    const Inst& inst = def(value);
    return inst.op == Op::And && opt::equalsConstant(def(inst.args[1]), inst.type.bits() - 1) ? inst.args[0]
                                                                                              : value;
  }

  Operand highProduct(Opcode opcode, Value x, Value y) {
    make(opcode, x, y);
    return make(ReadY);
  }

  Operand divide(Opcode opcode, const Term& high, Value low, Value divisor) {
    make(WriteY, high);
    return make(opcode, low, divisor);
  }

  Test compare(Cond cond, const Term& x, const Term& y, bool isWide) {
    make(Cmp, x, y);
    return {conditionOf(cond), isWide};
  }

  Test test(const Inst& icmp) {
    const auto [x, y, unused] = icmp.args;
    const bool isWide = typeOf(x).bits() == 64;
    const Cond cond = icmp.cond();
    if (isZero(y) && isWide && (isEquality(cond) || isSigned(cond)))
      return {registerConditionOf(cond), true, x};
    if (const Inst& inner = def(x);
        isZero(y) && isEquality(cond) && (inner.op == Op::And || inner.op == Op::Or) && canAbsorb(x)) {
      make(inner.op == Op::And ? TestAnd : TestOr, inner.args[0], inner.args[1]);
      return {conditionOf(cond), isWide};
    }
    return compare(cond, x, y, isWide);
  }

  static Test flagOf(const Inst& inst) {
    return {inst.op == Op::AddCarry || inst.op == Op::SubBorrow ? kCarry : kOverflow, inst.type.bits() == 64};
  }

  /// The instruction whose flag `value` is, if the codes still hold it.
  const Inst* freshFlag(Value value) {
    if (def(value).op != Op::Flag || !directlyPrecedes(def(value).args[0])) return nullptr;
    reg(def(value).args[0]);
    return &def(def(value).args[0]);
  }

  Test testFloats(const Inst& fcmp) {
    make(typeOf(fcmp.args[0]) == ir::kF32 ? Fcmps : Fcmpd, fcmp.args[0], fcmp.args[1]);
    return {.condition = floatConditionOf(fcmp.aux), .isFloat = true};
  }

  Test test(Value condition) {
    if (const Inst& inst = def(condition); inst.op == Op::FCmp && inst.block == def(root()).block)
      return testFloats(inst);
    if (const Inst* icmp = compareBehind(condition)) return test(*icmp);
    if (const Inst* source = freshFlag(condition)) return flagOf(*source);
    return is64Bit_ ? Test{kIsZero ^ kNotRegisterCondition, true, condition}
                    : compare(Cond::Ne, condition, 0, false);
  }

  Operand carrying(Value carry, Opcode opcode, Value x, Value y) {
    const Inst* source = freshFlag(carry);
    if (!source || flagOf(*source).condition != kCarry) make(Cmp, 0, carry);
    return make(opcode, x, y);
  }

  Operand withFlag(const Operand& value) {
    if (const VReg flag = wantedPart(root(), 0); flag != kNoVReg) {
      asBoolean(flagOf(def(root())));
      machine().operandsOf(machine().insts.back())[0].id = index(flag);
    }
    return value;
  }

  Operand moveIf(const Test& test, const Term& value, const Term& otherwise, u8 regClass = risc::kGeneral) {
    if (test.subject != ir::kNoValue)
      return make(std::array{Movr, Fmovrs, Fmovrd}[regClass], otherwise, test.condition, test.subject, value);
    if (test.isFloat)
      return make(std::array{Movfcc, Fmovsfcc, Fmovdfcc}[regClass], otherwise, test.condition, value);
    return make(std::array{Movcc, Fmovscc, Fmovdcc}[regClass], otherwise, test.condition, test.isWide, value);
  }

  Operand asBoolean(const Test& test) {
    if (test.isFloat) return moveIf(test, 1, 0);
    if (!test.isWide && test.condition == kCarry) return make(Addx, 0, 0);
    if (!test.isWide && test.negated().condition == kCarry) return make(Subx, 0, -1);
    return moveIf(test, 1, 0);
  }

  Operand choose(const Test& test, Value x, Value y) {
    // The value that is overwritten had better be one that dies here, and the other may be an immediate.
    const bool overwritesX = !isConstant(x) && (isConstant(y) || (useCount(x) == 1 && useCount(y) > 1));
    return overwritesX ? moveIf(test.negated(), y, x, classOf(x)) : moveIf(test, x, y, classOf(x));
  }

  Operand branch(const Test& test) {
    if (test.subject != ir::kNoValue) return branchOn(Br, test.condition, 0, test.subject);
    return branchOn(test.isFloat ? Fbfcc : test.isWide ? Bxcc : Bicc, test.condition, 0);
  }

  bool is64Bit_;
};

}  // namespace

std::unique_ptr<Selector> createSelector(const TargetSpec& spec) {
  return std::make_unique<SparcSelector>(spec.has(kSparc64));
}

}  // namespace lockstep::targets::sparc
