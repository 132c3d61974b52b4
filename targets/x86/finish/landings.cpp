#include "targets/x86/finish/landings.h"

#include <algorithm>

namespace lockstep::targets::x86 {

std::map<u32, Landing> addLandings(MachineFunction& function) {
  std::map<u32, Landing> landings;
  if (function.source->handlers.pads.empty()) return landings;
  for (u32 block = 0, count = function.blocks.size(); block < count; ++block) {
    const MachineInst branch = function.instsOf(block).back();
    if (branch.opcode != Unwinds) continue;
    const Operand returned = function.operandsOf(branch)[0];
    const Operand unwound = function.operandsOf(branch)[1];
    const Operand slot = function.operandsOf(branch)[2];
    const u32 last = function.blocks[block].firstInst + function.blocks[block].instCount - 1;
    u32 call = last;
    while (function.insts[call].opcode != Call || detailsOf(function.insts[call]).secondSize != kInvokedCall)
      --call;

    const u32 first = function.insts.size();
    for (const auto& [reg, offset] : {std::pair(Rax, 0), std::pair(Rdx, 8)}) {
      const std::array operands = {memoryHeader(offset, 0), slot, Operand(), isel::phys(reg)};
      function.insts.push_back(function.makeInst(Store, operands, Details().packed()));
    }
    for (u32 i = call + 1; i < last; ++i) function.insts.push_back(MachineInst(function.insts[i]));
    function.insts.push_back(function.makeInst(isel::kJump, {&unwound, 1}));
    function.insts[last] = function.makeInst(isel::kJump, {&returned, 1});

    const u32 edge = function.blocks[block].firstEdge + --function.blocks[block].edgeCount;
    landings[block] = {static_cast<u32>(function.blocks.size()), branch.aux};
    function.blocks.push_back({.firstInst = first,
                               .instCount = static_cast<u32>(function.insts.size() - first),
                               .firstEdge = edge,
                               .edgeCount = 1,
                               .frequency = function.edges[edge].frequency});
  }
  return landings;
}

}  // namespace lockstep::targets::x86
