#include "targets/x86/select/flags.h"

#include <algorithm>

namespace lockstep::targets::x86 {
namespace {

bool has(const MachineInst& inst, unsigned property) {
  return inst.opcode >= isel::kFirstTargetOpcode && rowOf(inst.opcode).has(property);
}

const MachineInst* nextToTouchFlags(std::span<const MachineInst> rest) {
  const auto found = std::ranges::find_if(
      rest, [](const MachineInst& inst) { return has(inst, kReadsFlags | kWritesFlags); });
  return found != rest.end() ? &*found : nullptr;
}

/// Values are in SSA form, so the same name is the same value wherever it is held.
bool isSame(const Operand& a, const Operand& b) {
  return a.kind == b.kind &&
         (a.is(Operand::Kind::Reg) ? a.id == b.id : a.is(Operand::Kind::Imm) && a.value == b.value);
}

bool answers(const MachineFunction& function, const MachineInst& earlier, const MachineInst& compare,
             Condition wanted) {
  const std::span<const Operand> given = function.operandsOf(earlier);
  const std::span<const Operand> asked = function.operandsOf(compare);
  if (detailsOf(earlier).size != detailsOf(compare).size) return false;
  if (earlier.opcode == compare.opcode) return std::ranges::equal(given, asked, isSame);
  if (compare.opcode != Test || given.empty() || !isSame(asked[0], asked[1]) || !isSame(given[0], asked[0]))
    return false;
  if (earlier.opcode == And || earlier.opcode == Or || earlier.opcode == Xor) return true;
  const bool adds = earlier.opcode == Sub || (earlier.opcode == Sum && given[0].reg == given[1].reg);
  return adds && (wanted == Condition::E || wanted == Condition::Ne);
}

}  // namespace

bool readsFlags(std::span<const MachineInst> rest) {
  const MachineInst* next = nextToTouchFlags(rest);
  return next != nullptr && has(*next, kReadsFlags);
}

void dropRepeatedCompares(MachineFunction& function) {
  for (const isel::MachineBlock& block : function.blocks) {
    const std::span<MachineInst> insts = std::span(function.insts).subspan(block.firstInst, block.instCount);
    const MachineInst* writer = nullptr;
    for (std::size_t i = 0; i < insts.size(); ++i) {
      if (!has(insts[i], kWritesFlags)) continue;
      const bool compares = insts[i].opcode == Cmp || insts[i].opcode == Test;
      if (compares && writer &&
          answers(function, *writer, insts[i],
                  detailsOf(*nextToTouchFlags(insts.subspan(i + 1))).condition)) {
        insts[i].opcode = isel::kUndef;
      } else {
        writer = &insts[i];
      }
    }
  }
}

}  // namespace lockstep::targets::x86
