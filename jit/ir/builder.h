#pragma once

#include <initializer_list>

#include "jit/ir/body.h"
#include "jit/ir/intrinsics.h"

namespace lockstep::ir {

struct Function;

/// Appends instructions exactly as asked: it neither folds nor checks. With no current block, pure
/// instructions become constant expressions. Lists passed in must not point into the body itself.
class Builder {
 public:
  explicit Builder(Body& body) : body_(&body) {}

  Body& body() const { return *body_; }
  BlockId addBlock();
  BlockId currentBlock() const { return block_; }
  void setBlock(BlockId block) { block_ = block; }

  /// Appends `inst` to the current block.
  Value append(Inst inst) {
    inst.block = block_;
    return appendFloating(inst);
  }
  /// Appends `inst` to the block that it names, which for a constant is none.
  Value appendFloating(const Inst& inst) {
    body_->insts.push_back(inst);
    return static_cast<Value>(body_->insts.size() - 1);
  }
  void setOperandList(Inst& inst, std::span<const Value> operands);
  void setAttributes(Inst& inst, std::span<const Attributes> attributes);

  /// Wraps `value` to the type's width. For a float, `value` is the bits.
  Value constant(Type type, i64 value);
  /// A scalar of any width, least significant word first. Gives a Const where one can hold it.
  Value wideConstant(Type type, std::span<const u64> words);
  Value zero(Type type);
  Value undef(Type type) { return appendFloating({.op = Op::Undef, .type = type}); }
  Value poison(Type type) { return appendFloating({.op = Op::Poison, .type = type}); }
  Value bytes(Type type, std::string_view data);
  Value global(GlobalId id, Type pointer = kPtr) {
    return appendFloating({.op = Op::Global, .type = pointer, .imm = id});
  }
  Value constantAggregate(Type type, std::span<const Value> members);

  Value binary(Op op, Value left, Value right, u16 flags = 0);
  Value unary(Op op, Type type, Value operand, u16 flags = 0);
  Value icmp(Cond cond, Value left, Value right, u16 flags = 0);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value extractElement(Value vector, Value lane);
  Value insertElement(Value vector, Value element, Value lane);
  Value shuffle(Value first, Value second, std::span<const i32> mask);
  Value extractValue(Type member, Value aggregate, u32 position);
  Value insertValue(Value aggregate, Value member, u32 position);
  Value gep(Type result, Type source, std::span<const Value> baseAndIndices, u16 flags = 0);
  Value allocate(Type element, Value count, u8 alignLog2 = kNaturalAlign, Type pointer = kPtr);
  Value load(Type type, Value address, u8 alignLog2 = kNaturalAlign, u16 flags = 0);
  Value store(Value address, Value value, u8 alignLog2 = kNaturalAlign, u16 flags = 0);
  /// Calls `callee` with its own convention and attributes.
  Value call(const Function& callee, std::span<const Value> arguments);
  Value intrinsic(Intrinsic id, Type result, std::span<const Value> arguments);

  Value phi(Type type) { return append({.op = Op::Phi, .type = type}); }
  void setIncoming(Value phi, std::span<const Value> values, std::span<const BlockId> blocks);

  Value terminate(const Inst& terminator, std::span<const BlockId> successors);
  Value br(BlockId target);
  Value condBr(Value condition, BlockId ifTrue, BlockId ifFalse, Likely likely = Likely::Unknown);
  Value ret(std::span<const Value> results = {});
  Value unreachable() { return terminate({.op = Op::Unreachable}, {}); }

 private:
  Body* body_;
  BlockId block_ = kNone;
};

/// Adds a parameter to `function`, whose entry block must exist.
Value addParameter(Function& function, Type type, Attributes attributes = {}, std::string name = {});

}  // namespace lockstep::ir
