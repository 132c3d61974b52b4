#include "jit/ir/loops.h"

#include <algorithm>
#include <ranges>

namespace lockstep::ir {

void Loops::clear(const Body& body) {
  loops_.clear();
  entries_.clear();
  blocks_.assign(body.blocks.size(), {});
}

/// `loop` must be the latest.
void Loops::addEntry(u32 loop, BlockId block, u32 enteringEdges) {
  if (loops_[loop].entryCount++ == 0) loops_[loop].firstEntry = entries_.size();
  loops_[loop].enteringEdges += enteringEdges;
  entries_.push_back(block);
  blocks_[block] = {loop, true};
}

void Loops::compute(const Body& body, const Cfg& cfg) {
  clear(body);
  outermost_.clear();
  isReducible_ = true;
  for (const BlockId header : std::views::reverse(cfg.order())) {
    for (const BlockId source : cfg.predecessors(header)) {
      if (cfg.position(source) < cfg.position(header)) continue;
      if (cfg.dominates(header, source)) {
        work_.push_back(source);
      } else {
        isReducible_ = false;
      }
    }
    if (work_.empty()) continue;
    const u32 loop = loops_.size();
    loops_.push_back({.blockCount = 1});
    outermost_.push_back(loop);
    addEntry(loop, header, cfg.predecessors(header).size() - work_.size());
    gatherBlocks(cfg, loop);
  }
}

/// Walks backwards from the sources of the back edges in `work_`, taking each inner loop in one step.
void Loops::gatherBlocks(const Cfg& cfg, u32 loop) {
  while (!work_.empty()) {
    BlockId block = work_.back();
    work_.pop_back();
    if (u32 inner = innermost(block); inner == kNone) {
      blocks_[block].loop = loop;
      ++loops_[loop].blockCount;
    } else {
      while (outermost_[inner] != inner) inner = outermost_[inner] = outermost_[outermost_[inner]];
      if (inner == loop) continue;
      outermost_[inner] = loops_[inner].parent = loop;
      loops_[loop].blockCount += loops_[inner].blockCount;
      block = entries(inner)[0];
    }
    work_.insert(work_.end(), cfg.predecessors(block).begin(), cfg.predecessors(block).end());
  }
}

/// Kosaraju's algorithm, once for each loop.
class Loops::ComponentFinder {
 public:
  ComponentFinder(const Body& body, const Cfg& cfg, Loops& loops)
      : body_(body), cfg_(cfg), loops_(loops), open_(body.blocks.size()) {}

  /// False if they nest more than `depth` deep.
  bool findChildren(u32 parent, std::span<const BlockId> members, unsigned depth) {
    const std::vector<BlockId> order = postOrder(members);
    for (const BlockId block : order) open_[block] = true;
    std::vector<std::vector<BlockId>> children;
    for (const BlockId root : std::views::reverse(order)) {
      if (!open_[root]) continue;
      std::vector<BlockId> component = takeAncestors(root);
      if (component.size() > 1 || std::ranges::count(body_.successors(root), root) != 0)
        children.push_back(std::move(component));
    }
    return std::ranges::all_of(children, [&](const std::vector<BlockId>& child) {
      return depth != 0 && findChildren(addLoop(parent, child), child, depth - 1);
    });
  }

 private:
  std::vector<BlockId> postOrder(std::span<const BlockId> members) {
    for (const BlockId block : members) open_[block] = !loops_.isEntry(block);
    std::vector<BlockId> order;
    std::vector<std::pair<BlockId, u32>> stack;
    const auto visit = [&](BlockId block) {
      if (open_[block]) stack.emplace_back(block, 0);
      open_[block] = false;
    };
    for (const BlockId root : members) {
      for (visit(root); !stack.empty();) {
        auto& [block, next] = stack.back();
        if (next < body_.successors(block).size()) {
          visit(body_.successors(block)[next++]);
        } else {
          order.push_back(block);
          stack.pop_back();
        }
      }
    }
    return order;
  }

  std::vector<BlockId> takeAncestors(BlockId root) {
    std::vector<BlockId> found{root};
    open_[root] = false;
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (const BlockId source : cfg_.predecessors(found[i])) {
        if (open_[source]) found.push_back(source);
        open_[source] = false;
      }
    }
    return found;
  }

  u32 addLoop(u32 parent, std::span<const BlockId> members) {
    const u32 loop = loops_.loops_.size();
    loops_.loops_.push_back({parent, static_cast<u32>(members.size())});
    for (const BlockId block : members) loops_.blocks_[block].loop = loop;
    for (const BlockId block : members) {
      const u32 entering = std::ranges::count_if(
          cfg_.predecessors(block), [&](BlockId source) { return loops_.innermost(source) != loop; });
      if (entering != 0) loops_.addEntry(loop, block, entering);
    }
    return loop;
  }

  const Body& body_;
  const Cfg& cfg_;
  Loops& loops_;
  std::vector<bool> open_;  // Still to be visited by the walk in progress.
};

bool Loops::computeWithIrreducible(const Body& body, const Cfg& cfg, unsigned maxDepth) {
  compute(body, cfg);
  if (!isReducible_) {
    clear(body);
    return ComponentFinder(body, cfg, *this).findChildren(kNone, cfg.order(), maxDepth);
  }
  std::vector<u32> depths(loops_.size());
  for (std::size_t loop = loops_.size(); loop-- > 0;) {
    depths[loop] = loops_[loop].parent == kNone ? 1 : depths[loops_[loop].parent] + 1;
    if (depths[loop] > maxDepth) return false;
  }
  return true;
}

}  // namespace lockstep::ir
