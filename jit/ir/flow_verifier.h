#pragma once

#include "jit/ir/cfg.h"
#include "jit/ir/complaint.h"

namespace lockstep::ir {

/// The checks that do not depend on types, for IR before and after lowering. They need each instruction's
/// operands and block to exist. A fault is thrown, for `complaintOf`.
class FlowVerifier {
 public:
  /// In lowered IR a pass may have reordered a block, and a phi may ignore an unreachable predecessor.
  enum class Stage : u8 { AsRead, Lowered };

  explicit FlowVerifier(Stage stage) : stage_(stage) {}

  /// The body is sealed, and each block has one terminator, whose successors exist.
  void checkBlocks(const Body& body);
  /// Each phi matches its block's predecessors, and each definition dominates its uses. The blocks must have
  /// passed.
  void checkValues(const Body& body);

 private:
  void findEdges(const Body& body);
  void findPositions(const Body& body);
  bool comesBefore(Value first, Value second) const {
    return stage_ == Stage::AsRead ? first < second : positions_[index(first)] < positions_[index(second)];
  }
  void checkPhi(const Body& body, Value phi);

  Stage stage_;
  Cfg cfg_;
  std::vector<u32> firstEdge_;  // For each block, where `sources_` has its predecessors, reachable or not.
  std::vector<BlockId> sources_;
  std::vector<u32> positions_;  // Lowered only: each value's in the body's order.
  std::vector<u32> stamps_;     // By block.
};

}  // namespace lockstep::ir
