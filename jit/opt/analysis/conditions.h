#pragma once

#include <optional>

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// What the branches that dominate a block say about values, for a walk down the dominator tree.
class Conditions {
 public:
  explicit Conditions(Graph& graph) : g_(graph) {}

  /// Blocks must come in a pre-order of the tree.
  void enter(BlockId block);

  /// The constant that the value is known to equal, or else itself.
  Value refined(Value value) const {
    if (index(value) >= latest_.size() || latest_[index(value)] == kNone) return value;
    const Relation& relation = relations_[latest_[index(value)]];
    return relation.cond == Cond::Eq && g_[relation.other].op == Op::Const ? relation.other : value;
  }
  std::optional<bool> decide(Cond cond, Value left, Value right) const;
  bool isNonNegative(Value value) const { return rangeOf(value).least >= 0; }
  /// Those of kNsw and kNuw that hold for adding the constant.
  u16 wrapFlags(Value value, i64 addend) const;

 private:
  struct Relation {
    Value subject;
    Cond cond;
    Value other;
    u32 previous;  // Of the same subject.
  };
  struct Range {
    i64 least;
    i64 most;
    u64 low;  // As unsigned numbers.
    u64 high;
  };

  void assume(Value condition, bool holds, unsigned depth);
  void relate(Value subject, Cond cond, Value other);
  Range rangeFromFacts(Value value) const;
  Range rangeOf(Value value) const;

  Graph& g_;
  std::vector<Relation> relations_;
  std::vector<u32> latest_;
  std::vector<std::pair<BlockId, u32>> scopes_;  // A block, and how many relations there were before it.
};

}  // namespace lockstep::opt
