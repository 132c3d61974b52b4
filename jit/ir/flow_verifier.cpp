#include "jit/ir/flow_verifier.h"

#include <algorithm>

namespace lockstep::ir {

void FlowVerifier::checkBlocks(const Body& body) {
  std::size_t placed = 0;
  stamps_.assign(body.blocks.size(), 0);
  for (u32 i = 1; i < body.insts.size(); ++i) {
    const Inst& inst = body.insts[i];
    placed += inst.block != kNone ? 1 : 0;
    if (!hasTrait(inst.op, kTerminator)) continue;
    require(stamps_[inst.block]++ == 0, Value{i}, "a block has two terminators");
  }
  require(std::ranges::count(stamps_, 0U) == 0, kNoValue, "a block has no terminator");
  require(placed == body.order.size(), kNoValue, "the body is not sealed");
  if (stage_ == Stage::Lowered) findPositions(body);
  for (BlockId block = 0; block < body.blocks.size(); ++block) {
    const Value terminator = body.instsOf(block).back();
    for (const BlockId next : body.successors(block)) {
      require(next < body.blocks.size(), terminator, "a successor does not exist");
      require(next != 0, terminator, "nothing may branch to the entry block");
    }
  }
}

void FlowVerifier::findPositions(const Body& body) {
  positions_.assign(body.insts.size(), kNone);
  u32 position = 0;
  for (BlockId block = 0; block < body.blocks.size(); ++block) {
    require(body.blocks[block].firstInst == position && body.blocks[block].instCount != 0 &&
                position + body.blocks[block].instCount <= body.order.size(),
            kNoValue, "the body is not sealed");
    bool allowsPhis = true;
    for (const Value value : body.instsOf(block)) {
      require(
          index(value) < body.insts.size() && body[value].block == block && positions_[index(value)] == kNone,
          kNoValue, "a block lists an instruction twice, or one that is not its own");
      require(allowsPhis || body[value].op != Op::Phi, value, "a phi follows another kind of instruction");
      allowsPhis = body[value].op == Op::Phi;
      positions_[index(value)] = position++;
    }
    require(hasTrait(body.terminator(block).op, kTerminator), body.instsOf(block).back(),
            "an instruction follows the terminator");
  }
}

void FlowVerifier::findEdges(const Body& body) {
  const u32 count = body.blocks.size();
  firstEdge_.assign(count + 1, 0);
  for (BlockId block = 0; block < count; ++block) {
    for (const BlockId next : body.successors(block)) ++firstEdge_[next];
  }
  for (BlockId block = 0; block < count; ++block) firstEdge_[block + 1] += firstEdge_[block];
  sources_.resize(firstEdge_[count]);
  for (BlockId block = 0; block < count; ++block) {
    for (const BlockId next : body.successors(block)) sources_[--firstEdge_[next]] = block;
  }
  stamps_.assign(count, 0);
}

void FlowVerifier::checkPhi(const Body& body, Value phi) {
  const Inst& inst = body[phi];
  const std::span<const Value> values = body.operands(inst);
  require(index(inst.args[2]) + values.size() <= body.blockLists.size(), phi, "blocks are missing");
  const std::span<const BlockId> blocks = body.incomingBlocks(inst);

  const u32 awaited = 2 * index(phi);
  const u32 seen = awaited + 1;
  const auto isNeeded = [&](BlockId source) { return stage_ == Stage::AsRead || cfg_.reachable(source); };
  std::size_t missing = 0;
  for (u32 edge = firstEdge_[inst.block]; edge < firstEdge_[inst.block + 1]; ++edge) {
    missing += stamps_[sources_[edge]] != awaited && isNeeded(sources_[edge]) ? 1 : 0;
    stamps_[sources_[edge]] = awaited;
  }
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const BlockId source = blocks[i];
    require(source < stamps_.size() && stamps_[source] != seen, phi,
            "this phi names a block twice, or a missing one");
    require(stamps_[source] == awaited, phi, "this phi names a block that does not branch here");
    stamps_[source] = seen;
    missing -= isNeeded(source) ? 1 : 0;
    const BlockId home = body[values[i]].block;
    require(
        home == kNone || !cfg_.reachable(source) || (cfg_.reachable(home) && cfg_.dominates(home, source)),
        phi, "a value of this phi is not defined on every path to the block that it comes from");
  }
  require(missing == 0, phi, "this phi lacks a value for a block that branches here");
}

void FlowVerifier::checkValues(const Body& body) {
  findEdges(body);
  cfg_.compute(body);
  cfg_.computeDominators();
  for (u32 i = 1; i < body.insts.size(); ++i) {
    const Inst& inst = body.insts[i];
    const Value user{i};
    if (inst.op == Op::Phi) {
      checkPhi(body, user);
      continue;
    }
    if (inst.block == kNone || !cfg_.reachable(inst.block)) continue;
    for (const Value operand : body.operands(inst)) {
      const Inst& definition = body[operand];
      if (definition.block == inst.block) {
        require(comesBefore(operand, user) || definition.op == Op::Phi || hasTrait(inst.op, kTerminator),
                user, "an operand is used before it is defined");
      } else if (definition.block != kNone) {
        require(cfg_.reachable(definition.block) && cfg_.dominates(definition.block, inst.block), user,
                "an operand is not defined on every path to this instruction");
      }
    }
  }
}

}  // namespace lockstep::ir
