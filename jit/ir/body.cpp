#include "jit/ir/body.h"

namespace lockstep::ir {

void Body::seal() {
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
  insts.resize(1);
  blocks.clear();
  order.clear();
  valueLists.clear();
  blockLists.clear();
  attributeLists.clear();
  laneLists.clear();
  wordLists.clear();
  byteLists.clear();
}

}  // namespace lockstep::ir
