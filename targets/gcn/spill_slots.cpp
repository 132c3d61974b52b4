// A slot is in use from its first mention to its last, in the order of the code, and to the end of any loop
// that this span enters from outside. Every path to a read passes a write, so nothing else can need it.

#include "targets/gcn/spill_slots.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace lockstep::targets::gcn {
namespace {

struct Span {
  u32 first = kNone;
  u32 last = 0;
};

std::vector<Span> spansOf(const isel::MachineFunction& machine) {
  const auto endOf = [&](u32 block) {
    return machine.blocks[block].firstInst + machine.blocks[block].instCount - 1;
  };
  std::vector<Span> spans(machine.slots.size());
  const auto note = [&](const isel::MachineInst& inst, u32 block, u32 position) {
    for (const isel::Operand& operand : machine.operandsOf(inst)) {
      if (!operand.is(isel::Operand::Kind::Slot)) continue;
      Span& span = spans[operand.id];
      span = {std::min(span.first, position), std::max(span.last, position)};
      for (u32 loop = machine.blocks[block].loop; loop != kNone; loop = machine.loops[loop].parent) {
        if (span.first >= machine.blocks[machine.loops[loop].header].firstInst) break;
        span.last = std::max(span.last, endOf(machine.loops[loop].end - 1));
      }
    }
  };
  for (u32 block = 0; block < machine.blocks.size() && machine.blocks[block].source != kNone; ++block) {
    u32 position = machine.blocks[block].firstInst;
    for (const isel::MachineInst& inst : machine.instsOf(block)) note(inst, block, position++);
    for (const isel::MachineEdge& edge : machine.edgesOf(block)) {
      if (machine.blocks[edge.target].source != kNone) continue;
      for (const isel::MachineInst& inst : machine.instsOf(edge.target)) note(inst, block, endOf(block));
    }
  }
  return spans;
}

}  // namespace

std::vector<u32> shareSpillSlots(const isel::MachineFunction& machine) {
  std::vector<u32> hosts(machine.slots.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  if (hosts.empty()) return hosts;
  const std::vector<Span> spans = spansOf(machine);
  std::vector<u32> order = hosts;
  std::ranges::sort(order, {}, [&](u32 slot) { return std::pair(spans[slot].first, slot); });

  std::map<u8, std::multimap<u32, u32>> takenUntil;  // For each register class.
  for (const u32 slot : order) {
    if (machine.slots[slot].space < isel::kSpillSpace) continue;
    std::multimap<u32, u32>& taken = takenUntil[machine.slots[slot].space];
    if (!taken.empty() && taken.begin()->first < spans[slot].first)
      hosts[slot] = taken.extract(taken.begin()).mapped();
    taken.emplace(spans[slot].last, hosts[slot]);
  }
  return hosts;
}

}  // namespace lockstep::targets::gcn
