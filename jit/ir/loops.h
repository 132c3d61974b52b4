#pragma once

#include <span>
#include <vector>

#include "jit/ir/cfg.h"

namespace lockstep::ir {

/// The loops of a sealed body, as a forest. An entry is a block of a loop with an edge from outside it. One
/// object keeps its memory from one function to the next.
class Loops {
 public:
  struct Loop {
    u32 parent = kNone;
    u32 blockCount = 0;  ///< With those of the loops inside it.
    u32 firstEntry = 0;
    u32 entryCount = 0;
    u32 enteringEdges = 0;  ///< Counting each pair of blocks once.
  };

  /// Finds the natural loops, inner ones first, in near-linear time. Each has one entry, its header, which
  /// dominates it. `cfg` must have its dominators.
  void compute(const Body& body, const Cfg& cfg);
  /// The same for a pass that must know every cycle. Where control flow is irreducible, a loop is instead a
  /// strongly connected set of blocks, and its children are those that remain without its entries
  /// (Steensgaard's forest). False if loops nest more than `maxDepth` deep, which also bounds the time.
  bool computeWithIrreducible(const Body& body, const Cfg& cfg, unsigned maxDepth);

  std::span<const Loop> all() const { return loops_; }
  const Loop& operator[](u32 loop) const { return loops_[loop]; }
  std::span<const BlockId> entries(u32 loop) const {
    return {entries_.data() + loops_[loop].firstEntry, loops_[loop].entryCount};
  }
  /// kNone outside all loops.
  u32 innermost(BlockId block) const { return blocks_[block].loop; }
  /// Of its innermost loop. An entry is in no loop within that.
  bool isEntry(BlockId block) const { return blocks_[block].isEntry; }

 private:
  struct Membership {
    u32 loop = kNone;
    bool isEntry = false;
  };
  class ComponentFinder;

  void clear(const Body& body);
  void addEntry(u32 loop, BlockId block, u32 enteringEdges);
  void gatherBlocks(const Cfg& cfg, u32 loop);

  std::vector<Loop> loops_;
  std::vector<BlockId> entries_;
  std::vector<Membership> blocks_;
  bool isReducible_ = true;
  std::vector<u32> outermost_;  // By loop: a union-find of the loops found so far.
  std::vector<BlockId> work_;
};

}  // namespace lockstep::ir
