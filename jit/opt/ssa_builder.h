#pragma once

#include "jit/ir/builder.h"
#include "jit/ir/cfg.h"

namespace lockstep::opt {

/// Puts variables into SSA form, one after the other. It appends phis and undefs to the body.
class SsaBuilder {
 public:
  /// `cfg` must have its dominators.
  SsaBuilder(ir::Body& body, const ir::Cfg& cfg);

  void begin(ir::Type type);
  /// A block's last definition counts. All come before the first of the two queries below.
  void define(ir::BlockId block, ir::Value value);
  /// kNoValue if the block has defined nothing so far.
  ir::Value latestIn(ir::BlockId block) { return valuesOf(block).exit; }

  ir::Value atEntry(ir::BlockId block);
  ir::Value atEnd(ir::BlockId block);
  /// Ends the variable.
  void fillPhis();
  const std::vector<ir::Value>& phis() const { return phis_; }

 private:
  /// Valid while `variable` is the current one.
  struct BlockValues {
    u32 variable = 0;
    bool isJoin = false;
    ir::Value phi = ir::kNoValue;
    ir::Value exit = ir::kNoValue;
  };
  using ReachingDefinition = std::pair<u32, ir::BlockId>;  // From this place in the dominator tree on.

  BlockValues& valuesOf(ir::BlockId block);
  void findReachingDefinitions();
  ir::Value phiAt(ir::BlockId block);

  ir::Builder builder_;
  const ir::Cfg& cfg_;
  std::vector<std::vector<ir::BlockId>> frontiers_;
  std::vector<BlockValues> blocks_;
  std::vector<ir::BlockId> changes_;
  std::vector<ir::BlockId> open_;
  std::vector<ReachingDefinition> reaching_;
  std::vector<ir::Value> phis_;
  std::vector<ir::Value> inputs_;
  std::size_t filled_ = 0;
  u32 variable_ = 0;
  ir::Type type_;
};

}  // namespace lockstep::opt
