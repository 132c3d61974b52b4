#include <algorithm>
#include <utility>

#include "isel/allocate/allocator.h"

namespace lockstep::isel {
namespace {

Operand slotOperand(u32 slot) { return {.kind = Operand::Kind::Slot, .id = slot}; }

}  // namespace

u32 Allocator::newSlot(u8 regClass) {
  const u8 bytes = registers_.classes[regClass].spillBytes;
  function_->slots.push_back(
      {bytes, static_cast<u8>(std::min(floorLog2(bytes), 4U)), static_cast<u8>(kSpillSpace + regClass)});
  return function_->slots.size() - 1;
}

u32 Allocator::slotOf(VReg value) {
  if (state(value).slot == kNone) {
    state(value).slot = newSlot(state(value).regClass);
    if (live_.lives[index(value)].staysInSlot) live_.residents.emplace_back(state(value).slot, value);
  }
  return state(value).slot;
}

Allocator::Place Allocator::placeOf(VReg value) {
  if (state(value).reg != kNoReg || isConstant(value)) return {state(value).reg};
  return {.slot = slotOf(value)};
}

/// A store that `assemble` may trade for one after the definition.
void Allocator::emitStore(VReg value, PhysReg reg, float frequency) {
  if (isConstant(value)) return;
  state(value).storeCost += frequency;
  stores_.emplace_back(code_.size(), value);
  emitTransfer({.slot = slotOf(value)}, {reg}, value);
}

/// At least one side is a register.
void Allocator::emitTransfer(Place to, Place from, VReg value) {
  MachineFunction& function = *function_;
  const u8 regClass = state(value).regClass;
  if (to.reg == kNoReg)
    return code_.push_back(
        function.makeInst(kSpill, std::array{slotOperand(to.slot), phys(from.reg)}, regClass));
  function.usedRegisters.add(to.reg, classOf(value).width);
  if (from.reg != kNoReg)
    return code_.push_back(function.makeInst(kMove, std::array{phys(to.reg), phys(from.reg)}, regClass));
  if (from.slot != kNone)
    return code_.push_back(
        function.makeInst(kReload, std::array{phys(to.reg), slotOperand(from.slot)}, regClass));

  MachineInst copy = function.constants[function.vregs[index(value)].constant];
  const u32 original = std::exchange(copy.firstOperand, function.operands.size());
  for (u32 i = 0; i < copy.operandCount; ++i)
    function.operands.push_back(Operand(function.operands[original + i]));
  function.operands[copy.firstOperand].reg = to.reg;
  code_.push_back(copy);
}

/// Emits `moves_` as if they all happened at once. Registers outside `busy` may serve as temporaries.
void Allocator::emitParallelMoves(const RegSet& busy) {
  std::erase_if(moves_, [](const Move& move) { return move.to == move.from; });
  if (moves_.empty()) return;
  const auto forEachCell = [&](Place place, VReg value, auto visit) {
    if (readers_.size() < kMaxUnits + function_->slots.size())
      readers_.resize(kMaxUnits + 2 * function_->slots.size());
    if (place.slot != kNone) visit(readers_[kMaxUnits + place.slot]);
    for (unsigned i = 0; place.reg != kNoReg && i < classOf(value).width; ++i) visit(readers_[place.reg + i]);
  };
  const auto countReads = [&](const Move& move, int change) {
    forEachCell(move.from, move.value, [&](u32& count) { count += change; });
  };
  for (const Move& move : moves_) countReads(move, 1);

  // Only registers that cost nothing to use: a function saves those that calls keep.
  blocked_ = busy | (keptByCalls_ - function_->usedRegisters);
  const auto perform = [&](Place to, Place from, VReg value) {
    if (to.reg != kNoReg || from.reg != kNoReg) return emitTransfer(to, from, value);
    Place scratch{findFree(state(value).regClass, false)};
    Place saved;
    // With no register free, one is borrowed. It is saved in the bank's widest class.
    const u8 ownClass = state(value).regClass;
    const u8 widest = widestClassLike(ownClass);
    const auto asWidest = [&](Place a, Place b) {
      state(value).regClass = widest;
      emitTransfer(a, b, value);
      state(value).regClass = ownClass;
    };
    if (scratch.reg == kNoReg) {
      registers_.classes[widest].units.forEach([&](PhysReg unit) {
        if (scratch.reg == kNoReg && unit % registers_.classes[widest].width == 0) scratch.reg = unit;
      });
      saved.slot = newSlot(widest);
      asWidest(saved, scratch);
    }
    emitTransfer(scratch, from, value);
    emitTransfer(to, scratch, value);
    if (saved.slot != kNone) asWidest(scratch, saved);
  };
  const auto performIfReady = [&](const Move& move) {
    bool isRead = false;
    forEachCell(move.to, move.value, [&](u32 count) { isRead = isRead || count != 0; });
    if (isRead) return false;
    perform(move.to, move.from, move.value);
    countReads(move, -1);
    return true;
  };

  while (!moves_.empty()) {
    if (std::erase_if(moves_, performIfReady) != 0) {
      std::ranges::reverse(moves_);
      continue;
    }
    // Every destination is still to be read, so set one of the sources aside.
    const auto stuck = std::ranges::find_if(moves_, [&](const Move& move) {
      return move.from != Place() && std::ranges::any_of(moves_, [&](const Move& other) {
               if (move.from.reg == kNoReg || other.to.reg == kNoReg) return other.to == move.from;
               return other.to.reg < move.from.reg + classOf(move.value).width &&
                      move.from.reg < other.to.reg + classOf(other.value).width;
             });
    });
    const Move chosen = *stuck;
    Place aside{findFree(state(chosen.value).regClass, false)};
    if (aside.reg == kNoReg) aside.slot = newSlot(state(chosen.value).regClass);
    perform(aside, chosen.from, chosen.value);
    if (aside.reg != kNoReg) blocked_.add(aside.reg, classOf(chosen.value).width);
    for (Move& move : moves_) {
      if (move.from != chosen.from) continue;
      countReads(move, -1);
      move.from = aside;
      countReads(move, 1);
    }
  }
  blocked_ = {};
}

u8 Allocator::widestClassLike(u8 regClass) const {
  const std::vector<RegClass>& classes = registers_.classes;
  for (std::size_t other = 0; other < classes.size(); ++other) {
    if (classes[other].bank == classes[regClass].bank &&
        classes[other].spillBytes > classes[regClass].spillBytes)
      regClass = other;
  }
  return regClass;
}

}  // namespace lockstep::isel
