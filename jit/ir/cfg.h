#pragma once

#include <span>
#include <vector>

#include "jit/ir/body.h"

namespace lockstep::ir {

/// The shape of a sealed body's control flow. Blocks that the entry does not reach take no part.
class Cfg {
 public:
  Cfg() = default;
  explicit Cfg(const Body& body) { compute(body); }
  void compute(const Body& body);

  /// Reverse post-order, with each block's first successor as early as possible.
  std::span<const BlockId> order() const { return order_; }
  /// The place of `block` in `order()`.
  u32 position(BlockId block) const { return nodes_[block].position; }
  bool reachable(BlockId block) const { return position(block) != kNone; }
  /// Each one once, in `order()`.
  std::span<const BlockId> predecessors(BlockId block) const {
    return {predecessors_.data() + nodes_[block].firstPredecessor, nodes_[block].predecessorCount};
  }

  /// Needed before the queries below.
  void computeDominators();
  /// The entry is its own.
  BlockId immediateDominator(BlockId block) const { return nodes_[block].dominator; }
  bool dominates(BlockId above, BlockId below) const {
    return nodes_[below].treeIndex - nodes_[above].treeIndex < nodes_[above].treeSize;
  }
  /// The block's place in a pre-order walk of the dominator tree, and the place after all that it dominates.
  std::pair<u32, u32> subtree(BlockId block) const {
    return {nodes_[block].treeIndex, nodes_[block].treeIndex + nodes_[block].treeSize};
  }

 private:
  struct Node {
    u32 position = kNone;
    u32 firstPredecessor = 0;
    u32 predecessorCount = 0;
    BlockId dominator = kNone;
    u32 treeIndex = 0;  // In a pre-order walk of the dominator tree.
    u32 treeSize = 1;
  };
  void computeOrder(const Body& body);
  /// One round. Returns whether anything changed.
  bool refineDominators();
  void numberTree();

  std::vector<Node> nodes_;
  std::vector<BlockId> order_;
  std::vector<BlockId> predecessors_;
  std::vector<std::pair<BlockId, u32>> stack_;
  std::vector<u32> scratch_;
};

}  // namespace lockstep::ir
