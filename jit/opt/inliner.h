#pragma once

#include <functional>

#include "jit/opt/rewriter.h"

namespace lockstep::opt {

/// The most instructions that inlining may grow a function to.
inline constexpr std::size_t kMaxInlinedSize = 4'000'000;

/// Inlines one level of calls. Run it again for the calls that this brings in.
class Inliner : public Rewriter {
 public:
  /// Gives the lowered body of a callee that is to be inlined, or null.
  using Bodies = std::function<const ir::Function*(ir::GlobalId)>;

  Inliner(Folder& folder, Bodies bodies) : Rewriter(folder), bodies_(std::move(bodies)), callee_(folder) {}

  /// The body to inline at `call`, or null.
  const ir::Function* calleeOf(const ir::Function& caller, const Inst& call) const;

 private:
  void visit(Value value, const Inst& inst) override;

  Bodies bodies_;
  Rewriter callee_;
  Values results_;  // Of the latest call, in reverse, if it was inlined.
};

}  // namespace lockstep::opt
