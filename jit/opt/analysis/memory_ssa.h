#pragma once

#include "jit/opt/analysis/aliasing.h"

namespace lockstep::opt {

/// Memory as one variable in SSA form. A state is what an instruction that writes leaves, or what merges at a
/// join. Each query has a budget, and errs on the safe side beyond it. Instructions may be removed meanwhile.
class MemorySsa {
 public:
  using State = u32;

  MemorySsa(const Graph& graph, const Aliasing& aliasing);

  State atEntry(BlockId block) const { return blocks_[block].entry; }
  /// The state after `inst`, for a walk down its block that is at `before`.
  State after(State before, Value inst) const {
    return index(inst) < madeBy_.size() && madeBy_[index(inst)] != kNone ? madeBy_[index(inst)] : before;
  }
  /// Whether nothing writes to the location between the two. The place of `earlier` must dominate the
  /// other's.
  bool isUnchanged(const Location& location, State earlier, State later);
  /// Whether nothing in the loop does. Its address must be the same in each round.
  bool isUnchangedInLoop(const Location& location, BlockId header);
  /// The same in two states only if the rounding mode is.
  State roundingOf(State state) const { return states_[state].rounding; }
  bool changesRounding(BlockId header) const { return roundingOf(atEntry(header)) == atEntry(header); }

 private:
  struct Node {
    Value writer = kNoValue;  // None for a merge.
    u32 previous = 0;         // For a merge, its block.
    State rounding = 0;
    u32 visit = 0;
  };
  struct BlockStates {
    State entry = 0;
    State exit = 0;
  };

  void findRoundings();
  /// Whether nothing writes on the paths from `stop` to the states in `work_`.
  bool isClear(const Location& location, State stop);

  const Graph& g_;
  const Aliasing& aliasing_;
  std::vector<Node> states_;
  std::vector<BlockStates> blocks_;
  std::vector<State> madeBy_;
  std::vector<State> work_;
  u32 visit_ = 0;
};

}  // namespace lockstep::opt
