#include <algorithm>

#include "isel/risc/row_selector.h"
#include "jit/ir/intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/mips/instructions.h"
#include "targets/mips/mips.h"

namespace lockstep::targets::mips {
namespace {

using namespace isel;

constexpr risc::Convention kO32{.wordBytes = 4,
                                .argumentRegisters = 4,
                                .alignsPairs = true,
                                .stackPointer = kSp,
                                .firstWord = 0,
                                .asCaller = {kA0, kV0},
                                .asCallee = {kA0, kV0},
                                .asLeaf = {kA0, kV0},
                                .calleeRegister = kT9,
                                .returnsStructAddress = true};

bool isShort(i64 number) { return fitsSigned(number, 16); }
bool isUnsignedShort(i64 number) { return fitsUnsigned(number, 16); }
bool isLowMask32(i64 number) { return number > 0 && isLowMask(number); }
unsigned onesIn(u64 number) { return std::popcount(number); }

class MipsSelector : public risc::RowSelector {
 public:
  explicit MipsSelector(const TargetSpec& spec)
      : RowSelector(instructions(), kO32),
        hasDsp_(spec.has(kDsp)),
        topByte_(spec.has(kBigEndianMips) ? 0 : 3) {}

 private:
  /// A condition as a register that is not zero, or else is zero, when it holds.
  struct Test {
    Term value;
    bool holdsIfZero;
  };

  u8 classOf(Value value) override { return typeOf(value).bits() == 64 ? kAccumulator : kGeneral; }
  Operand scaled(Value index) override { return make(Sll, index, 2); }

  void select(const Inst& inst) override {
    if (selectControl(inst)) return;
    if (inst.op == Op::Intrinsic) return selectDsp(inst);
#include "targets/mips/integer.rules.inc"
    noRule(inst);
  }

  void selectDsp(const Inst& inst) {
#include "targets/mips/dsp.rules.inc"
    unsupported(cat("llvm.", info(intrinsicOf(inst)).spelling, " with a mask that is not constant"));
  }

  void constrain(MachineInst& inst) override {
    const risc::Row& row = instructions()[inst.opcode];
    if ((row.effects.writes & risc::resource(kAc0)) != 0) inst.clobbers = kAc0Clobbers;
    if (hasDsp_ && !needsAc0(row)) return;
    for (Operand& operand : machine().operandsOf(inst)) {
      if (!operand.is(Operand::Kind::Reg) || Selector::classOf(operand.vreg()) != kAccumulator) continue;
      operand.flags &= ~kTied;
      operand = operand.fixedTo(kAc0);
    }
  }

  bool isMisaligned(Value access) const { return accessBits(def(access)) == 32 && def(access).alignLog2 < 2; }

  Operand loadMisaligned(const Inst& access) {
    const auto [base, offset] = addressOf(Lwl, access, topByte_);
    const auto [otherBase, otherOffset] = addressOf(Lwr, access, 3 - topByte_);
    return make(Lwr, make(Lwl, base, offset), otherBase, otherOffset);
  }

  Operand storeMisaligned(const Inst& access, Value value) {
    const auto [base, offset] = addressOf(Swl, access, topByte_);
    const auto [otherBase, otherOffset] = addressOf(Swr, access, 3 - topByte_);
    make(Swl, value, base, offset);
    return make(Swr, value, otherBase, otherOffset);
  }

  Operand divide(Opcode opcode, Value x, Value y) {
    if (!isConstant(y) || isZero(y)) make(TrapIfZero, y);
    return make(opcode, x, y);
  }

  /// Zero exactly if the two are equal.
  Term difference(Value x, Value y) {
    if (isZero(y)) return x;
    if (def(y).op == Op::Const && isShort(-def(y).constant())) return make(Addiu, x, -def(y).constant());
    if (def(y).op == Op::Const && isUnsignedShort(def(y).constant())) return make(Xori, x, def(y).constant());
    return make(Xor, x, y);
  }

  /// An ordering, by the one compare that there is. The register is 0 or 1.
  Test order(const Inst& compare) {
    const auto [x, y, unused] = compare.args;
    const bool bySign = isSigned(compare.cond());
    const bool isNegated = (static_cast<u8>(compare.cond()) & 1) != 0;
    const Cond strict = isNegated ? negated(compare.cond()) : compare.cond();
    const bool isGreater = strict == Cond::Sgt || strict == Cond::Ugt;
    if (def(y).op == Op::Const) {
      // x > c is the opposite of x < c + 1, unless that wraps.
      const i64 bound = def(y).constant() + (isGreater ? 1 : 0);
      const bool isPlain = !isGreater || (bound != 1 && (bySign || bound != 0));
      if (isPlain && isShort(bound)) return {make(bySign ? Slti : Sltiu, x, bound), isNegated != isGreater};
    }
    return {make(bySign ? Slt : Sltu, isGreater ? y : x, isGreater ? x : y), isNegated};
  }

  Test test(Value condition) {
    const Inst* compare = compareBehind(condition);
    if (compare && isEquality(compare->cond()) && (isZero(compare->args[1]) || useCount(condition) == 1)) {
      return {difference(compare->args[0], compare->args[1]), compare->cond() == Cond::Eq};
    }
    return compare && useCount(condition) == 1 ? order(*compare) : Test{condition, false};
  }

  Term asBoolean(const Test& test) { return test.holdsIfZero ? make(Xori, test.value, 1) : test.value; }
  Operand branch(const Test& test) { return branchOn(test.holdsIfZero ? Beq : Bne, test.value, 0); }

  Operand choose(const Test& test, Value x, Value y) {
    // The value that is overwritten had better be one that dies here.
    const bool overwritesX = isZero(y) || (!isZero(x) && useCount(x) == 1 && useCount(y) > 1);
    if (overwritesX) return make(test.holdsIfZero ? Movn : Movz, x, y, test.value);
    return make(test.holdsIfZero ? Movz : Movn, y, x, test.value);
  }

  Operand isPositionAtLeast32() {
    const VReg answer = newReg(kGeneral);
    emit(Bposge32, {defOf(answer)});
    return useOf(answer);
  }

  bool hasDsp_;
  i64 topByte_;  // The offset of a word's most significant byte.
};

}  // namespace

std::unique_ptr<Selector> createSelector(const TargetSpec& spec) {
  return std::make_unique<MipsSelector>(spec);
}

}  // namespace lockstep::targets::mips
