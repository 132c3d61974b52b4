#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

struct Loop {
  /// Whether it is innermost, and has a preheader and one latch.
  bool isSimple() const { return !blocks.empty() && preheader != kNone && latch != kNone; }

  BlockId header = kNone;
  BlockId preheader = kNone;
  BlockId latch = kNone;
  u32 parent = kNone;
  u32 first = 0;  ///< With `count`, the range of its own number and those inside it, in a pre-order.
  u32 count = 1;
  std::vector<BlockId> blocks;  ///< In order. Only an innermost loop without other cycles lists them.
};

/// The loops of a settled graph. Blocks that are added later are in none.
class LoopForest {
 public:
  explicit LoopForest(Graph& graph);

  std::span<const Loop> all() const { return loops_; }
  /// Null outside all loops.
  const Loop* innermost(BlockId block) const {
    return block < blockCount_ && source_.innermost(block) != kNone ? &loops_[source_.innermost(block)]
                                                                    : nullptr;
  }
  const Loop* parentOf(const Loop& loop) const {
    return loop.parent != kNone ? &loops_[loop.parent] : nullptr;
  }
  bool contains(const Loop& loop, BlockId block) const {
    const Loop* inner = innermost(block);
    return inner != nullptr && inner->first - loop.first < loop.count;
  }
  bool isInvariant(const Loop& loop, Value value) const { return !contains(loop, g_[value].block); }
  bool isExiting(const Loop& loop, BlockId block) const;

 private:
  const Graph& g_;
  const ir::Loops& source_;
  std::vector<Loop> loops_;
  std::size_t blockCount_;
};

/// Which values are used outside their innermost loops. What a pass builds for one loop may use more of an
/// earlier one, since folds look through operands. The forest lists later loops first, so `update` finds that
/// in time.
class LiveOuts {
 public:
  LiveOuts(const Graph& graph, const LoopForest& forest)
      : g_(graph), forest_(forest), isLiveOut_(graph.valueCount()) {}

  /// Takes in the instructions that were made since the last call.
  void update();
  bool contains(Value value) const { return isLiveOut_[index(value)]; }

 private:
  const Graph& g_;
  const LoopForest& forest_;
  std::vector<bool> isLiveOut_;
  u32 next_ = 1;
};

}  // namespace lockstep::opt
