#include <algorithm>

#include "isel/risc/row_selector.h"
#include "jit/ir/intrinsics.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/mips/abi.h"
#include "targets/mips/instructions.h"
#include "targets/mips/mips.h"

namespace lockstep::targets::mips {
namespace {

using namespace isel;
using risc::kGeneral;

bool isShort(i64 number) { return fitsSigned(number, 16); }
bool isUnsignedShort(i64 number) { return fitsUnsigned(number, 16); }
bool isLowMask32(i64 number) { return number > 0 && isLowMask(number); }
unsigned onesIn(u64 number) { return std::popcount(number); }

class MipsSelector : public risc::RowSelector {
 public:
  MipsSelector(const TargetSpec& spec, ControlReads& reads)
      : RowSelector(instructions(), kO32, spec.isBigEndian()),
        reads_(reads),
        hasDsp_(spec.has(kDsp)),
        topByte_(spec.isBigEndian() ? 0 : 3) {}

 private:
  /// A condition as a register, or the float code, that is not zero, or else is zero, when it holds.
  struct Test {
    Term value;
    bool holdsIfZero;
    bool isFloat = false;
  };

  u8 classOf(Value value) override {
    return typeOf(value) == ir::kI64 ? kAccumulator : RowSelector::classOf(value);
  }
  Operand scaled(Value index) override { return make(Sll, index, 2); }

  void select(const Inst& inst) override {
    if (selectControl(inst)) return;
    if (inst.op == Op::Intrinsic) return selectDsp(inst);
#include "targets/mips/floats.rules.inc"
#include "targets/mips/integer.rules.inc"
    noRule(inst);
  }

  void selectDsp(const Inst& inst) {
#include "targets/mips/dsp.rules.inc"
    unsupported(
        cat("llvm.", info(intrinsicOf(inst)).spelling, " with an immediate operand that is not constant"));
  }

  void constrain(MachineInst& inst) override {
    const risc::Row& row = instructions()[inst.opcode];
    if ((row.effects.writes & risc::resource(kAc0)) != 0) inst.clobbers = kAc0Clobbers;
    // Which accumulator's flag is raised matters only to code that looks.
    if (hasDsp_ && (!needsAc0(row) || ((row.effects.writes & kControlResource) != 0 && !reads_.overflows())))
      return;
    for (Operand& operand : machine().operandsOf(inst)) {
      if (!operand.is(Operand::Kind::Reg) || Selector::classOf(operand.vreg()) != kAccumulator) continue;
      operand.flags &= ~kTied;
      operand = operand.fixedTo(kAc0);
    }
  }

  Operand wordOf(Value value, unsigned position) override {
    return make(typeOf(value) == ir::kF64 && (position == 0) == (topByte_ == 0) ? Mfhc1 : Mfc1, value);
  }
  Operand floatOf(Type type, const std::array<Term, 2>& words) override {
    if (type == ir::kF32) return make(Mtc1, words[0]);
    const unsigned high = topByte_ == 0 ? 0 : 1;
    return make(Mthc1, make(Mtc1Low, words[1 - high]), words[high]);
  }
  Operand toFloat(Value value) { return canReload(value) ? loadFloat(ir::kF32, value) : make(Mtc1, value); }

  /// Whether a load or store has its whole address in its operand, and is aligned.
  bool isIndexed(const Inst& access, unsigned bits) const {
    return access.offset() == 0 && accessBits(access) == bits && 8U << access.alignLog2 >= bits;
  }

  /// The compares cannot ask for `greater`, so a condition that allows it is the negation of one.
  Test testFloats(const Inst& fcmp) {
    const bool isNegated = (fcmp.aux & 2) != 0;
    const unsigned outcomes = isNegated ? ~fcmp.aux : fcmp.aux;
    make(typeOf(fcmp.args[0]) == ir::kF32 ? CompareS : CompareD,
         (outcomes & 4) | (outcomes & 1) << 1 | (outcomes >> 3 & 1), fcmp.args[0], fcmp.args[1]);
    return {0, isNegated, true};
  }

  Operand compareAndSwap(Value address, Value expected, Value replacement) {
    const VReg found = newReg(kGeneral);
    emit(risc::kCompareAndSwap,
         {defOf(found).with(kEarly), useOf(reg(address)), useOf(reg(expected)), useOf(reg(replacement))});
    return useOf(found);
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
    if (const Inst& inst = def(condition); inst.op == Op::FCmp && inst.block == def(root()).block)
      return testFloats(inst);
    const Inst* compare = compareBehind(condition);
    if (compare && isEquality(compare->cond()) && (isZero(compare->args[1]) || useCount(condition) == 1)) {
      return {difference(compare->args[0], compare->args[1]), compare->cond() == Cond::Eq};
    }
    return compare && useCount(condition) == 1 ? order(*compare) : Test{condition, false};
  }

  Term asBoolean(const Test& test) {
    if (test.isFloat) return moveIf(test, !test.holdsIfZero, 0, 1, kGeneral);
    return test.holdsIfZero ? make(Xori, test.value, 1) : test.value;
  }
  Operand branch(const Test& test) {
    if (test.isFloat) return branchOn(test.holdsIfZero ? Bc1f : Bc1t);
    return branchOn(test.holdsIfZero ? Beq : Bne, test.value, 0);
  }

  /// In the rows, a move if not zero follows the move if zero.
  Operand moveIf(const Test& test, bool ifZero, const Term& value, const Term& otherwise, u8 regClass) {
    const unsigned next = ifZero ? 0 : 1;
    if (test.isFloat) return make(std::array{Movf, MovfS, MovfD}[regClass] + next, otherwise, value);
    return make(std::array{Movz, MovzS, MovzD}[regClass] + next, otherwise, value, test.value);
  }

  Operand choose(const Test& test, Value x, Value y) {
    // The value that is overwritten had better be one that dies here.
    const bool overwritesX = isZero(y) || (!isZero(x) && useCount(x) == 1 && useCount(y) > 1);
    return overwritesX ? moveIf(test, !test.holdsIfZero, y, x, classOf(x))
                       : moveIf(test, test.holdsIfZero, x, y, classOf(x));
  }

  Operand isPositionAtLeast32() {
    const VReg answer = newReg(kGeneral);
    emit(Bposge32, {defOf(answer)});
    return useOf(answer);
  }

  ControlReads& reads_;
  bool hasDsp_;
  i64 topByte_;  // The offset of a word's most significant byte.
};

}  // namespace

std::unique_ptr<Selector> createSelector(const TargetSpec& spec, ControlReads& reads) {
  return std::make_unique<MipsSelector>(spec, reads);
}

}  // namespace lockstep::targets::mips
