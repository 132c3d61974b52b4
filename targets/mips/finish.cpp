// The frame, from the stack pointer upwards: outgoing arguments, slots, saved registers. A large frame is
// made in two steps, so that the saved registers are always near.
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
  explicit MipsFinisher(const Target& target) : Finisher(target, instructions()) {}

 private:
  void layOutFrame(MachineFunction& machine) override {
    FrameLayout layout(machine, machine.outgoingBytes);
    offsets_ = std::move(layout.offsets);
    saved_.clear();
    (machine.usedRegisters & kCalleeSaved).forEach([&](PhysReg reg) { saved_.push_back(reg); });
    if (machine.hasCalls) saved_.push_back(kRa);
    const i64 total = alignUp(layout.end + 4 * saved_.size(), kStackAlignment);
    firstStep_ = fitsSigned(total, 16) ? total : alignUp(4 * saved_.size(), kStackAlignment);
    secondStep_ = firstStep_ == total ? 0 : alignUp(layout.end, kStackAlignment);
  }

  void transferSaved(Opcode opcode) {
    i64 offset = firstStep_ - 4 * std::ssize(saved_);
    for (const PhysReg reg : saved_) {
      add(opcode, {phys(reg), phys(kSp), imm(offset)});
      offset += 4;
    }
  }

  void prologue() override {
    addOffset(kSp, kSp, -firstStep_);
    transferSaved(Sw);
    addOffset(kSp, kSp, -secondStep_);
  }

  void epilogue() {
    addOffset(kSp, kSp, secondStep_);
    transferSaved(Lw);
    addOffset(kSp, kSp, firstStep_);
    add(Jr, {phys(kRa)});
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
    if (constant.is(Kind::Slot)) return addOffset(result.reg, kSp, locate(constant).offset.value);
    add(Lui, {result, constant});
    add(Addiu, {result, result, constant});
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
      case risc::kReturn: return epilogue();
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
    if (place.is(Kind::Slot)) return {phys(kSp), imm(offsets_[place.id] + place.value)};
    return {phys(kSp), imm(firstStep_ + secondStep_ + place.value)};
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
