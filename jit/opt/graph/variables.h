#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// Values that are assigned more than once. A pass reads and writes them while it walks the blocks, each from
/// its top, and `finish` makes the phis.
class Variables {
 public:
  explicit Variables(Graph& graph) : g_(graph) {}

  u32 add(Type type);
  void write(u32 variable, BlockId block, Value value);
  Value read(u32 variable, BlockId block);
  Value readAtEnd(u32 variable, BlockId block);
  /// The graph's control flow must be settled. It settles the rest.
  void finish();

 private:
  struct Event {
    enum class Kind : u8 { Write, ReadAtEntry, ReadAtEnd };
    Kind kind;
    BlockId block;
    Value value;
    u32 previous;
  };
  struct Variable {
    Type type;
    BlockId block = kNone;  // Where `value` is the current one.
    Value value = kNoValue;
    u32 lastEvent = kNone;
    bool isRead = false;
  };

  Value record(u32 variable, Event::Kind kind, BlockId block, Value value);

  Graph& g_;
  std::vector<Variable> variables_;
  std::vector<Event> events_;
};

/// Copies blocks. A copy keeps the operands of its original, and both define the same variable, so the graph
/// is out of SSA form until `finish`. Copies may be copied again.
class Duplicator {
 public:
  explicit Duplicator(Graph& graph) : g_(graph) {}

  /// Gives a copy for each block. Edges between the blocks lead to the copies, and other edges out of them
  /// lead where they did. Nothing leads in yet, but the phis keep the inputs for such edges.
  std::vector<BlockId> copy(std::span<const BlockId> blocks);
  /// From the cursor on, each original stands for its value. All values are read first.
  void redefine(std::span<const std::pair<Value, Value>> originalsAndValues);
  /// Settles the graph. Returns whether anything was copied.
  bool finish();

 private:
  void join(Value original, Value copy);

  Graph& g_;
  Variables variables_{g_};
  std::vector<u32> variableOf_;
  std::vector<BlockId> copyOf_;
  bool hasCopied_ = false;
};

}  // namespace lockstep::opt
