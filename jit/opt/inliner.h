#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "jit/opt/rewriter.h"

namespace lockstep::opt {

/// The most instructions that inlining may grow a function to.
inline constexpr std::size_t kMaxInlinedSize = 4'000'000;

/// Inlines calls depth first, in one replay, so each instruction of the result is made once. The calls in
/// progress are a stack of paused rewriters, since a chain of calls may be longer than the host's stack
/// allows.
class Inliner {
 public:
  /// Gives the lowered body of a callee that is to be inlined within so many others, or null.
  using Bodies = std::function<const ir::Function*(ir::GlobalId, std::size_t depth)>;

  Inliner(Folder& folder, Bodies bodies);
  Inliner(const Inliner&) = delete;
  Inliner& operator=(const Inliner&) = delete;
  ~Inliner();

  bool hasWork(const ir::Function& caller) const;
  /// Returns the `Need`s of `to`.
  unsigned run(const ir::Function& from, ir::Function& to);
  /// Whether the last run came to a recursive call. It left that one and all later ones as they were.
  bool metRecursion() const { return metRecursion_; }

 private:
  class Level;

  const ir::Function* bodyFor(const Inst& call, Inst target, std::size_t depth) const;
  bool mayEnter(const ir::Function* callee, bool isThroughPointer);

  Folder& folder_;
  Bodies bodies_;
  std::vector<std::unique_ptr<Level>> levels_;  // The caller, and then the callees up to `depth_`.
  std::size_t depth_ = 0;
  std::unordered_map<const ir::Function*, unsigned> inProgress_;
  bool metRecursion_ = false;
};

}  // namespace lockstep::opt
