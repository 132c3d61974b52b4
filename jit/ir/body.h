#pragma once

#include <span>
#include <string>
#include <vector>

#include "jit/ir/inst.h"

namespace lockstep::ir {

struct Block {
  u32 firstInst = 0;
  u32 instCount = 0;
  u32 firstSuccessor = 0;
  u32 successorCount = 0;
};

/// The instructions from `firstInst` to the next run's were made for one of the module's `sourceLines`.
struct LocationRun {
  u32 firstInst = 0;
  u32 location = 0;
};

/// Instructions and the flat pools that they point into. Spans last until the body next grows.
///
/// Instructions are appended in any order and name their block. `seal` then lists each block's: phis, the
/// others in the order of their making, and the terminator. Block 0 is the entry.
struct Body {
  const Inst& operator[](Value value) const { return insts[index(value)]; }
  Inst& operator[](Value value) { return insts[index(value)]; }
  Type typeOf(Value value) const { return (*this)[value].type; }

  std::span<const Value> operands(const Inst& inst) const {
    const u8 count = info(inst.op).operands;
    if (count != kList) return {inst.args.data(), count};
    return {valueLists.data() + index(inst.args[0]), index(inst.args[1])};
  }
  std::span<Value> operands(Inst& inst) {
    const std::span<const Value> list = static_cast<const Body&>(*this).operands(inst);
    return {const_cast<Value*>(list.data()), list.size()};
  }
  /// A call's operands without the callee.
  std::span<const Value> arguments(const Inst& inst) const {
    return operands(inst).subspan(inst.op == Op::Call ? 1 : 0);
  }
  /// The result's attributes, then each argument's. Empty without kHasAttributes.
  std::span<const Attributes> attributes(const Inst& inst) const {
    if (!inst.has(kHasAttributes)) return {};
    return {attributeLists.data() + index(inst.args[2]),
            inst.op == Op::Load ? 1 : 1 + arguments(inst).size()};
  }
  std::span<const BlockId> incomingBlocks(const Inst& phi) const {
    return {blockLists.data() + index(phi.args[2]), index(phi.args[1])};
  }
  std::span<const i32> shuffleMask(const Inst& shuffle) const {
    return {laneLists.data() + shuffle.imm, shuffle.type.lanes()};
  }
  /// Least significant first. Bits above the type's width are zero.
  std::span<const u64> words(const Inst& wide) const {
    return {wordLists.data() + wide.imm, divideUp(wide.type.bits(), 64)};
  }
  std::string_view bytes(const Inst& inst) const {
    return std::string_view(byteLists).substr(inst.imm, inst.constant());
  }

  std::span<const Value> instsOf(BlockId block) const {
    return {order.data() + blocks[block].firstInst, blocks[block].instCount};
  }
  std::span<const BlockId> successors(BlockId block) const {
    return {blockLists.data() + blocks[block].firstSuccessor, blocks[block].successorCount};
  }
  const Inst& terminator(BlockId block) const { return (*this)[instsOf(block).back()]; }

  /// An index into the module's `sourceLines`, where 0 is unknown.
  u32 locationOf(Value value) const;
  /// Gives the location of the instructions appended from now until `seal`.
  void setLocation(u32 location);

  void seal();
  /// Empties the body but keeps its memory.
  void clear();

  std::vector<Inst> insts = std::vector<Inst>(1);
  std::vector<Block> blocks;
  std::vector<Value> order;

  std::vector<Value> valueLists;
  std::vector<BlockId> blockLists;
  std::vector<Attributes> attributeLists;
  std::vector<i32> laneLists;
  std::vector<u64> wordLists;
  std::string byteLists;
  std::vector<LocationRun> locations;  ///< Empty unless lines were asked for.
};

}  // namespace lockstep::ir
