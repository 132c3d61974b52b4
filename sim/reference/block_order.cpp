#include "sim/reference/block_order.h"

#include <algorithm>

namespace lockstep::reference {
namespace {

using ir::BlockId;

/// A block's first successor comes as early as it can.
std::vector<BlockId> reversePostOrder(const ir::Body& body) {
  std::vector<BlockId> order;
  std::vector<bool> isSeen(body.blocks.size());
  std::vector<std::pair<BlockId, bool>> stack{{0, false}};
  while (!stack.empty()) {
    const auto [block, isFinished] = stack.back();
    stack.pop_back();
    if (isFinished) order.push_back(block);
    if (isSeen[block]) continue;
    isSeen[block] = true;
    stack.emplace_back(block, true);
    for (const BlockId next : body.successors(block)) stack.emplace_back(next, false);
  }
  std::ranges::reverse(order);
  return order;
}

/// Each node is a block's place in reverse post-order.
struct Nest {
  explicit Nest(std::size_t count) : sources(count), header(count, kNone), size(count) {}

  /// Adds to the loop of `top` all that reaches `latch` without passing `top`. If that includes an earlier
  /// node, the cycle has another entry and is no natural loop.
  void addBackEdge(u32 latch, u32 top) {
    std::vector<std::pair<u32, u32>> taken;  // With the header that each had.
    for (std::vector<u32> work{latch}; !work.empty();) {
      const u32 node = work.back();
      work.pop_back();
      if (node < top) {
        for (const auto& [other, before] : taken) header[other] = before;
        return;
      }
      if (node == top || header[node] == top) continue;
      taken.emplace_back(node, header[node]);
      header[node] = top;
      work.insert(work.end(), sources[node].begin(), sources[node].end());
    }
    size[top] = std::max(size[top], 1U) + taken.size();
  }

  std::vector<std::vector<u32>> sources;
  std::vector<u32> header;  ///< Of the innermost loop around the node, other than its own.
  std::vector<u32> size;    ///< Of the loop that the node heads, or 0.
};

}  // namespace

BlockOrder::BlockOrder(const ir::Body& body) : numbers(body.blocks.size(), kNone) {
  const std::vector<BlockId> order = reversePostOrder(body);
  std::vector<u32> nodeOf(body.blocks.size());
  for (u32 node = 0; node < order.size(); ++node) nodeOf[order[node]] = node;
  Nest nest(order.size());
  for (u32 node = 0; node < order.size(); ++node) {
    for (const BlockId next : body.successors(order[node])) nest.sources[nodeOf[next]].push_back(node);
  }

  // An outer loop comes before those within it, so each node's loop is known and numbered when it is met.
  loopEnds.resize(order.size());
  std::vector<u32> nextInLoop(order.size());
  u32 nextOutside = 0;
  for (u32 node = 0; node < order.size(); ++node) {
    for (const u32 source : nest.sources[node]) {
      if (source >= node) nest.addBackEdge(source, node);
    }
    u32& next = nest.header[node] == kNone ? nextOutside : nextInLoop[nest.header[node]];
    const u32 number = numbers[order[node]] = next;
    next += std::max(nest.size[node], 1U);
    nextInLoop[node] = number + 1;
    if (nest.size[node] != 0) loopEnds[number] = next;
  }
}

}  // namespace lockstep::reference
