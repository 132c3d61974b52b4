// The condition codes are not allocated. They are set and used within one rule, or by neighbours, and nothing
// that the allocator or the finisher puts in between changes them.
#include "isel/risc/row_selector.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/sparc.h"

namespace lockstep::targets::sparc {
namespace {

using namespace isel;

// A leaf is selected as if it had no window of its own. The finisher gives it one if it turns out to need it.
constexpr risc::Convention kV8{.wordBytes = 4,
                               .argumentRegisters = kArgumentRegisters,
                               .alignsPairs = false,
                               .stackPointer = kSp,
                               .firstWord = 68,
                               .asCaller = {kO0, kO0},
                               .asCallee = {kI0, kI0},
                               .asLeaf = {kO0, kO0},
                               .returnsStructAddress = true,
                               .structAddressWord = 64};
constexpr risc::Convention kV9{.wordBytes = 8,
                               .argumentRegisters = kArgumentRegisters,
                               .alignsPairs = false,
                               .stackPointer = kSp,
                               .firstWord = kStackBias + 128,
                               .asCaller = {kO0, kO0},
                               .asCallee = {kI0, kI0},
                               .asLeaf = {kO0, kO0}};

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

class SparcSelector : public risc::RowSelector {
 public:
  explicit SparcSelector(bool is64Bit)
      : RowSelector(instructions(is64Bit), is64Bit ? kV9 : kV8), is64Bit_(is64Bit) {}

 private:
  /// A condition on the codes that were just set, or on all 64 bits of `subject` if there is one.
  struct Test {
    Test negated() const {
      return {static_cast<u8>(condition ^ (subject != ir::kNoValue ? kNotRegisterCondition : kNotCondition)),
              isWide, subject};
    }

    u8 condition;
    bool isWide = false;
    Value subject = ir::kNoValue;
  };

  u8 classOf(Value /*value*/) override { return 0; }
  Operand scaled(Value index) override { return make(is64Bit_ ? Sllx : Sll, index, 2); }

  void select(const Inst& inst) override {
    if (selectControl(inst)) return;
#include "targets/sparc/integer.rules.inc"
    noRule(inst);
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

  Test test(Value condition) {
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

  Operand moveIf(const Test& test, const Term& value, const Term& otherwise) {
    if (test.subject != ir::kNoValue) return make(Movr, otherwise, test.condition, test.subject, value);
    return make(Movcc, otherwise, test.condition, test.isWide, value);
  }

  Operand asBoolean(const Test& test) {
    if (!test.isWide && test.condition == kCarry) return make(Addx, 0, 0);
    if (!test.isWide && test.negated().condition == kCarry) return make(Subx, 0, -1);
    return moveIf(test, 1, 0);
  }

  Operand choose(const Test& test, Value x, Value y) {
    // The value that is overwritten had better be one that dies here, and the other may be an immediate.
    const bool overwritesX = !isConstant(x) && (isConstant(y) || (useCount(x) == 1 && useCount(y) > 1));
    return overwritesX ? moveIf(test.negated(), y, x) : moveIf(test, x, y);
  }

  Operand branch(const Test& test) {
    if (test.subject != ir::kNoValue) return branchOn(Br, test.condition, 0, test.subject);
    return branchOn(test.isWide ? Bxcc : Bicc, test.condition, 0);
  }

  bool is64Bit_;
};

}  // namespace

std::unique_ptr<Selector> createSelector(const TargetSpec& spec) {
  return std::make_unique<SparcSelector>(spec.has(kSparc64));
}

}  // namespace lockstep::targets::sparc
