#include "jit/ir/builder.h"

#include "jit/ir/module.h"

namespace lockstep::ir {
namespace {

template <class T>
u32 appendTo(std::vector<T>& pool, std::span<const T> items) {
  const u32 start = pool.size();
  for (const T& item : items) pool.push_back(item);
  return start;
}

}  // namespace

BlockId Builder::addBlock() {
  body_->blocks.emplace_back();
  return body_->blocks.size() - 1;
}

void Builder::setOperandList(Inst& inst, std::span<const Value> operands) {
  inst.args[0] = Value{appendTo(body_->valueLists, operands)};
  inst.args[1] = static_cast<Value>(operands.size());
}

void Builder::setAttributes(Inst& inst, std::span<const Attributes> attributes) {
  inst.flags |= kHasAttributes;
  inst.args[2] = Value{appendTo(body_->attributeLists, attributes)};
}

Value Builder::constant(Type type, i64 value) {
  Inst inst{.op = Op::Const, .type = type};
  inst.setConstant(type.isPointer() ? value : signExtend(value, type.bits()));
  return appendFloating(inst);
}

Value Builder::wideConstant(Type type, std::span<const u64> words) {
  const u64 count = divideUp(type.bits(), 64);
  const auto maskOf = [&](u64 i) { return lowMask(type.bits() - 64 * i); };
  const auto wordAt = [&](u64 i) { return i < words.size() ? words[i] & maskOf(i) : 0; };
  const u64 fill = static_cast<i64>(wordAt(0)) >> 63;
  bool small = true;
  for (u64 i = 1; i < count; ++i) small = small && wordAt(i) == (fill & maskOf(i));
  if (small) return constant(type, wordAt(0));

  const u32 start = body_->wordLists.size();
  for (u64 i = 0; i < count; ++i) body_->wordLists.push_back(wordAt(i));
  return appendFloating({.op = Op::WideConst, .type = type, .imm = start});
}

Value Builder::zero(Type type) {
  return type.kind() >= Type::Kind::Array ? appendFloating({.op = Op::Zero, .type = type})
                                          : constant(type, 0);
}

Value Builder::bytes(Type type, std::string_view data) {
  Inst inst{.op = Op::Bytes, .type = type, .imm = static_cast<u32>(body_->byteLists.size())};
  inst.setConstant(data.size());
  body_->byteLists += data;
  return appendFloating(inst);
}

Value Builder::constantAggregate(Type type, std::span<const Value> members) {
  Inst inst{.op = Op::Aggregate, .type = type};
  setOperandList(inst, members);
  return appendFloating(inst);
}

Value Builder::binary(Op op, Value left, Value right, u16 flags) {
  return append({.op = op, .flags = flags, .type = body_->typeOf(left), .args = {left, right}});
}

Value Builder::unary(Op op, Type type, Value operand, u16 flags) {
  return append({.op = op, .flags = flags, .type = type, .args = {operand}});
}

Value Builder::icmp(Cond cond, Value left, Value right, u16 flags) {
  const Type type = body_->typeOf(left).withElement(kI1);
  return append(
      {.op = Op::ICmp, .aux = static_cast<u8>(cond), .flags = flags, .type = type, .args = {left, right}});
}

Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  return append({.op = Op::Select, .type = body_->typeOf(ifTrue), .args = {condition, ifTrue, ifFalse}});
}

Value Builder::extractElement(Value vector, Value lane) {
  return append({.op = Op::ExtractElement, .type = body_->typeOf(vector).element(), .args = {vector, lane}});
}

Value Builder::insertElement(Value vector, Value element, Value lane) {
  return append({.op = Op::InsertElement, .type = body_->typeOf(vector), .args = {vector, element, lane}});
}

Value Builder::shuffle(Value first, Value second, std::span<const i32> mask) {
  const Type type = body_->typeOf(first).withLanes(mask.size());
  return append(
      {.op = Op::Shuffle, .type = type, .args = {first, second}, .imm = appendTo(body_->laneLists, mask)});
}

Value Builder::extractValue(Type member, Value aggregate, u32 position) {
  return append({.op = Op::ExtractValue, .type = member, .args = {aggregate}, .imm = position});
}

Value Builder::insertValue(Value aggregate, Value member, u32 position) {
  return append({.op = Op::InsertValue,
                 .type = body_->typeOf(aggregate),
                 .args = {aggregate, member},
                 .imm = position});
}

Value Builder::gep(Type result, Type source, std::span<const Value> baseAndIndices, u16 flags) {
  Inst inst{.op = Op::Gep, .flags = flags, .type = result, .imm = source.raw()};
  setOperandList(inst, baseAndIndices);
  return append(inst);
}

Value Builder::allocate(Type element, Value count, u8 alignLog2, Type pointer) {
  return append(
      {.op = Op::Alloca, .alignLog2 = alignLog2, .type = pointer, .args = {count}, .imm = element.raw()});
}

Value Builder::load(Type type, Value address, u8 alignLog2, u16 flags) {
  return append({.op = Op::Load, .alignLog2 = alignLog2, .flags = flags, .type = type, .args = {address}});
}

Value Builder::store(Value address, Value value, u8 alignLog2, u16 flags) {
  return append({.op = Op::Store, .alignLog2 = alignLog2, .flags = flags, .args = {address, value}});
}

Value Builder::call(const Function& callee, std::span<const Value> arguments) {
  std::vector<Value> operands{global(callee.global)};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  std::vector<Attributes> attributes{callee.resultAttributes};
  for (const Parameter& param : callee.params) attributes.push_back(param.attributes);
  attributes.resize(operands.size());

  Inst inst{.op = Op::Call,
            .aux = static_cast<u8>(callee.callConv),
            .flags = static_cast<u16>(callee.variadic ? kVariadicCall : 0),
            .type = callee.resultType,
            .imm = static_cast<u32>(callee.params.size())};
  setOperandList(inst, operands);
  setAttributes(inst, attributes);
  return append(inst);
}

Value Builder::intrinsic(Intrinsic id, Type result, std::span<const Value> arguments) {
  Inst inst{.op = Op::Intrinsic, .type = result, .imm = static_cast<u32>(id)};
  setOperandList(inst, arguments);
  return append(inst);
}

void Builder::setIncoming(Value phi, std::span<const Value> values, std::span<const BlockId> blocks) {
  Inst& inst = (*body_)[phi];
  setOperandList(inst, values);
  inst.args[2] = Value{appendTo(body_->blockLists, blocks)};
}

Value Builder::terminate(const Inst& terminator, std::span<const BlockId> successors) {
  Block& block = body_->blocks[block_];
  block.firstSuccessor = appendTo(body_->blockLists, successors);
  block.successorCount = successors.size();
  return append(terminator);
}

Value Builder::br(BlockId target) { return terminate({.op = Op::Br}, {&target, 1}); }

Value Builder::condBr(Value condition, BlockId ifTrue, BlockId ifFalse, Likely likely) {
  return terminate({.op = Op::CondBr, .aux = static_cast<u8>(likely), .args = {condition}},
                   std::array{ifTrue, ifFalse});
}

Value Builder::ret(std::span<const Value> results) {
  Inst inst{.op = Op::Ret};
  setOperandList(inst, results);
  return terminate(inst, {});
}

Value addParameter(Function& function, Type type, Attributes attributes, std::string name) {
  const u32 position = function.params.size();
  const Value value =
      Builder(function).appendFloating({.op = Op::Param, .type = type, .imm = position, .block = 0});
  function.params.push_back({type, attributes, value, std::move(name)});
  return value;
}

}  // namespace lockstep::ir
