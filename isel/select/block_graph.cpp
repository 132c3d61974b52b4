#include "isel/select/block_graph.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace lockstep::isel {
namespace {

using ir::BlockId;

constexpr float kLoopRounds = 8;
constexpr float kUnlikely = 1.0F / 32;
constexpr float kDeadEnd = 1.0F / 1024;
constexpr float kMostFrequent = 1e12F;
constexpr float kLeastFrequent = 1e-12F;

float weightOf(const ir::Function& function, const MachineFunction& machine, u32 from, u32 to) {
  const MachineBlock& block = machine.blocks[from];
  const ir::Inst& branch = function.terminator(block.source);
  const BlockId target = machine.blocks[to].source;
  if (function.terminator(target).op == ir::Op::Unreachable) return kDeadEnd;
  if (branch.op == ir::Op::Unwinds) return function.successors(block.source)[0] == target ? 1 : kDeadEnd;
  if (branch.op == ir::Op::CondBr && branch.aux != 0) {
    return function.successors(block.source)[branch.aux - 1] == target ? 1 : kUnlikely;
  }
  const bool leavesLoop =
      block.loop != kNone && (to < machine.loops[block.loop].header || to >= machine.loops[block.loop].end);
  return leavesLoop ? 1 / (kLoopRounds - 1) : 1;
}

void estimateFrequencies(const ir::Function& function, MachineFunction& machine) {
  machine.blocks[0].frequency = 1;
  for (u32 number = 0; number < machine.blocks.size(); ++number) {
    MachineBlock& block = machine.blocks[number];
    if (block.loop != kNone && machine.loops[block.loop].header == number) block.frequency *= kLoopRounds;
    block.frequency = std::clamp(block.frequency, kLeastFrequent, kMostFrequent);
    const std::span<MachineEdge> edges = std::span(machine.edges).subspan(block.firstEdge, block.edgeCount);
    float total = 0;
    for (MachineEdge& edge : edges)
      total += edge.frequency = edges.size() == 1 ? 1 : weightOf(function, machine, number, edge.target);
    for (MachineEdge& edge : edges) {
      edge.frequency *= block.frequency / total;
      if (edge.target <= number) continue;
      // However many exits a loop has, it is left no more often than it is entered.
      const bool leavesLoop = block.loop != kNone && edge.target >= machine.loops[block.loop].end;
      float& arrivals = machine.blocks[edge.target].frequency;
      const float limit = leavesLoop
                              ? machine.blocks[machine.loops[block.loop].header].frequency / kLoopRounds
                              : kMostFrequent;
      arrivals = std::max(arrivals, std::min(arrivals + edge.frequency, limit));
    }
  }
}

/// Redirects each branch whose target only jumps on. Returns which blocks are still reached.
std::vector<bool> bypassJumps(MachineFunction& function) {
  std::vector<u32> destination(function.blocks.size());
  std::iota(destination.begin(), destination.end(), 0);
  const auto follow = [&](u32 block) {
    while (destination[block] != block) block = destination[block] = destination[destination[block]];
    return block;
  };
  std::vector<bool> kept(function.blocks.size(), true);
  for (u32 block = 1; block < function.blocks.size(); ++block) {
    const std::span<const MachineInst> insts = function.instsOf(block);
    const bool onlyJumps = std::ranges::all_of(
        insts, [](const MachineInst& inst) { return inst.opcode == kJump || inst.opcode == kUndef; });
    if (!onlyJumps) continue;
    destination[block] = follow(function.edgesOf(block)[0].target);
    kept[block] = destination[block] == block;
  }
  for (MachineEdge& edge : function.edges) edge.target = follow(edge.target);
  for (u32 block = 0; block < function.blocks.size(); ++block) {
    for (Operand& operand : function.operandsOf(function.instsOf(block).back())) {
      if (operand.is(Operand::Kind::Block)) operand.id = follow(operand.id);
    }
  }
  return kept;
}

}  // namespace

void buildBlockGraph(const ir::Function& function, const ir::Cfg& cfg, const ir::Loops& sourceLoops,
                     MachineFunction& machine, std::vector<u32>& numbers) {
  std::vector<Loop>& loops = machine.loops;
  for (const ir::Loops::Loop& loop : sourceLoops.all()) loops.push_back({.parent = loop.parent});

  // Each loop takes a range of numbers from its parent, and its blocks fill that in reverse post-order.
  numbers.assign(function.blocks.size(), kNone);
  machine.blocks.resize(cfg.order().size());
  std::vector<u32> nextInLoop(loops.size(), kNone);
  u32 nextOutside = 0;
  const auto nextIn = [&](u32 loop) -> u32& { return loop == kNone ? nextOutside : nextInLoop[loop]; };
  for (const BlockId block : cfg.order()) {
    const u32 loop = sourceLoops.innermost(block);
    if (nextIn(loop) == kNone) {
      nextIn(loop) = loops[loop].header = nextIn(loops[loop].parent);
      nextIn(loops[loop].parent) = loops[loop].end = loops[loop].header + sourceLoops[loop].blockCount;
    }
    numbers[block] = nextIn(loop)++;
    machine.blocks[numbers[block]] = {.loop = loop, .source = block, .frequency = 0};
  }

  std::vector<u32> lastSource(machine.blocks.size(), kNone);
  for (u32 number = 0; number < machine.blocks.size(); ++number) {
    MachineBlock& block = machine.blocks[number];
    block.firstEdge = machine.edges.size();
    for (const BlockId successor : function.successors(block.source)) {
      if (std::exchange(lastSource[numbers[successor]], number) != number)
        machine.edges.push_back({numbers[successor]});
    }
    block.edgeCount = machine.edges.size() - block.firstEdge;
  }
  estimateFrequencies(function, machine);
}

// Pettis and Hansen's chains: the heaviest edges join blocks first.
std::vector<u32> layOutBlocks(MachineFunction& function) {
  const u32 count = function.blocks.size();
  if (count == 1) return {0};
  const std::vector<bool> kept = bypassJumps(function);

  struct Candidate {
    float weight;
    u32 from;
    u32 to;
  };
  std::vector<Candidate> candidates;
  candidates.reserve(function.edges.size());
  std::vector<u32> rank(count);
  std::iota(rank.begin(), rank.end(), 0);
  for (u32 block = 0; block < count; ++block) {
    const std::span<const MachineEdge> edges = function.edgesOf(block);
    if (!kept[block] || edges.size() > 2) continue;
    if (function.blocks[block].source == kNone) rank[block] = edges[0].target;
    // Falling through saves a jump altogether, but only spares a conditional branch from being taken.
    for (const MachineEdge& edge : edges)
      candidates.push_back({edge.frequency * (edges.size() == 1 ? 1.25F : 1), block, edge.target});
  }
  std::ranges::sort(candidates, {},
                    [](const Candidate& c) { return std::tuple(-c.weight, c.to <= c.from, c.from, c.to); });

  std::vector<u32> next(count, kNone);
  std::vector<bool> isHead(count, true);
  std::vector<u32> otherEnd(count);  // Valid at a chain's two ends.
  std::iota(otherEnd.begin(), otherEnd.end(), 0);
  for (const auto& [weight, from, to] : candidates) {
    if (next[from] != kNone || !isHead[to] || otherEnd[from] == to) continue;
    const u32 head = otherEnd[from];
    const u32 tail = otherEnd[to];
    next[from] = to;
    isHead[to] = false;
    otherEnd[head] = tail;
    otherEnd[tail] = head;
    rank[head] = std::min(rank[head], rank[to]);
  }

  std::vector<u32> heads;
  heads.reserve(count);
  for (u32 block = 0; block < count; ++block) {
    if (kept[block] && isHead[block]) heads.push_back(block);
  }
  std::ranges::sort(heads, {}, [&](u32 head) { return std::pair(rank[head], head); });
  std::vector<u32> order;
  order.reserve(count);
  for (const u32 head : heads) {
    for (u32 block = head; block != kNone; block = next[block]) order.push_back(block);
  }
  return order;
}

}  // namespace lockstep::isel
