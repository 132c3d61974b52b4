#include "sim/cpu/guest/long_jumps.h"

#include "sim/cpu/guest/stub.h"

namespace lockstep::sim::guest {
namespace {

using isel::imm;
using isel::phys;
using isel::PhysReg;

/// `longjmp` leaves one window after the other until it is in that of `setjmp`'s caller, so it needs no
/// kernel to flush them.
void writeForSparc(const GuestMachine& machine) {
  using namespace targets::sparc;
  const i64 word = machine.wordBytes();
  Stub set(machine, kSetJump);
  set.store(kFp, kO0, 0);
  set.store(kSp, kO0, word);
  set.store(kO7, kO0, 2 * word);
  set.add(Retl);
  set.add(Mov, {phys(kO0), imm(0)});

  constexpr PhysReg kBuffer = kG1;
  constexpr PhysReg kValue = kG2;
  constexpr PhysReg kFrame = kG2 + 1;
  Stub jump(machine, kLongJump);
  jump.add(Mov, {phys(kBuffer), phys(kO0)});
  jump.add(Cmp, {phys(kO0 + 1), imm(1)});
  jump.add(Addx, {phys(kValue), phys(kO0 + 1), imm(0)});
  jump.load(kFrame, kBuffer, 0);
  const u64 test = jump.here();
  jump.add(Cmp, {phys(kFp), phys(kFrame)});
  jump.add(Bicc, {imm(kEqual ^ kNotCondition), imm(1), jump.distanceTo(test)});
  jump.add(Restore, {phys(0), phys(0), phys(0)});
  jump.load(kSp, kBuffer, word);
  jump.load(kO7, kBuffer, 2 * word);
  jump.add(Retl);
  jump.add(Sra, {phys(kO0), phys(kValue), imm(0)});
}

void writeForMips(const GuestMachine& machine) {
  using namespace targets::mips;
  const auto transfer = [](Stub& stub, Opcode general, Opcode floating) {
    i64 offset = 0;
    (kCalleeSaved | isel::RegSet::of({kSp - 1, kSp, kRa})).forEach([&](PhysReg reg) {
      stub.add(reg >= kF0 ? floating : general, {phys(reg), phys(kA0), imm(offset)});
      offset += reg >= kF0 ? 8 : 4;
    });
  };
  Stub set(machine, kSetJump);
  transfer(set, Sw, Sdc1);
  set.add(Jr, {phys(kRa)});
  set.add(Move, {phys(kV0), phys(0)});

  Stub jump(machine, kLongJump);
  transfer(jump, Lw, Ldc1);
  jump.add(Sltiu, {phys(kV0), phys(kA0 + 1), imm(1)});
  jump.add(Jr, {phys(kRa)});
  jump.add(Addu, {phys(kV0), phys(kV0), phys(kA0 + 1)});
}

}  // namespace

void writeLongJumps(const GuestMachine& machine) {
  (guest::isSparc(machine.spec()) ? writeForSparc : writeForMips)(machine);
}

}  // namespace lockstep::sim::guest
