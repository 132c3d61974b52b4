#include "isel/allocate/liveness.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

constexpr std::size_t kPairsForAnyFunction = 200'000;
constexpr std::size_t kPairsPerInst = 40;
constexpr std::size_t kBlocksOfShortLife = 32;
constexpr std::size_t kUnlimited = ~std::size_t{0};

}  // namespace

void Liveness::compute(MachineFunction& function, const RegisterFile& registers) {
  const u32 blockCount = function.blocks.size();
  predecessors.reset(blockCount);
  for (const MachineEdge& edge : function.edges) predecessors.count(edge.target);
  predecessors.prepare();
  for (u32 block = 0; block < blockCount; ++block) {
    const MachineBlock& from = function.blocks[block];
    for (u32 edge = from.firstEdge; edge < from.firstEdge + from.edgeCount; ++edge)
      predecessors.add(function.edges[edge].target, {block, edge});
  }
  findUses(function);
  residents.clear();
  // Thousands of values that live across thousands of blocks would cost their product, and nearly all of them
  // would be spilled anyway.
  if (!findLiveIn(function, kPairsForAnyFunction + kPairsPerInst * function.insts.size(), kUnlimited))
    findLiveIn(function, kUnlimited, kBlocksOfShortLife);

  marks_.assign(function.vregs.size(), {});
  loops.assign(function.loops.size(), {});
  for (u32 block = blockCount; block-- > 0;) scanBlock(function, registers, block);
  for (u32 loop = 0; loop < loops.size(); ++loop) {
    if (function.loops[loop].parent == kNone) continue;
    LoopLoad& parent = loops[function.loops[loop].parent];
    parent.calls += loops[loop].calls;
    for (unsigned bank = 0; bank < kMaxBanks; ++bank)
      parent.pressure[bank] = std::max(parent.pressure[bank], loops[loop].pressure[bank]);
  }
}

void Liveness::findUses(const MachineFunction& function) {
  lives.assign(function.vregs.size(), {.block = kNone});
  for (const MachineInst& constant : function.constants) {
    const u32 id = function.operands[constant.firstOperand].id;
    lives[id].block = function.vregs[id].home;
  }
  blockAt.resize(function.insts.size());
  uses.reset(function.vregs.size());
  pairs_.clear();
  pairs_.reserve(function.operands.size());
  const auto note = [&](u32 position, VReg value) {
    pairs_.emplace_back(position, value);
    uses.count(index(value));
  };
  for (u32 block = 0; block < function.blocks.size(); ++block) {
    for (const VReg param : function.paramsOf(block)) lives[index(param)].block = block;
    const u32 end = function.blocks[block].firstInst + function.blocks[block].instCount;
    for (u32 position = function.blocks[block].firstInst; position < end; ++position) {
      blockAt[position] = block;
      for (const Operand& operand : function.operandsOf(function.insts[position])) {
        if (operand.isDef()) lives[operand.id].block = block;
        if (operand.isUse()) note(position, operand.vreg());
      }
    }
    for (const MachineEdge& edge : function.edgesOf(block)) {
      for (const VReg argument : function.argumentsOf(edge)) note(end - 1, argument);
    }
  }
  uses.prepare();
  for (const auto& [position, value] : pairs_) {
    if (lives[index(value)].block == kNone)
      internalError(cat("v", index(value), " is used but never defined"));
    uses.add(index(value), position);
  }
}

/// Walks up from each use to the definition, so the cost is the size of the answer. A value that lives in
/// more than `mostBlocks` stays in its slot instead. Gives up if the answer has more than `mostPairs`.
bool Liveness::findLiveIn(const MachineFunction& function, std::size_t mostPairs, std::size_t mostBlocks) {
  pairs_.clear();
  seen_.assign(function.blocks.size(), kNoVReg);
  for (u32 id = 1; id < lives.size() && function.blocks.size() > 1; ++id) {
    const std::size_t first = pairs_.size();
    const auto reach = [&](u32 block) {
      if (block == lives[id].block || seen_[block] == VReg{id}) return;
      seen_[block] = VReg{id};
      pairs_.emplace_back(block, VReg{id});
    };
    for (const u32 position : uses[id]) reach(blockAt[position]);
    for (std::size_t next = first; next < pairs_.size(); ++next) {
      const std::span<const Source> sources = predecessors[pairs_[next].first];
      if (pairs_.size() - first + sources.size() > mostBlocks) {
        lives[id].staysInSlot = true;
        pairs_.resize(first);
        break;
      }
      for (const Source& source : sources) reach(source.block);
    }
    if (pairs_.size() > mostPairs) return false;
  }
  liveIn.reset(function.blocks.size());
  for (const auto& [block, value] : pairs_) liveIn.count(block);
  liveIn.prepare();
  for (const auto& [block, value] : pairs_) liveIn.add(block, value);
  return true;
}

void Liveness::scanBlock(MachineFunction& function, const RegisterFile& registers, u32 number) {
  const MachineBlock& block = function.blocks[number];
  std::array<u32, kMaxBanks> pressure{};
  std::array<u32, kMaxBanks> peak{};
  u32 calls = 0;
  u32 wishes = 0;  // Definitions with a hint, of which the latest seen is `wish`.
  PhysReg wish = kNoReg;
  // Each returns whether the value's state changed.
  const auto revive = [&](u32 id) {
    if (marks_[id].block == number) return false;
    marks_[id] = {number, calls, wishes};
    const RegClass& regClass = registers.classes[function.vregs[id].regClass];
    peak[regClass.bank] = std::max(peak[regClass.bank], pressure[regClass.bank] += regClass.width);
    return true;
  };
  const auto retire = [&](u32 id) {
    if (marks_[id].block != number) return false;
    lives[id].callCost += block.frequency * static_cast<float>(calls - marks_[id].callsSeen);
    marks_[id].block = kNone;
    if (marks_[id].wishesSeen != wishes) lives[id].shun = wish;
    if (lives[id].hint != kNoReg) ++wishes, wish = lives[id].hint;
    const RegClass& regClass = registers.classes[function.vregs[id].regClass];
    pressure[regClass.bank] -= regClass.width;
    return true;
  };

  for (const MachineEdge& edge : function.edgesOf(number)) {
    for (const VReg value : liveIn[edge.target]) revive(index(value));
    const std::span<const VReg> arguments = function.argumentsOf(edge);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      // A constant is made on the edge itself.
      if (function.vregs[index(arguments[i])].constant != kNone) continue;
      revive(index(arguments[i]));
      if (VReg& partner = lives[index(arguments[i])].partner; partner == kNoVReg)
        partner = function.paramsOf(edge.target)[i];
    }
  }
  for (u32 position = block.firstInst + block.instCount; position-- > block.firstInst;) {
    const MachineInst& inst = function.insts[position];
    const std::span<Operand> operands = function.operandsOf(inst);
    for (Operand& operand : operands) {
      if (operand.isDef() && !retire(operand.id)) operand.flags |= kLast;
    }
    calls += inst.clobbers == kCallClobbers ? 1 : 0;
    for (Operand& operand : operands) {
      if (operand.isUse() && marks_[operand.id].block != number) operand.flags |= kLast;
    }
    for (u32 i = 0; i < operands.size(); ++i) {
      const Operand& operand = operands[i];
      if (operand.isDef() && operand.has(kTied)) {
        for (const Operand& source : operands.subspan(operand.value, operand.has(kCommutes) ? 2 : 1)) {
          if (source.isUse() && source.has(kLast)) lives[source.id].partner = operand.vreg();
        }
      }
      if (!operand.isUse()) continue;
      revive(operand.id);
      if (operand.has(kFixed)) lives[operand.id].hint = operand.value;
      if (operand.has(kNext) || (i + 1 < operands.size() && operands[i + 1].has(kNext)))
        lives[operand.id].groupUse = inst.firstOperand + i;
    }
  }
  if (calls != 0) {
    for (const VReg value : liveIn[number]) retire(index(value));
    for (const VReg value : function.paramsOf(number)) retire(index(value));
  }
  if (block.loop == kNone) return;
  LoopLoad& load = loops[block.loop];
  load.calls += block.frequency * static_cast<float>(calls);
  for (unsigned bank = 0; bank < kMaxBanks; ++bank)
    load.pressure[bank] = std::max(load.pressure[bank], peak[bank]);
}

}  // namespace lockstep::isel
