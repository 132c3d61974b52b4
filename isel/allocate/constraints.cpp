#include <algorithm>
#include <tuple>
#include <utility>

#include "isel/allocate/allocator.h"
#include "jit/support/failure.h"

namespace lockstep::isel {
namespace {

// An instruction stamps the values that it reads: with `stamp_` plus one of these.
constexpr u32 kDiesInPlace = 0;  // Every use has its register chosen, and it is not needed afterwards.
constexpr u32 kDiesAnywhere = 1;
constexpr u32 kStampCount = 2;

}  // namespace

/// Chooses the run of units that needs the fewest moves.
void Allocator::placeGroup(std::span<Operand> group, const RegSet& forbidden) {
  const RegClass& regClass = classOf(group[0].vreg());
  const unsigned alignment = std::min<unsigned>(std::bit_ceil(group.size()), regClass.groupAlign);
  const RegSet allowed = regClass.units - forbidden;
  const auto costOf = [&](const Operand& member, unsigned unit) {
    if (!allowed.has(unit)) return 1000;
    if (member.isUse() && state(member.vreg()).reg == unit) return 0;
    const bool isFree = !occupied_.has(unit) ||
                        (member.isDef() && !member.has(kEarly) && state(occupant_[unit]).stamp >= stamp_);
    const Liveness::Life& life = live_.lives[member.id];
    const bool isWished =
        member.isDef() && (life.hint == unit || live_.lives[index(life.partner)].hint == unit);
    return (isFree ? 2 : 5) - (isWished ? 2 : 0) + (isFree && !isWished && promised_.has(unit) ? 1 : 0);
  };
  PhysReg best = kNoReg;
  int bestCost = 1000;
  const auto [firstWord, endWord] = classWords_[state(group[0].vreg()).regClass];
  for (unsigned base = 64 * firstWord; base + group.size() <= 64 * endWord && bestCost != 0;
       base += alignment) {
    int cost = 0;
    for (std::size_t i = 0; i < group.size() && cost < bestCost; ++i) cost += costOf(group[i], base + i);
    if (cost < bestCost) std::tie(best, bestCost) = std::pair(base, cost);
  }
  if (best == kNoReg) internalError("no room for a group of registers");
  for (Operand& member : group) member.reg = best++;
}

/// Chooses the registers of fixed and grouped operands, and clears the way with one parallel move: the uses
/// go to their places, and values that would be overwritten go to safe registers or to memory.
void Allocator::satisfyConstraints(const MachineInst& inst) {
  const std::span<Operand> operands = function_->operandsOf(inst);
  stamp_ += kStampCount;
  for (const Operand& use : operands) {
    if (use.isUse() && use.has(kLast)) state(use.vreg()).stamp = stamp_ + kDiesInPlace;
  }

  RegSet taken;  // Written before the instruction has read its uses.
  RegSet written = registers_.clobbers[inst.clobbers];
  const auto note = [&](const Operand& operand) {
    const unsigned width = classOf(operand.vreg()).width;
    if (operand.isDef()) written.add(operand.reg, width);
    if (operand.isUse() || operand.has(kEarly)) taken.add(operand.reg, width);
  };
  for (Operand& operand : operands) {
    if (!operand.has(kFixed)) continue;
    operand.reg = operand.value;
    note(operand);
  }
  for (const bool definitions : {false, true}) {
    for (std::size_t first = 0, count = 1; first < operands.size(); first += std::exchange(count, 1)) {
      while (first + count < operands.size() && operands[first + count].has(kNext)) ++count;
      if (count == 1 || operands[first].isDef() != definitions) continue;
      const std::span<Operand> group = operands.subspan(first, count);
      placeGroup(group, !definitions ? taken : group[0].has(kEarly) ? taken | written : written);
      std::ranges::for_each(group, note);
    }
  }

  moves_.clear();
  RegSet settled;  // Units that already hold the use that belongs there.
  for (const Operand& use : operands) {
    if (!use.isUse()) continue;
    if (use.reg == kNoReg) {
      if (use.has(kLast)) state(use.vreg()).stamp = stamp_ + kDiesAnywhere;
    } else if (state(use.vreg()).reg == use.reg) {
      settled.add(use.reg, classOf(use.vreg()).width);
    } else {
      moves_.push_back({{use.reg}, placeOf(use.vreg()), use.vreg()});
    }
  }

  const RegSet before = occupied_;
  const RegSet overwritten = taken - settled;
  candidates_.clear();
  (occupied_ & (overwritten | written)).forEach([&](PhysReg unit) {
    if (!occupied_.has(unit)) return;
    const VReg value = occupant_[unit];
    const State current = state(value);
    if (current.stamp >= stamp_ && !overwritten.has(unit)) return;
    if (current.stamp != stamp_ + kDiesInPlace)
      candidates_.push_back({value, current.reg, current.inSlot, distanceToNextUse(value)});
    release(value);
  });
  for (const Operand& use : operands) {
    if (use.isUse() && state(use.vreg()).stamp == stamp_ + kDiesInPlace) release(use.vreg());
  }
  // A value that lives on can stay in the copy made for this instruction.
  for (const Operand& use : operands) {
    if (!use.isUse() || use.reg == kNoReg || state(use.vreg()).reg != kNoReg) continue;
    const bool isUnplacedToo = state(use.vreg()).stamp == stamp_ + kDiesAnywhere;
    if (!isUnplacedToo && (use.has(kLast) || written.hasAny(use.reg, classOf(use.vreg()).width))) continue;
    if (!classOf(use.vreg()).units.has(use.reg)) continue;
    if (std::erase_if(candidates_, [&](const Candidate& c) { return c.value == use.vreg(); }) == 0)
      state(use.vreg()).inSlot = true;
    occupy(use.vreg(), use.reg);
  }

  std::ranges::sort(candidates_, {}, [](const Candidate& c) { return std::pair(c.weight, c.reg); });
  const float frequency = function_->blocks[block_].frequency;
  for (const Candidate& displaced : candidates_) {
    blocked_ = state(displaced.value).stamp >= stamp_ ? taken : taken | written;
    // A rare call is not worth saving another register for.
    if (frequency < 0.25F && inst.clobbers == kCallClobbers)
      blocked_ = blocked_ | (keptByCalls_ - function_->usedRegisters);
    const PhysReg refuge = isConstant(displaced.value)
                               ? kNoReg
                               : findFree(state(displaced.value).regClass, crossesCalls(displaced.value));
    if (refuge != kNoReg) {
      moves_.push_back({{refuge}, {displaced.reg}, displaced.value});
      occupy(displaced.value, refuge);
    } else if (!displaced.inSlot) {
      emitStore(displaced.value, displaced.reg, frequency);
    }
  }
  function_->usedRegisters = function_->usedRegisters | taken;
  emitParallelMoves(before | occupied_ | taken);
  blocked_ = taken;
  stamp_ += kStampCount;
}

}  // namespace lockstep::isel
