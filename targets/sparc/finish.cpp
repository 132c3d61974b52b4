// The frame, from the stack pointer upwards: room for the window's 16 registers, in the 32-bit ABI a word for
// a structure's address, the outgoing arguments, and the slots. %g1 is the finisher's own.
#include "jit/library/library.h"
#include "targets/sparc/instructions.h"
#include "targets/sparc/sparc.h"

namespace lockstep::targets::sparc {
namespace {

using namespace isel;
using Kind = Operand::Kind;

bool isImmediate(i64 number) { return fitsSigned(number, 13); }
bool isAmong(PhysReg reg, PhysReg first) { return reg >= first && reg < first + kArgumentRegisters; }

class SparcFinisher : public risc::Finisher {
 public:
  SparcFinisher(const Target& target, const TargetSpec& spec)
      : Finisher(target, instructions(spec.has(kSparc64))),
        is64Bit_(spec.has(kSparc64)),
        isVersion9_(isVersion9(spec)) {}

 private:
  i64 bias() const { return is64Bit_ ? kStackBias : 0; }
  u64 stackAlignment() const { return is64Bit_ ? 16 : 8; }

  void layOutFrame(MachineFunction& machine) override {
    growsStack_ = machine.framePointer != kNoReg;
    firstSlot_ = alignUp((is64Bit_ ? 128 : 68) + machine.outgoingBytes, growsStack_ ? stackAlignment() : 1);
    FrameLayout layout(machine, firstSlot_);
    offsets_ = std::move(layout.offsets);
    hasWindow_ = machine.hasCalls || growsStack_ || machine.usedRegisters.hasAny(kL0, 16);
    size_ = hasWindow_ || !machine.slots.empty() ? alignUp(layout.end, stackAlignment()) : 0;
    if (machine.hasCalls || !hasWindow_) return;
    // The leaf's arguments are now in the ins, and the outs are free.
    for (Operand& operand : machine.operands) {
      if (isAmong(operand.reg, kO0) || isAmong(operand.reg, kI0)) operand.reg ^= kO0 ^ kI0;
    }
  }

  /// An `add` or a `save`.
  void addOffset(Opcode opcode, PhysReg to, PhysReg from, i64 offset) {
    if (!isImmediate(offset)) loadNumber(kG1, offset, is64Bit_);
    add(opcode, {phys(to), phys(from), isImmediate(offset) ? imm(offset) : phys(kG1)});
  }

  void prologue() override {
    if (size_ != 0) addOffset(hasWindow_ ? Save : Add, kSp, kSp, -size_);
  }

  /// `restore` adds as it leaves the window, so it can do the work of a last move or addition.
  risc::Word takeRestore() {
    const risc::Word* last = code_.last();
    const Operand zero = phys(risc::kZero);
    if (!last || (last->opcode != Add && last->opcode != Mov) || !isAmong(last->operands[0].reg, kI0))
      return code_.make(Restore, {zero, zero, zero});
    const auto& operands = last->operands;
    const Operand result = phys(operands[0].reg - kI0 + kO0);
    const risc::Word restore = last->opcode == Add ? code_.make(Restore, {result, operands[1], operands[2]})
                                                   : code_.make(Restore, {result, zero, operands[1]});
    code_.removeLast();
    return restore;
  }

  /// A function that returns a structure skips the word that follows its call's delay slot.
  void epilogue(bool skipsWord) {
    const risc::Word jump = skipsWord ? code_.make(Jmp, {phys(hasWindow_ ? kI7 : kO7), imm(12)})
                                      : code_.make(hasWindow_ ? Ret : Retl);
    if (hasWindow_) return code_.add(jump, takeRestore());
    if (size_ != 0) addOffset(Add, kSp, kSp, size_);
    code_.add(jump);
  }

  void tailJump(const Operand& callee) {
    const Operand zero = phys(risc::kZero);
    const bool isDirect = callee.is(Kind::Global);
    if (hasWindow_ && isDirect) return code_.add(code_.make(Call, {callee}), takeRestore());
    if (hasWindow_)
      return code_.add(code_.make(Jmp, {callee, zero}), code_.make(Restore, {zero, zero, zero}));
    if (size_ != 0) addOffset(Add, kSp, kSp, size_);
    if (!isDirect) return add(Jmp, {callee, zero});
    jumpFar(callee);
  }

  /// Unless `isWide`, only the low half matters. A number beyond 33 bits needs %g1 too.
  void loadNumber(PhysReg reg, i64 number, bool isWide) {
    const Operand result = phys(reg);
    if (isImmediate(number)) return add(Mov, {result, imm(number)});
    if (!isWide || fitsUnsigned(number, 32)) {
      add(Sethi, {result, imm(number >> 10 & lowMask(22))});
      if ((number & 0x3ff) != 0) add(Or, {result, result, imm(number & 0x3ff)});
    } else if (fitsSigned(number, 33)) {
      add(Sethi, {result, imm(~number >> 10)});
      add(Xor, {result, result, imm(number | -0x400)});
    } else if (const unsigned zeros = std::countr_zero<u64>(number); fitsSigned(number >> zeros, 33)) {
      loadNumber(reg, number >> zeros, true);
      add(Sllx, {result, result, imm(zeros)});
    } else if (isLowMask(number)) {
      add(Mov, {result, imm(-1)});
      add(Srlx, {result, result, imm(std::countl_zero<u64>(number))});
    } else {
      const i64 low = number & lowMask(32);
      loadNumber(reg, number >> 32, false);
      add(Sllx, {result, result, imm(32)});
      if (!isImmediate(low)) loadNumber(kG1, low, true);
      add(Or, {result, result, isImmediate(low) ? imm(low) : phys(kG1)});
    }
  }

  void loadConstant(const Operand& result, const Operand& constant, bool isWide) {
    if (constant.is(Kind::Imm)) return loadNumber(result.reg, constant.value, isWide);
    if (constant.is(Kind::Slot) || constant.is(Kind::Incoming)) {
      const risc::Address address = locate(constant);
      return addOffset(Add, result.reg, address.base.reg, address.offset.value);
    }
    add(Sethi, {result, constant});
    add(Or, {result, result, constant});
  }

  void findThreadLocal(const Operand& result, const Operand& variable, ir::TlsModel model) {
    if (model == ir::TlsModel::LocalExec) {
      add(SethiLocal, {result, variable});
      add(XorLocal, {result, result, variable});
      return add(Add, {result, phys(kThreadPointer), result});
    }
    loadConstant(phys(kG1), {.kind = Kind::Global, .id = library::support("_GLOBAL_OFFSET_TABLE_")}, false);
    add(SethiInitial, {result, variable});
    add(AddInitial, {result, result, variable});
    add(is64Bit_ ? LdxInitial : LdInitial, {result, phys(kG1), result, variable});
    add(AddThread, {result, phys(kThreadPointer), result, variable});
  }

  static Operand lowHalf(const Operand& pair) { return phys(pair.reg + 1); }

  /// Version 8 has no conditional move, but an annulled delay slot runs only if its branch is taken.
  void moveByBranch(Opcode branch, Opcode move, const Operand& condition, const Operand& to,
                    const Operand& from) {
    if (move == Fmovd) moveByBranch(branch, Fmovs, condition, lowHalf(to), lowHalf(from));
    const Operand end = newLabel();
    code_.add(code_.make(branch, {condition, imm(1), end}),
              code_.make(move == Fmovd ? Fmovs : move, {to, from}));
    code_.label(end.id);
  }

  /// Applies `opcode` to the half of a double that has the sign.
  void byHalves(Opcode opcode, const Operand& to, const Operand& from) {
    add(opcode, {to, from});
    if (to.reg != from.reg) add(Fmovs, {lowHalf(to), lowHalf(from)});
  }

  /// Stands in for what only version 9 has. False for the rest.
  bool lowerForVersion8(const MachineInst& inst, std::span<const Operand> operands) {
    const auto moveIf = [&](Opcode branch, Opcode move) {
      moveByBranch(branch, move, operands[2], operands[0], operands.back());
    };
    switch (inst.opcode) {
      case Movcc: moveIf(Bicc, Mov); break;
      case Fmovscc: moveIf(Bicc, Fmovs); break;
      case Fmovdcc: moveIf(Bicc, Fmovd); break;
      case Movfcc: moveIf(Fbfcc, Mov); break;
      case Fmovsfcc: moveIf(Fbfcc, Fmovs); break;
      case Fmovdfcc: moveIf(Fbfcc, Fmovd); break;
      case Fnegd: byHalves(Fnegs, operands[0], operands[1]); break;
      case Fabsd: byHalves(Fabss, operands[0], operands[1]); break;
      case Membar:
        // Only an atomic instruction keeps a later load behind a store.
        add(Stbar);
        add(LdstubStack);
        break;
      case kMove:
        if (inst.aux != risc::kDouble) return false;
        byHalves(Fmovs, operands[0], operands[1]);
        break;
      default: return false;
    }
    return true;
  }

  void lower(const MachineInst& inst, std::span<const Operand> operands) override {
    switch (inst.opcode) {
      case risc::kConstant: return loadConstant(operands[0], operands[1], inst.aux == 64);
      case risc::kReturn: return epilogue(inst.aux != 0);
      case risc::kCall:
        add(operands[0].is(Kind::Global) ? Call : CallRegister, {operands[0]});
        if (inst.aux != 0) add(Unimp, {imm((inst.aux - 1) & 0xfff)});
        return;
      case risc::kTailJump: return tailJump(operands[0]);
      case risc::kThreadLocal:
        return findThreadLocal(operands[0], operands[1], static_cast<ir::TlsModel>(inst.aux));
      case risc::kGrowStack:
        add(Sub, {phys(kSp), phys(kSp), operands[1]});
        return addOffset(Add, operands[0].reg, kSp, bias() + firstSlot_);
      case Lddf:
      case Stdf:
        if (inst.aux != risc::kInHalves) break;
        for (const int half : {0, 1}) {
          access(inst.opcode == Lddf ? Ldf : Stf, phys(operands[0].reg + half),
                 {operands[1], imm(operands[2].value + 4 * half)});
        }
        return;
      default: break;
    }
    if (!isVersion9_ && lowerForVersion8(inst, operands)) return;
    Finisher::lower(inst, operands);
    // Version 8 may take three instructions to finish writing %y, and one to finish comparing floats.
    const int waits = inst.opcode == WriteY ? 3 : inst.opcode == Fcmps || inst.opcode == Fcmpd ? 1 : 0;
    for (int i = 0; i < waits && !isVersion9_; ++i) add(Nop);
  }

  risc::Address locate(const Operand& place) const override {
    if (place.is(Kind::Incoming))
      return {phys(hasWindow_ ? kFp : kSp), imm(place.value + (hasWindow_ ? 0 : size_))};
    const i64 offset = bias() + offsets_[place.id] + place.value;
    if (growsStack_ || (!isImmediate(offset) && hasWindow_)) return {phys(kFp), imm(offset - size_)};
    return {phys(kSp), imm(offset)};
  }

  risc::Address bringInReach(PhysReg base, i64 offset) override {
    loadNumber(kG1, offset, is64Bit_);
    return {phys(base), phys(kG1)};
  }

  risc::Word inverse(risc::Word branch) const override {
    branch.operands[0].value ^= branch.opcode == Br ? kNotRegisterCondition : kNotCondition;
    return branch;
  }

  void jumpFar(const Operand& label) override {
    add(Sethi, {phys(kG1), label});
    add(Jmp, {phys(kG1), label});
  }

  void jumpThrough(const Operand& table, const Operand& offset) override {
    loadConstant(phys(kG1), table, false);
    add(Ld, {phys(kG1), phys(kG1), offset});
    add(Jmp, {phys(kG1), phys(risc::kZero)});
  }

  bool is64Bit_;
  bool isVersion9_;
  std::vector<u64> offsets_;
  i64 size_ = 0;
  i64 firstSlot_ = 0;
  bool hasWindow_ = false;
  bool growsStack_ = false;
};

}  // namespace

std::unique_ptr<risc::Finisher> createFinisher(const Target& target, const TargetSpec& spec) {
  return std::make_unique<SparcFinisher>(target, spec);
}

}  // namespace lockstep::targets::sparc
