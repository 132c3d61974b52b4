#pragma once

#include <algorithm>
#include <set>
#include "jit/opt/analysis/aliasing.h"
#include "jit/opt/loops/recurrences.h"

namespace lockstep::opt {

/// How a loop is to run several rounds at once, one in each lane.
struct VectorPlan {
  struct Reduction {
    Value phi;
    Value result;
    Op op;
  };
  struct Access {
    enum class Kind : u8 {
      Forward,
      Backward,
      Scattered,  ///< A load for each lane.
    };
    Value inst;
    Kind kind;
    Recurrence address;
    u64 size;
    bool isMasked;
  };

  const Access& accessOf(Value inst) const { return *std::ranges::find(accesses, inst, &Access::inst); }

  Value backEdges = kNoValue;
  unsigned lanes = 0;
  unsigned parts = 1;       ///< So many vectors in each round of the new loop.
  std::set<Value> widened;  ///< What is computed in vectors.
  std::vector<Reduction> reductions;
  std::vector<Access> accesses;  ///< In their order.
  /// Pairs of accesses that may overlap, the earlier one first. A test before the loop decides.
  std::vector<std::pair<u32, u32>> conflicts;
  std::vector<Recurrences::Assumption> assumptions;
};

/// Empty if the loop cannot be vectorised, or would gain nothing.
std::optional<VectorPlan> planVectors(Graph& g, const LoopForest& forest, const Aliasing& aliasing,
                                      const Loop& loop, Recurrences& recurrences, const LiveOuts& liveOuts);

}  // namespace lockstep::opt
