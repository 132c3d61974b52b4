#pragma once

#include <map>
#include <optional>

#include "jit/opt/loops/loop_forest.h"

namespace lockstep::opt {

/// A value that is `start + round * step` in each round of a loop, wrapping as its type does.
struct Recurrence {
  Value start;
  Value step;  ///< An integer, also for a pointer.
};

/// How often the latch jumps back, if no other exit is taken.
struct TripCount {
  Value backEdges;  ///< Unsigned.
  bool isExact;     ///< Otherwise the loop may go on after that, since its counter wraps.
};

/// The linear values of one simple loop. What describes them is built at the end of the block `home`, and
/// left for the removal of dead code if nobody wants it. Queries leave the cursor there.
class Recurrences {
 public:
  Recurrences(Graph& graph, const LoopForest& forest, const Loop& loop)
      : home(loop.preheader), g_(graph), forest_(forest), loop_(loop) {}

  std::optional<Recurrence> of(Value value);
  std::optional<TripCount> tripCount();
  /// The value in that round, built at the cursor.
  Value at(const Recurrence& recurrence, Value round);
  /// An i1: whether the integer gets through so many steps without wrapping. Its step must be a constant.
  Value staysInRange(const Recurrence& recurrence, Value steps, bool bySign);

  BlockId home;
  /// If set, extensions of recurrences count as linear, and are listed for the caller to test.
  struct Assumption {
    Recurrence narrow;
    bool bySign;
  };
  std::vector<Assumption>* assumptions = nullptr;

 private:
  std::optional<Recurrence> find(Value value, unsigned depth);
  std::optional<Recurrence> derive(Value value, unsigned depth);
  std::optional<Recurrence> ofPhi(Value phi);

  Graph& g_;
  const LoopForest& forest_;
  const Loop& loop_;
  std::map<Value, Recurrence> known_;
};

/// The constant step of a recurrence, or 0.
inline i64 constantStep(const Graph& g, const Recurrence& recurrence) {
  return isSmallConstant(g[recurrence.step]) && fitsSigned(g[recurrence.step].constant(), 32)
             ? g[recurrence.step].constant()
             : 0;
}

}  // namespace lockstep::opt
