#include "jit/ir/body.h"

#include <algorithm>

namespace lockstep::ir {

u32 Body::locationOf(Value value) const {
  const auto after = std::ranges::upper_bound(locations, index(value), {}, &LocationRun::firstInst);
  return after == locations.begin() ? 0 : after[-1].location;
}

void Body::setLocation(u32 location) {
  if (!locations.empty() && locations.back().firstInst == insts.size()) locations.pop_back();
  if (location != (locations.empty() ? 0 : locations.back().location))
    locations.push_back({static_cast<u32>(insts.size()), location});
}

void Body::seal() {
  setLocation(0);
  // A counting sort by block. Phis and the others each fill their own part of the block's range.
  std::vector<u32> nextOther(blocks.size());
  for (Block& block : blocks) block.instCount = 0;
  for (const Inst& inst : insts) {
    if (inst.block == kNone) continue;
    ++blocks[inst.block].instCount;
    nextOther[inst.block] += inst.op == Op::Phi ? 1 : 0;
  }
  std::vector<u32> nextPhi(blocks.size());
  u32 total = 0;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    blocks[id].firstInst = nextPhi[id] = total;
    nextOther[id] += total;
    total += blocks[id].instCount;
  }
  order.resize(total);
  for (u32 i = 1; i < insts.size(); ++i) {
    const Inst& inst = insts[i];
    if (inst.block == kNone) continue;
    const Block& block = blocks[inst.block];
    const u32 place = hasTrait(inst.op, kTerminator) ? block.firstInst + block.instCount - 1
                      : inst.op == Op::Phi           ? nextPhi[inst.block]++
                                                     : nextOther[inst.block]++;
    order[place] = Value{i};
  }
}

void Body::clear() {
  // Room for a small function, which would spend a tenth of its compile time on growing such lists.
  insts.reserve(64);
  blocks.reserve(16);
  order.reserve(64);
  valueLists.reserve(32);
  blockLists.reserve(32);

  insts.resize(1);
  blocks.clear();
  order.clear();
  valueLists.clear();
  blockLists.clear();
  attributeLists.clear();
  laneLists.clear();
  wordLists.clear();
  byteLists.clear();
  locations.clear();
}

}  // namespace lockstep::ir
