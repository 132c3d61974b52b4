#include <algorithm>
#include <utility>

#include "isel/allocate/allocator.h"

namespace lockstep::isel {

Allocator::Range Allocator::saveRegisters() {
  const u32 first = held_.size();
  occupied_.forEach([&](PhysReg unit) {
    const State& current = state(occupant_[unit]);
    if (current.reg == unit) held_.push_back({occupant_[unit], unit, current.inSlot});
  });
  return {first, static_cast<u32>(held_.size() - first)};
}

void Allocator::clearRegisters() {
  occupied_.forEach([&](PhysReg unit) { state(occupant_[unit]).reg = kNoReg; });
  occupied_ = {};
}

void Allocator::stampLiveIn(u32 block) {
  ++stamp_;
  for (const VReg value : live_.liveIn[block]) state(value).stamp = stamp_;
}

Liveness::Source Allocator::likeliestSource(u32 block) const {
  Liveness::Source best = live_.predecessors[block][0];
  for (const Liveness::Source source : live_.predecessors[block]) {
    if (source.block < block &&
        function_->edges[source.edge].frequency >= function_->edges[best.edge].frequency)
      best = source;
  }
  return best;
}

/// Lists the live values that `source` has in registers, then the block's parameters.
void Allocator::gatherCandidates(u32 block, Liveness::Source source) {
  candidates_.clear();
  const std::span<const Held> exit = held(blocks_[source.block].exit);
  for (const Held& entry : exit) {
    if (state(entry.value).stamp == stamp_) candidates_.push_back({entry.value, entry.reg, entry.inSlot});
  }
  const std::span<const VReg> params = function_->paramsOf(block);
  if (params.empty()) return;
  for (const Held& entry : exit) state(entry.value).reg = entry.reg;
  for (std::size_t i = 0; i < params.size(); ++i) {
    candidates_.push_back(
        {params[i], state(function_->argumentsOf(function_->edges[source.edge])[i]).reg, false});
  }
  for (const Held& entry : exit) state(entry.value).reg = kNoReg;
}

/// At a join, a value keeps its register if it arrives in one at least half of the time.
void Allocator::keepCommonValues(u32 block) {
  const std::size_t valueCount = candidates_.size() - function_->blocks[block].paramCount;
  for (std::size_t i = 0; i < valueCount; ++i) state(candidates_[i].value).stamp = stamp_ + 1 + i;
  float total = 0;
  for (const Liveness::Source source : live_.predecessors[block]) {
    if (source.block >= block) continue;
    const float frequency = function_->edges[source.edge].frequency;
    total += frequency;
    for (const Held& entry : held(blocks_[source.block].exit)) {
      if (state(entry.value).stamp <= stamp_) continue;
      Candidate& candidate = candidates_[state(entry.value).stamp - stamp_ - 1];
      candidate.weight += frequency;
      candidate.inSlot = candidate.inSlot && entry.inSlot;
    }
  }
  stamp_ += valueCount + 1;
  const auto values = std::span(candidates_).first(valueCount);
  for (Candidate& candidate : values) {
    const float needed = isConstant(candidate.value) ? 0.9F : 0.55F;
    if (candidate.weight < needed * total) candidate.value = kNoVReg;
  }
  std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.value == kNoVReg; });
}

/// A join that goes straight round its loop takes the header's registers, so that each path moves things
/// once.
void Allocator::lookAheadToHeader(u32 block) {
  const std::span<const MachineEdge> edges = function_->edgesOf(block);
  if (edges.size() != 1 || edges[0].target > block) return;
  const std::span<const Held> wanted = held(blocks_[edges[0].target].entry);
  for (Candidate& candidate : candidates_) {
    const bool isParam = live_.lives[index(candidate.value)].block == block;
    const auto found = std::ranges::find(
        wanted, isParam ? live_.lives[index(candidate.value)].partner : candidate.value, &Held::value);
    if (found != wanted.end()) candidate.reg = found->reg;
  }
}

/// Keeps the values that the loop uses most, and others only in registers that it will never need.
void Allocator::chooseLoopValues(u32 number) {
  const Loop& loop = function_->loops[number];
  const MachineBlock& header = function_->blocks[loop.header];
  const u32 end = function_->blocks[loop.end - 1].firstInst + function_->blocks[loop.end - 1].instCount;
  const bool callsOften = live_.loops[number].calls >= 0.5F * header.frequency;
  for (const Candidate& candidate : candidates_) state(candidate.value).stamp = 0;
  for (const VReg value : live_.liveIn[loop.header]) {
    if (state(value).stamp == stamp_) candidates_.push_back({value, kNoReg, true});
  }

  std::array<int, kMaxBanks> needed{};
  std::ranges::copy(live_.loops[number].pressure, needed.begin());
  for (Candidate& candidate : candidates_) {
    const std::span<const u32> uses = live_.uses[index(candidate.value)];
    for (auto use = std::ranges::lower_bound(uses, header.firstInst); use != uses.end() && *use < end;
         ++use) {
      candidate.weight += function_->blocks[live_.blockAt[*use]].frequency;
    }
    if (isConstant(candidate.value)) candidate.weight /= 2;
    if (live_.lives[index(candidate.value)].block == loop.header) {
      candidate.weight += header.frequency;
    } else if (candidate.weight == 0) {
      needed[classOf(candidate.value).bank] -= classOf(candidate.value).width;
    }
  }
  std::ranges::sort(candidates_, {}, [](const Candidate& c) { return std::pair(-c.weight, c.value); });

  std::array<int, kMaxBanks> used{};
  std::array<unsigned, kMaxBanks> usedAcrossCalls{};
  std::array<int, kMaxBanks> idle{};
  std::array<int, kMaxBanks> capacities{};
  std::erase_if(candidates_, [&](Candidate& candidate) {
    const RegClass& regClass = classOf(candidate.value);
    int& capacity = capacities[regClass.bank];
    if (capacity == 0) capacity = regClass.units.size();
    const int excess = needed[regClass.bank] - capacity;
    if (candidate.weight == 0)
      return candidate.reg == kNoReg || callsOften || (idle[regClass.bank] += regClass.width) > -excess;
    if (candidate.reg == kNoReg && excess > 0 && candidate.weight < 0.25F * header.frequency) return true;
    if (used[regClass.bank] + regClass.width > capacity - std::clamp(excess, 0, capacity / 4)) return true;
    const bool isParam = live_.lives[index(candidate.value)].block == loop.header;
    candidate.keptByCalls = callsOften && (!isParam || crossesCalls(candidate.value));
    if (candidate.keptByCalls) {
      usedAcrossCalls[regClass.bank] += regClass.width;
      if (usedAcrossCalls[regClass.bank] > (regClass.units & keptByCalls_).size()) return true;
    }
    used[regClass.bank] += regClass.width;
    return false;
  });
}

void Allocator::enterBlock(u32 block) {
  promised_ = {};
  if (block == 0) return;
  const u32 loop = function_->blocks[block].loop;
  const bool isHeader = loop != kNone && function_->loops[loop].header == block;
  stampLiveIn(block);
  gatherCandidates(block, likeliestSource(block));
  if (isHeader) {
    chooseLoopValues(loop);
  } else if (live_.predecessors[block].size() > 1) {
    keepCommonValues(block);
    lookAheadToHeader(block);
  }

  // First those that can stay where they are, then the rest.
  const auto place = [&](const Candidate& candidate, PhysReg reg) {
    if (!isAvailable(reg, classOf(candidate.value)) || (candidate.keptByCalls && !keptByCalls_.has(reg)))
      return false;
    occupy(candidate.value, reg);
    state(candidate.value).inSlot = candidate.inSlot;
    if (live_.lives[index(candidate.value)].block == block) noteDefinition(candidate.value, reg);
    return true;
  };
  const auto isParam = [&](const Candidate& candidate) {
    return live_.lives[index(candidate.value)].block == block;
  };
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    return !isParam(candidate) && place(candidate, candidate.reg);
  });
  std::erase_if(candidates_, [&](const Candidate& candidate) { return place(candidate, candidate.reg); });
  for (const Candidate& candidate : candidates_) {
    const bool keptByCalls = candidate.keptByCalls || crossesCalls(candidate.value);
    if (!place(candidate, hintFor(candidate.value, keptByCalls)))
      place(candidate, findFree(state(candidate.value).regClass, keptByCalls));
  }
  for (const VReg param : function_->paramsOf(block)) {
    if (live_.uses[index(param)].empty()) release(param);
  }
  blocks_[block].entry = saveRegisters();

  // The loop's registers will be wanted back on the way round.
  if (loop != kNone) {
    for (const Held& entry : held(blocks_[function_->loops[loop].header].entry))
      promised_.add(entry.reg, classOf(entry.value).width);
  }
}

void Allocator::resolveEdges(u32 block) {
  const u32 firstAdded = function_->blocks.size();
  for (u32 i = 0; i < function_->blocks[block].edgeCount; ++i)
    resolveEdge(block, function_->blocks[block].firstEdge + i);
  if (function_->blocks.size() == firstAdded) return;
  for (Operand& operand :
       function_->operandsOf(code_[blocks_[block].code.first + blocks_[block].code.count - 1])) {
    if (operand.is(Operand::Kind::Block) && blocks_[operand.id].latestEdgeBlock >= firstAdded)
      operand.id = blocks_[operand.id].latestEdgeBlock;
  }
}

void Allocator::resolveEdge(u32 block, u32 edgeNumber) {
  MachineFunction& function = *function_;
  const MachineEdge edge = function.edges[edgeNumber];
  const std::span<const VReg> params = function.paramsOf(edge.target);
  if (params.empty() && live_.predecessors[edge.target].size() == 1) return;

  const u32 first = code_.size();
  const std::span<const Held> exit = held(blocks_[block].exit);
  RegSet busy;
  for (const Held& entry : exit) {
    state(entry.value).reg = entry.reg;
    busy.add(entry.reg, classOf(entry.value).width);
  }
  stampLiveIn(edge.target);
  moves_.clear();
  for (const Held& entry : held(blocks_[edge.target].entry)) {
    busy.add(entry.reg, classOf(entry.value).width);
    if (state(entry.value).stamp != stamp_) continue;
    if (state(entry.value).reg != entry.reg)
      moves_.push_back({{entry.reg}, placeOf(entry.value), entry.value});
    if (!entry.inSlot) state(entry.value).stamp = 0;
  }
  // What is still stamped is expected in its slot.
  for (const Held& entry : exit) {
    if (state(entry.value).stamp == stamp_ && !entry.inSlot)
      emitStore(entry.value, entry.reg, edge.frequency);
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (live_.uses[index(params[i])].empty()) continue;
    const VReg argument = function.argumentsOf(edge)[i];
    const PhysReg reg = state(params[i]).definedIn;
    moves_.push_back(
        {reg != kNoReg ? Place{reg} : Place{.slot = slotOf(params[i])}, placeOf(argument), argument});
  }
  for (const Held& entry : exit) state(entry.value).reg = kNoReg;
  emitParallelMoves(busy);

  const Range moves{first, static_cast<u32>(code_.size() - first)};
  if (moves.count == 0) return;
  const MachineInst terminator = code_[blocks_[block].code.first + blocks_[block].code.count - 1];
  if (terminator.opcode == kJump) {
    blocks_[block].tail = moves;
    return;
  }
  const u32 added = function.blocks.size();
  function.blocks.push_back(
      {.firstEdge = static_cast<u32>(function.edges.size()), .edgeCount = 1, .frequency = edge.frequency});
  function.edges.push_back(edge);
  function.edges[edgeNumber].target = added;
  blocks_[edge.target].latestEdgeBlock = added;
  code_.push_back(function.makeInst(kJump, std::array{blockOperand(edge.target)}));
  blocks_.push_back({.code = {first, moves.count + 1}});
}

/// Settles where each value is stored, and puts the code back in the function.
void Allocator::assemble() {
  MachineFunction& function = *function_;
  constexpr u16 kDropped = 0xffff;
  std::vector<std::pair<u32, VReg>> early;
  for (const auto& [place, value] : stores_) {
    State& stored = state(value);
    const bool bornInSlot = stored.definedIn == kNoReg;
    const Liveness::Life& life = live_.lives[index(value)];
    if (!bornInSlot && !life.staysInSlot && stored.storeCost < function.blocks[life.block].frequency)
      continue;
    code_[place].opcode = kDropped;
    stored.stamp = kNone;
  }
  for (u32 id = 1; id < states_.size(); ++id) {
    const bool isStored = states_[id].stamp == kNone || live_.lives[id].staysInSlot;
    if (isStored && states_[id].definedIn != kNoReg && !isConstant(VReg{id}))
      early.emplace_back(states_[id].afterDefinition, VReg{id});
  }
  std::ranges::sort(early);
  const u32 firstEarly = code_.size();
  for (const auto& [place, value] : early)
    emitTransfer({.slot = slotOf(value)}, {state(value).definedIn}, value);

  function.insts.clear();
  std::size_t next = 0;
  const auto copy = [&](u32 place) {
    if (code_[place].opcode != kDropped) function.insts.push_back(code_[place]);
  };
  for (u32 block = 0; block < function.blocks.size(); ++block) {
    const BlockState& made = blocks_[block];
    function.blocks[block].firstInst = function.insts.size();
    const u32 last = made.code.first + made.code.count - 1;
    for (u32 place = made.code.first; place <= last; ++place) {
      for (; next < early.size() && early[next].first == place; ++next) copy(firstEarly + next);
      for (u32 i = 0; place == last && i < made.tail.count; ++i) copy(made.tail.first + i);
      copy(place);
    }
    function.blocks[block].instCount = function.insts.size() - function.blocks[block].firstInst;
  }
}

}  // namespace lockstep::isel
