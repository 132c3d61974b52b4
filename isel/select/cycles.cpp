#include "isel/select/cycles.h"

#include <algorithm>
#include <ranges>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::BlockId;

constexpr unsigned kMaxDepth = 256;

/// Kosaraju's algorithm, once for each cycle.
class Finder {
 public:
  Finder(const ir::Body& body, const ir::Cfg& cfg, Cycles& cycles)
      : body_(body), cfg_(cfg), cycles_(cycles), open_(body.blocks.size()) {}

  void findChildren(u32 parent, std::span<const BlockId> members, unsigned depth) {
    if (depth > kMaxDepth) unsupported(cat("loops nested more than ", kMaxDepth, " deep on a GPU"));
    const std::vector<BlockId> order = postOrder(members);
    for (const BlockId block : order) open_[block] = true;
    std::vector<std::vector<BlockId>> children;
    for (const BlockId root : std::views::reverse(order)) {
      if (!open_[root]) continue;
      std::vector<BlockId> component = takeAncestors(root);
      if (component.size() > 1 || std::ranges::count(body_.successors(root), root) != 0)
        children.push_back(std::move(component));
    }
    for (const std::vector<BlockId>& child : children)
      findChildren(addCycle(parent, child), child, depth + 1);
  }

 private:
  std::vector<BlockId> postOrder(std::span<const BlockId> members) {
    for (const BlockId block : members) open_[block] = !cycles_.isEntry[block];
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

  u32 addCycle(u32 parent, std::span<const BlockId> members) {
    const auto id = static_cast<u32>(cycles_.all.size());
    Cycles::Cycle& cycle = cycles_.all.emplace_back(Cycles::Cycle{parent});
    for (const BlockId block : members) cycles_.innermost[block] = id;
    for (const BlockId block : members) {
      const auto entering = std::ranges::count_if(
          cfg_.predecessors(block), [&](BlockId source) { return cycles_.innermost[source] != id; });
      if (entering == 0) continue;
      cycle.entries.push_back(block);
      cycle.enteringEdges += entering;
      cycles_.isEntry[block] = true;
    }
    return id;
  }

  const ir::Body& body_;
  const ir::Cfg& cfg_;
  Cycles& cycles_;
  std::vector<bool> open_;  // Still to be visited by the walk in progress.
};

}  // namespace

Cycles::Cycles(const ir::Body& body, const ir::Cfg& cfg)
    : innermost(body.blocks.size(), kNone), isEntry(body.blocks.size()) {
  Finder(body, cfg, *this).findChildren(kNone, cfg.order(), 0);
}

}  // namespace lockstep::isel
