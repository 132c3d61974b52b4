// A variable changes in the blocks that define it, and at the joins in their iterated dominance frontier
// (Cytron and others). Any other block sees the value of the nearest change that dominates it, its reaching
// definition, which a binary search finds. A phi is made only when a use needs it. So a variable costs
// nothing in the blocks that it merely lives through.
#include "jit/opt/ssa_builder.h"

#include <algorithm>
#include <utility>

namespace lockstep::opt {

using ir::BlockId;
using ir::kNoValue;
using ir::Value;

SsaBuilder::SsaBuilder(ir::Body& body, const ir::Cfg& cfg)
    : builder_(body), cfg_(cfg), frontiers_(body.blocks.size()), blocks_(body.blocks.size()) {
  for (const BlockId join : cfg_.order()) {
    for (BlockId block : cfg_.predecessors(join)) {
      for (; block != cfg_.immediateDominator(join); block = cfg_.immediateDominator(block)) {
        if (!frontiers_[block].empty() && frontiers_[block].back() == join) break;
        frontiers_[block].push_back(join);
      }
    }
  }
}

SsaBuilder::BlockValues& SsaBuilder::valuesOf(BlockId block) {
  if (blocks_[block].variable != variable_) blocks_[block] = {variable_};
  return blocks_[block];
}

void SsaBuilder::begin(ir::Type type) {
  ++variable_;
  type_ = type;
  changes_.clear();
  reaching_.clear();
}

void SsaBuilder::define(BlockId block, Value value) {
  if (std::exchange(valuesOf(block).exit, value) == kNoValue && cfg_.reachable(block))
    changes_.push_back(block);
}

/// Adds the joins to `changes_`, and finds which of them all reaches each stretch of the dominator tree.
void SsaBuilder::findReachingDefinitions() {
  if (!reaching_.empty()) return;
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    for (const BlockId join : frontiers_[changes_[i]]) {
      BlockValues& values = valuesOf(join);
      if (!std::exchange(values.isJoin, true) && values.exit == kNoValue) changes_.push_back(join);
    }
  }
  std::ranges::sort(changes_, {}, [&](BlockId block) { return cfg_.subtree(block).first; });
  reaching_.assign({{0, kNone}});
  open_.assign({kNone});
  const auto closeUpTo = [&](u32 place) {
    while (open_.back() != kNone && cfg_.subtree(open_.back()).second <= place) {
      const u32 end = cfg_.subtree(open_.back()).second;
      open_.pop_back();
      reaching_.emplace_back(end, open_.back());
    }
  };
  for (const BlockId block : changes_) {
    closeUpTo(cfg_.subtree(block).first);
    reaching_.emplace_back(cfg_.subtree(block).first, open_.emplace_back(block));
  }
  closeUpTo(kNone);
}

Value SsaBuilder::phiAt(BlockId block) {
  Value& phi = valuesOf(block).phi;
  if (phi != kNoValue) return phi;
  builder_.setBlock(block);
  return phi = phis_.emplace_back(builder_.phi(type_));
}

Value SsaBuilder::atEnd(BlockId block) {
  findReachingDefinitions();
  const BlockId definition = std::prev(std::ranges::upper_bound(reaching_, cfg_.subtree(block).first, {},
                                                                &ReachingDefinition::first))
                                 ->second;
  if (definition == kNone) return builder_.undef(type_);
  return valuesOf(definition).exit != kNoValue ? valuesOf(definition).exit : phiAt(definition);
}

Value SsaBuilder::atEntry(BlockId block) {
  if (cfg_.predecessors(block).empty()) return builder_.undef(type_);
  findReachingDefinitions();
  return valuesOf(block).isJoin ? phiAt(block) : atEnd(cfg_.immediateDominator(block));
}

void SsaBuilder::fillPhis() {
  for (; filled_ < phis_.size(); ++filled_) {
    const std::span<const BlockId> sources = cfg_.predecessors(builder_.body()[phis_[filled_]].block);
    inputs_.clear();
    for (const BlockId source : sources) inputs_.push_back(atEnd(source));
    builder_.setIncoming(phis_[filled_], inputs_, sources);
  }
}

}  // namespace lockstep::opt
