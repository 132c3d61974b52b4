#include "jit/ir/cfg.h"

#include <algorithm>

namespace lockstep::ir {

void Cfg::computeOrder(const Body& body) {
  order_.clear();
  order_.reserve(body.blocks.size());
  stack_.reserve(body.blocks.size());
  stack_.assign(1, {0, body.blocks[0].successorCount});
  nodes_[0].position = 0;
  while (!stack_.empty()) {
    auto& [block, remaining] = stack_.back();
    if (remaining == 0) {
      order_.push_back(block);
      stack_.pop_back();
    } else if (const BlockId next = body.successors(block)[--remaining]; !reachable(next)) {
      nodes_[next].position = 0;
      stack_.emplace_back(next, body.blocks[next].successorCount);
    }
  }
  std::ranges::reverse(order_);
  for (u32 i = 0; i < order_.size(); ++i) nodes_[order_[i]].position = i;
}

void Cfg::compute(const Body& body) {
  nodes_.assign(body.blocks.size(), {});
  computeOrder(body);

  for (const BlockId block : order_) {
    for (const BlockId next : body.successors(block)) ++nodes_[next].predecessorCount;
  }
  u32 total = 0;
  for (Node& node : nodes_) {
    node.firstPredecessor = total;
    total += node.predecessorCount;
    node.predecessorCount = 0;
  }
  predecessors_.resize(total);
  for (const BlockId block : order_) {
    for (const BlockId next : body.successors(block)) {
      Node& node = nodes_[next];
      const u32 end = node.firstPredecessor + node.predecessorCount;
      if (node.predecessorCount != 0 && predecessors_[end - 1] == block) continue;
      predecessors_[end] = block;
      ++node.predecessorCount;
    }
  }
}

// Cooper, Harvey and Kennedy's iteration.
void Cfg::computeDominators() {
  nodes_[0].dominator = 0;
  refineDominators();
  numberTree();
  // The first round ignores edges that go back, and is right unless one enters a loop from the side.
  const auto hasSideEntry = [&](BlockId block) {
    return std::ranges::any_of(predecessors(block), [&](BlockId source) {
      return position(source) >= position(block) && !dominates(block, source);
    });
  };
  if (std::ranges::none_of(order_, hasSideEntry)) return;
  while (refineDominators()) {
  }
  numberTree();
}

bool Cfg::refineDominators() {
  const auto common = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& later = position(a) > position(b) ? a : b;
      later = nodes_[later].dominator;
    }
    return a;
  };
  bool changed = false;
  for (const BlockId block : order().subspan(1)) {
    // Latest first: along a chain of early exits, each step up the tree is then taken once.
    BlockId found = kNone;
    const std::span<const BlockId> sources = predecessors(block);
    for (std::size_t i = sources.size(); i-- > 0;) {
      if (nodes_[sources[i]].dominator != kNone)
        found = found == kNone ? sources[i] : common(found, sources[i]);
    }
    changed = changed || nodes_[block].dominator != found;
    nodes_[block].dominator = found;
  }
  return changed;
}

void Cfg::numberTree() {
  for (const BlockId block : order_) nodes_[block].treeSize = 1;
  for (std::size_t i = order_.size(); i-- > 1;)
    nodes_[nodes_[order_[i]].dominator].treeSize += nodes_[order_[i]].treeSize;
  std::vector<u32>& nextChild = scratch_;
  nextChild.assign(nodes_.size(), 1);
  for (const BlockId block : order().subspan(1)) {
    Node& node = nodes_[block];
    node.treeIndex = nextChild[node.dominator];
    nextChild[node.dominator] += node.treeSize;
    nextChild[block] = node.treeIndex + 1;
  }
}

}  // namespace lockstep::ir
