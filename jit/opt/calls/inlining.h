#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// What the inliner knows beyond one function.
struct InliningState {
  /// By global: whether only one place names it, and nothing outside the module needs it.
  std::vector<bool> hasOneUse;
  /// How many more instructions may be copied. Calls that cost more than their callees are free.
  i64 budget = 0;
};

/// Inlines the calls that are worth it, and decides against the others for good.
bool inlineCalls(Graph& g, InliningState& state);

struct CallSite {
  Value call;
  const ir::Function* callee;
};
/// Replaces the calls by their callees' bodies. Those of one block must come in their order.
void expandCalls(Graph& g, std::span<const CallSite> sites);

/// What callers can know of the graph's function, but for its body.
Summary summarise(Graph& g);
/// Whether its body means the same within another function.
bool isInlinable(const Graph& g);

}  // namespace lockstep::opt
