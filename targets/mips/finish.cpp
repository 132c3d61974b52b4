// The frame, from the stack pointer upwards: outgoing arguments, slots, saved registers. A large frame is
// made in two steps, so that the saved registers are always near. Where the stack grows, $fp keeps the
// pointer that the prologue left.
#include <algorithm>

#include "jit/library/library.h"
#include "targets/mips/instructions.h"
#include "targets/mips/mips.h"

namespace lockstep::targets::mips {
namespace {

using namespace isel;
using Kind = Operand::Kind;

constexpr u64 kStackAlignment = 8;

/// What `lui` must load for a signed 16-bit offset to complete `number`.
i64 highHalf(i64 number) { return (number + 0x8000) >> 16 & 0xffff; }

class MipsFinisher : public risc::Finisher {
 public:
  explicit MipsFinisher(const Target& target)
      : Finisher(target, instructions()), isBigEndian_(target.legality.layout.bigEndian()) {}

 private:
  void layOutFrame(MachineFunction& machine) override {
    base_ = machine.framePointer != kNoReg ? kFp : kSp;
    firstSlot_ = alignUp(machine.outgoingBytes, base_ == kFp ? kStackAlignment : 1);
    FrameLayout layout(machine, firstSlot_);
    offsets_ = std::move(layout.offsets);
    saved_.clear();
    (machine.usedRegisters & kCalleeSaved).forEach([&](PhysReg reg) { saved_.push_back(reg); });
    if (base_ == kFp) saved_.push_back(kFp);
    if (machine.hasCalls) saved_.push_back(kRa);
    // The doubles go to the top, where they are aligned.
    std::ranges::sort(saved_);
    savedBytes_ = 0;
    for (const PhysReg reg : saved_) savedBytes_ += reg >= kF0 ? 8 : 4;
    const i64 total = alignUp(layout.end + savedBytes_, kStackAlignment);
    firstStep_ = fitsSigned(total, 16) ? total : alignUp(savedBytes_, kStackAlignment);
    secondStep_ = firstStep_ == total ? 0 : alignUp(layout.end, kStackAlignment);
  }

  void transferSaved(Opcode general, Opcode floating) {
    i64 offset = firstStep_ - savedBytes_;
    for (const PhysReg reg : saved_) {
      add(reg >= kF0 ? floating : general, {phys(reg), phys(kSp), imm(offset)});
      offset += reg >= kF0 ? 8 : 4;
    }
  }

  void prologue() override {
    addOffset(kSp, kSp, -firstStep_);
    transferSaved(Sw, Sdc1);
    addOffset(kSp, kSp, -secondStep_);
    addOffset(base_, kSp, 0);
  }

  void epilogue(const Operand& next) {
    addOffset(kSp, base_, secondStep_);
    transferSaved(Lw, Ldc1);
    addOffset(kSp, kSp, firstStep_);
    add(next.is(Kind::Global) ? J : Jr, {next});
  }

  void loadNumber(PhysReg reg, i64 number) {
    if (fitsSigned(number, 16)) return add(Addiu, {phys(reg), phys(risc::kZero), imm(number)});
    const i64 high = number >> 16 & 0xffff;
    if (high != 0) add(Lui, {phys(reg), imm(high)});
    if ((number & 0xffff) != 0)
      add(Ori, {phys(reg), phys(high != 0 ? reg : risc::kZero), imm(number & 0xffff)});
  }

  void addOffset(PhysReg to, PhysReg from, i64 offset) {
    if (offset == 0 && to == from) return;
    if (fitsSigned(offset, 16)) return add(Addiu, {phys(to), phys(from), imm(offset)});
    loadNumber(kAt, offset);
    add(Addu, {phys(to), phys(from), phys(kAt)});
  }

  void loadConstant(const Operand& result, const Operand& constant) {
    if (constant.is(Kind::Imm)) return loadNumber(result.reg, constant.value);
    if (!constant.is(Kind::Global)) return addOffset(result.reg, base_, locate(constant).offset.value);
    add(Lui, {result, constant});
    add(Addiu, {result, result, constant});
  }

  void findThreadLocal(const Operand& result, const Operand& variable, ir::TlsModel model) {
    const Operand offset = phys(kAt);
    if (model == ir::TlsModel::LocalExec) {
      add(LuiLocalExec, {offset, variable});
      add(AddLocalExec, {offset, offset, variable});
    } else {
      loadConstant(offset, {.kind = Kind::Global, .id = library::support("__gnu_local_gp")});
      add(LwInitialExec, {offset, offset, variable});
    }
    add(ReadThread, {result});
    add(Addu, {result, result, offset});
  }

  /// A move, spill or reload. Each half passes through $24.
  void transferAccumulator(const Operand& to, const Operand& from) {
    for (const bool isHigh : {false, true}) {
      const Operand offset = imm(isHigh ? 4 : 0);
      if (from.is(Kind::Slot)) {
        access(Lw, phys(kT8), {from, offset});
      } else {
        add(isHigh ? Mfhi : Mflo, {phys(kT8), from});
      }
      if (to.is(Kind::Slot)) {
        access(Sw, phys(kT8), {to, offset});
      } else {
        add(isHigh ? Mthi : Mtlo, {to, phys(kT8)});
      }
    }
  }

  /// The upper half passes through $24.
  void accessHalves(bool loads, const Operand& value, const Operand& base, i64 offset) {
    access(loads ? Lwc1 : Swc1, value, {base, imm(offset + (isBigEndian_ ? 4 : 0))});
    if (!loads) add(Mfhc1, {phys(kT8), value});
    access(loads ? Lw : Sw, phys(kT8), {base, imm(offset + (isBigEndian_ ? 0 : 4))});
    if (loads) add(Mthc1, {value, phys(kT8)});
  }

  /// $1 holds the end of the source.
  void copyWords(std::span<const Operand> operands) {
    const Operand from = operands[0];
    const Operand to = operands[1];
    const risc::Address area =
        operands[4].is(Kind::Incoming) ? locate(operands[4]) : risc::Address{operands[4], imm(0)};
    addOffset(from.reg, operands[2].reg, operands[3].value);
    addOffset(to.reg, area.base.reg, area.offset.value + operands[5].value);
    addOffset(kAt, from.reg, operands[6].value);
    const Operand again = newLabel();
    code_.label(again.id);
    add(Lw, {phys(kT8), from, imm(0)});
    add(Addiu, {from, from, imm(4)});
    add(Sw, {phys(kT8), to, imm(0)});
    code_.add(code_.make(Bne, {from, phys(kAt), again}), code_.make(Addiu, {to, to, imm(4)}));
  }

  void compareAndSwap(std::span<const Operand> operands) {
    const Operand again = newLabel();
    const Operand end = newLabel();
    code_.label(again.id);
    add(Ll, {operands[0], operands[1], imm(0)});
    code_.add(code_.make(Bne, {operands[0], operands[2], end}), code_.make(Move, {phys(kAt), operands[3]}));
    add(Sc, {phys(kAt), operands[1], imm(0)});
    add(Beq, {phys(kAt), phys(risc::kZero), again});
    code_.label(end.id);
  }

  void testPosition(const Operand& result) {
    const Operand end = newLabel();
    code_.add(code_.make(Bposge32, {end}), code_.make(Addiu, {result, phys(risc::kZero), imm(1)}));
    loadNumber(result.reg, 0);
    code_.label(end.id);
  }

  void lower(const MachineInst& inst, std::span<const Operand> operands) override {
    switch (inst.opcode) {
      case risc::kConstant: return loadConstant(operands[0], operands[1]);
      case risc::kCall: return add(operands[0].is(Kind::Global) ? Jal : Jalr, {operands[0]});
      case risc::kReturn: return epilogue(phys(kRa));
      case risc::kTailJump: return epilogue(operands[0]);
      case risc::kThreadLocal:
        return findThreadLocal(operands[0], operands[1], static_cast<ir::TlsModel>(inst.aux));
      case risc::kCopyWords: return copyWords(operands);
      case risc::kCompareAndSwap: return compareAndSwap(operands);
      case risc::kGrowStack:
        add(Subu, {phys(kSp), phys(kSp), operands[1]});
        return addOffset(operands[0].reg, kSp, firstSlot_);
      case Ldc1:
      case Sdc1:
        if (inst.aux != risc::kInHalves) return Finisher::lower(inst, operands);
        return accessHalves(inst.opcode == Ldc1, operands[0], operands[1], operands[2].value);
      case Bposge32: return testPosition(operands[0]);
      case kMove:
      case kSpill:
      case kReload:
        if (inst.aux == kAccumulator) return transferAccumulator(operands[0], operands[1]);
        [[fallthrough]];
      default: return Finisher::lower(inst, operands);
    }
  }

  risc::Address locate(const Operand& place) const override {
    if (place.is(Kind::Slot)) return {phys(base_), imm(offsets_[place.id] + place.value)};
    return {phys(base_), imm(firstStep_ + secondStep_ + place.value)};
  }

  risc::Address bringInReach(PhysReg base, i64 offset) override {
    add(Lui, {phys(kAt), imm(highHalf(offset))});
    add(Addu, {phys(kAt), phys(kAt), phys(base)});
    return {phys(kAt), imm(signExtend(offset, 16))};
  }

  risc::Word inverse(risc::Word branch) const override {
    branch.opcode = Beq + ((branch.opcode - Beq) ^ 1);
    return branch;
  }

  void jumpFar(const Operand& label) override { add(J, {label}); }

  void jumpThrough(const Operand& table, const Operand& offset) override {
    add(Lui, {phys(kAt), table});
    add(Addu, {phys(kAt), phys(kAt), offset});
    add(Lw, {phys(kAt), phys(kAt), table});
    add(Jr, {phys(kAt)});
  }

  bool isBigEndian_;
  PhysReg base_ = kSp;
  i64 firstSlot_ = 0;
  i64 savedBytes_ = 0;
  std::vector<u64> offsets_;
  std::vector<PhysReg> saved_;
  i64 firstStep_ = 0;
  i64 secondStep_ = 0;
};

}  // namespace

std::unique_ptr<risc::Finisher> createFinisher(const Target& target) {
  return std::make_unique<MipsFinisher>(target);
}

}  // namespace lockstep::targets::mips
