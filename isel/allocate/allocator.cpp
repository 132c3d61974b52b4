#include "isel/allocate/allocator.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "jit/support/failure.h"

namespace lockstep::isel {
namespace {

constexpr float kLoopExitDistance = 1e5F;
constexpr unsigned kPartnerSteps = 6;

bool isConstrained(const MachineInst& inst, std::span<const Operand> operands) {
  unsigned flags = 0;
  for (const Operand& operand : operands) flags |= operand.flags;
  return inst.clobbers != 0 || (flags & (kFixed | kNext)) != 0;
}

}  // namespace

Allocator::Allocator(const RegisterFile& registers) : allRegisters_(registers) { reserve({kNoReg, kNoReg}); }

void Allocator::reserve(std::array<PhysReg, 2> reserved) {
  reserved_ = reserved;
  registers_ = allRegisters_;
  classWords_.clear();
  RegSet allUnits;
  for (RegClass& regClass : registers_.classes) {
    for (const PhysReg reg : reserved) {
      if (reg != kNoReg) regClass.units.remove(reg);
    }
    allUnits = allUnits | regClass.units;
    std::pair<u8, u8> words{kMaxUnits / 64, 0};
    regClass.units.forEach(
        [&](PhysReg unit) { words = {std::min<u8>(words.first, unit / 64), unit / 64 + 1}; });
    classWords_.push_back(words);
  }
  keptByCalls_ = allUnits - registers_.clobbers[kCallClobbers];
}

void Allocator::run(MachineFunction& function) {
  function_ = &function;
  if (const std::array reserved{function.framePointer, function.basePointer}; reserved != reserved_)
    reserve(reserved);
  live_.compute(function, registers_);
  states_.resize(function.vregs.size());
  for (std::size_t i = 0; i < states_.size(); ++i) states_[i] = {.regClass = function.vregs[i].regClass};
  occupied_ = blocked_ = {};
  stamp_ = 0;
  code_.clear();
  code_.reserve(function.insts.size() + function.insts.size() / 2);
  stores_.clear();
  held_.clear();
  held_.reserve(32);
  candidates_.reserve(16);
  const u32 blockCount = function.blocks.size();
  blocks_.assign(blockCount, {});

  for (block_ = 0; block_ < blockCount; ++block_) {
    const MachineBlock& block = function.blocks[block_];
    position_ = block.firstInst;
    const u32 first = code_.size();
    enterBlock(block_);
    for (; position_ < block.firstInst + block.instCount; ++position_) allocate(function.insts[position_]);
    blocks_[block_].code = {first, static_cast<u32>(code_.size() - first)};
    blocks_[block_].exit = saveRegisters();
    clearRegisters();
  }
  for (u32 block = 0; block < blockCount; ++block) resolveEdges(block);
  assemble();
}

void Allocator::occupy(VReg value, PhysReg reg) {
  const unsigned width = classOf(value).width;
  state(value).reg = reg;
  occupied_.add(reg, width);
  function_->usedRegisters.add(reg, width);
  std::fill_n(&occupant_[reg], width, value);
}

void Allocator::release(VReg value) {
  State& current = state(value);
  if (current.reg != kNoReg) occupied_.remove(current.reg, classOf(value).width);
  current.reg = kNoReg;
}

void Allocator::evict(VReg value) {
  if (!state(value).inSlot) emitStore(value, state(value).reg, function_->blocks[block_].frequency);
  // Coming back to the same register tends to spare a move on the next edge.
  live_.lives[index(value)].hint = state(value).reg;
  release(value);
}

void Allocator::noteDefinition(VReg value, PhysReg reg) {
  State& current = state(value);
  current.inSlot = false;
  current.definedIn = reg;
  current.afterDefinition = code_.size();
  Liveness::Life& life = live_.lives[index(value)];
  life.hint = reg;
  if (PhysReg& wish = live_.lives[index(life.partner)].hint; life.partner != kNoVReg && wish == kNoReg)
    wish = reg;
}

float Allocator::distanceToNextUse(VReg value) {
  const std::span<const u32> uses = live_.uses[index(value)];
  u32& next = state(value).nextUse;
  while (next < uses.size() && uses[next] < position_) ++next;

  float distance = 1;
  u32 use = next < uses.size() ? uses[next] : kNone;
  u32 from = position_;
  for (u32 number = function_->blocks[block_].loop; number != kNone;
       number = function_->loops[number].parent) {
    const Loop& loop = function_->loops[number];
    const u32 start = function_->blocks[loop.header].firstInst;
    const u32 end = function_->blocks[loop.end - 1].firstInst + function_->blocks[loop.end - 1].instCount;
    if (use < end) break;
    if (live_.lives[index(value)].block < loop.header && next > 0 && uses[next - 1] >= start) {
      distance += static_cast<float>(end - position_);
      from = start;
      use = *std::ranges::lower_bound(uses, start);
      break;
    }
    distance += kLoopExitDistance;
  }
  if (use == kNone) return kLoopExitDistance * kLoopExitDistance;

  // A use that is seldom reached counts as further away, and so does a value that is cheap to give up.
  const float rarity = function_->blocks[block_].frequency / function_->blocks[live_.blockAt[use]].frequency;
  const float cheapness = isConstant(value) ? 3 : state(value).inSlot ? 1.5F : 1;
  return (distance + static_cast<float>(use - from)) * std::clamp(rarity, 1.0F, 1e3F) * cheapness;
}

bool Allocator::crossesCalls(VReg value) const {
  const Liveness::Life& life = live_.lives[index(value)];
  return life.callCost != 0 && life.callCost >= 0.4F * function_->blocks[life.block].frequency;
}

bool Allocator::isAvailable(PhysReg reg, const RegClass& regClass) const {
  return reg != kNoReg && regClass.units.has(reg) && reg % regClass.width == 0 &&
         !occupied_.hasAny(reg, regClass.width) && !blocked_.hasAny(reg, regClass.width);
}

/// The register that puts `value` beside the others of its group. The first of them picks a free run.
PhysReg Allocator::groupHint(VReg value) {
  const std::vector<Operand>& operands = function_->operands;
  const u32 own = live_.lives[index(value)].groupUse;
  u32 first = own;
  while (operands[first].has(kNext)) --first;
  u32 count = 1;
  while (first + count < operands.size() && operands[first + count].has(kNext)) ++count;
  const RegClass& regClass = classOf(value);
  const unsigned alignment = std::min<unsigned>(std::bit_ceil(count), regClass.groupAlign);

  for (u32 i = 0; i < count; ++i) {
    const int base = state(operands[first + i].vreg()).reg - static_cast<int>(i);
    const bool fits = base >= 0 && base + count <= kMaxUnits && base % alignment == 0;
    if (fits && isAvailable(base + own - first, regClass)) return base + own - first;
  }
  if ((regClass.units - occupied_ - promised_).size() < count) return kNoReg;
  for (unsigned base = 0; base + count <= kMaxUnits; base += alignment) {
    u32 free = 0;
    while (free < count && isAvailable(base + free, regClass) && !promised_.has(base + free)) ++free;
    if (free < count) continue;
    promised_.add(base, count);
    return base + own - first;
  }
  return kNoReg;
}

PhysReg Allocator::hintFor(VReg value, bool keptByCalls) {
  const RegClass& regClass = classOf(value);
  VReg link = value;
  for (unsigned step = 0; step < kPartnerSteps && link != kNoVReg; ++step) {
    const Liveness::Life& life = live_.lives[index(link)];
    if (isAvailable(life.hint, regClass) && (!keptByCalls || keptByCalls_.has(life.hint))) return life.hint;
    link = life.partner;
  }
  return live_.lives[index(value)].groupUse != kNone ? groupHint(value) : kNoReg;
}

PhysReg Allocator::findFree(u8 regClass, bool keptByCalls) const {
  const RegClass& wanted = registers_.classes[regClass];
  PhysReg best = kNoReg;
  int bestRank = 3;
  for (unsigned i = classWords_[regClass].first; i < classWords_[regClass].second; ++i) {
    u64 free = wanted.units.words[i] & ~occupied_.words[i] & ~blocked_.words[i];
    if (wanted.width >= 2) free &= free >> 1 & 0x5555555555555555;
    if (wanted.width == 4) free &= free >> 2 & 0x1111111111111111;
    const u64 suitable = free & (keptByCalls ? keptByCalls_.words[i] : ~keptByCalls_.words[i]);
    const std::array choices = {suitable & ~promised_.words[i],
                                keptByCalls ? suitable : free & ~promised_.words[i], free};
    for (int rank = 0; rank < bestRank; ++rank) {
      if (choices[rank] == 0) continue;
      best = i * 64 + std::countr_zero(choices[rank]);
      bestRank = rank;
    }
  }
  return best;
}

/// A free register for `value`, made by eviction if need be. `fallback` ranks just below the hints.
PhysReg Allocator::takeRegister(VReg value, PhysReg fallback) {
  const RegClass& regClass = classOf(value);
  bool keptByCalls = false;
  if (function_->hasCalls) {
    const VReg partner = live_.lives[index(value)].partner;
    keptByCalls = !isConstant(value) && (crossesCalls(value) || crossesCalls(partner));
  }
  if (const PhysReg hint = hintFor(value, keptByCalls); hint != kNoReg) return hint;
  if (isAvailable(fallback, regClass) && (!keptByCalls || keptByCalls_.has(fallback))) return fallback;
  const PhysReg shun = live_.lives[index(value)].shun;
  const bool shuns = shun != kNoReg && !promised_.has(shun);
  if (shuns) promised_.add(shun);
  const PhysReg free = findFree(state(value).regClass, keptByCalls);
  if (shuns) promised_.remove(shun);
  if (free != kNoReg) return free;

  PhysReg victim = kNoReg;
  float furthest = -1;
  (regClass.units - blocked_).forEach([&](PhysReg reg) {
    if (reg % regClass.width != 0 || blocked_.hasAny(reg, regClass.width) ||
        !regClass.units.has(reg + regClass.width - 1))
      return;
    float nearest = std::numeric_limits<float>::max();
    for (unsigned unit = reg; unit < reg + regClass.width; ++unit) {
      if (occupied_.has(unit)) nearest = std::min(nearest, distanceToNextUse(occupant_[unit]));
    }
    if (nearest > furthest) std::tie(victim, furthest) = std::pair(reg, nearest);
  });
  if (victim == kNoReg) internalError("an instruction needs more registers than there are");
  for (unsigned unit = victim; unit < victim + regClass.width; ++unit) {
    if (occupied_.has(unit)) evict(occupant_[unit]);
  }
  return victim;
}

void Allocator::allocateUses(std::span<Operand> operands) {
  bool allPresent = true;
  for (Operand& operand : operands) {
    if (!operand.isUse() || operand.reg != kNoReg) continue;
    operand.reg = state(operand.vreg()).reg;
    if (operand.reg != kNoReg) blocked_.add(operand.reg, classOf(operand.vreg()).width);
    allPresent = allPresent && operand.reg != kNoReg;
  }
  if (allPresent) return;

  // Of two operands that commute, the one in memory had better be the one that may stay there.
  if (operands[0].has(kCommutes) && operands[operands[0].value].reg == kNoReg) {
    Operand& first = operands[operands[0].value];
    Operand& second = operands[operands[0].value + 1];
    if (second.isUse() && second.reg != kNoReg && second.has(kMaySpill) && second.has(kLast)) {
      std::swap(first, second);
      first.flags &= ~kMaySpill;
      second.flags |= kMaySpill;
    }
  }
  for (Operand& operand : operands) {
    if (!operand.isUse() || operand.reg != kNoReg) continue;
    const VReg value = operand.vreg();
    if (state(value).reg == kNoReg) {
      const bool canStay = operand.has(kMaySpill) && !isConstant(value);
      if (canStay && (operand.has(kLast) || findFree(state(value).regClass, false) == kNoReg)) {
        operand.kind = Operand::Kind::Spilled;
        operand.value = slotOf(value);
        continue;
      }
      const PhysReg reg = takeRegister(value);
      emitTransfer({reg}, placeOf(value), value);
      occupy(value, reg);
      state(value).inSlot = true;
    }
    operand.reg = state(value).reg;
    blocked_.add(operand.reg, classOf(value).width);
  }
}

/// Gives `def` the register of its tied source, copying the source first if it lives on.
void Allocator::allocateTied(std::span<Operand> operands, Operand& def) {
  Operand& source = operands[def.value];
  if (def.has(kCommutes)) {
    Operand& other = operands[def.value + 1];
    if (other.isUse() && other.has(kLast)) {
      const Liveness::Life& life = live_.lives[def.id];
      const PhysReg wish = life.hint != kNoReg ? life.hint : live_.lives[index(life.partner)].hint;
      if (!source.has(kLast) || wish == other.reg) std::swap(source, other);
    }
  }
  if (def.has(kLoosely)) return;
  const VReg value = source.vreg();
  if (!source.has(kLast)) {
    // If the result wants to be where the source is, it is the source that moves.
    const Liveness::Life& life = live_.lives[def.id];
    const bool sourceMoves = life.partner != kNoVReg && live_.lives[index(life.partner)].hint == source.reg &&
                             state(value).reg == source.reg;
    const PhysReg copy = takeRegister(sourceMoves ? value : def.vreg());
    emitTransfer({copy}, {source.reg}, value);
    blocked_.add(copy, classOf(value).width);
    if (sourceMoves) {
      release(value);
      occupy(value, copy);
    } else {
      source.reg = copy;
    }
  }
  def.reg = source.reg;
}

void Allocator::allocate(const MachineInst& inst) {
  const bool constrained = isConstrained(inst, function_->operandsOf(inst));
  if (constrained) satisfyConstraints(inst);
  // Moves append operands, so these are worked on in a copy.
  operands_.assign(function_->operandsOf(inst).begin(), function_->operandsOf(inst).end());
  const std::span<Operand> operands = operands_;
  allocateUses(operands);

  for (Operand& def : operands) {
    if (!def.isDef() || def.reg != kNoReg) continue;
    if (def.has(kTied)) {
      allocateTied(operands, def);
    } else if (def.has(kEarly)) {
      def.reg = takeRegister(def.vreg());
      blocked_.add(def.reg, classOf(def.vreg()).width);
    }
  }
  for (const Operand& use : operands) {
    if (use.has(kLast) && !use.has(kDef)) release(use.vreg());
  }

  blocked_ = {};
  if (inst.clobbers != 0) {
    (occupied_ & registers_.clobbers[inst.clobbers]).forEach([&](PhysReg unit) {
      if (occupied_.has(unit)) evict(occupant_[unit]);
    });
  }
  const auto claim = [&](const Operand& def) {
    const unsigned width = classOf(def.vreg()).width;
    for (unsigned unit = def.reg; unit < def.reg + width; ++unit) {
      if (occupied_.has(unit)) evict(occupant_[unit]);
    }
    occupy(def.vreg(), def.reg);
    blocked_.add(def.reg, width);
  };
  for (const Operand& def : operands) {
    if (def.isDef() && def.reg != kNoReg) claim(def);
  }
  for (Operand& def : operands) {
    if (!def.isDef() || def.reg != kNoReg) continue;
    def.reg = takeRegister(def.vreg(), def.has(kTied) ? operands[def.value].reg : kNoReg);
    claim(def);
  }

  std::ranges::copy(operands, function_->operandsOf(inst).begin());
  code_.push_back(inst);
  for (const Operand& def : operands) {
    if (!def.isDef()) continue;
    noteDefinition(def.vreg(), def.reg);
    if (def.has(kLast)) release(def.vreg());
    if (live_.lives[def.id].groupUse != kNone) promised_.remove(def.reg);
  }
  blocked_ = {};
}

}  // namespace lockstep::isel
