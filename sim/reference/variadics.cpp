// A va_list is opaque. Each of its words holds an address in an object that stands for one call's variadic
// arguments, with the number of the next argument as the offset.

#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using Access = Memory::Access;
using enum ir::Intrinsic;

namespace {

[[noreturn]] void leftToTheTarget(std::string what) {
  throw Stop{Execution::Status::Indeterminate, std::move(what)};
}

}  // namespace

std::span<Cell> Evaluator::listAt(const Lane& pointer, Access kind) {
  // x86-64 has a struct of three words, and the other CPUs a pointer.
  const u64 word = layout_.data().pointerBits() / 8;
  const u64 words = word == 8 && !layout_.data().bigEndian() ? 3 : 1;
  return memory_.access(pointer, pointer.space, words * word, 1, kind);
}

void Evaluator::writeList(const Lane& pointer, const Lane& cursor) {
  const std::span<Cell> cells = listAt(pointer, Access::Write);
  memory_.encode(std::vector(cells.size() * 8 / cursor.width(), cursor), cells);
}

Lane Evaluator::readList(const Lane& pointer) {
  const std::span<const Cell> cells = listAt(pointer, Access::Read);
  std::vector<Lane> words(cells.size() * 8 / layout_.data().pointerBits());
  memory_.decode(cells, ir::kPtr, words);
  const auto isIntact = [&](const Lane& word) {
    return memory_[word.object].holdsArguments && word.object == words[0].object &&
           word.bits == words[0].bits;
  };
  if (!std::ranges::all_of(words, isIntact)) leftToTheTarget("a va_list is not as va_start left it");
  if (!memory_[words[0].object].live) undefinedBehaviour("a va_list outlives its arguments");
  return words[0];
}

void Evaluator::rejectListFields(ConstLanes loaded) const {
  for (const Lane& lane : loaded) {
    if (memory_[lane.object].holdsArguments) leftToTheTarget("the fields of a va_list depend on the target");
  }
}

void Evaluator::listIntrinsic(ir::Intrinsic id, ConstLanes in) {
  const unsigned width = layout_.data().pointerBits();
  if (id == VaCopy) return writeList(in[0], readList(in[1]));
  if (id == VaEnd) return writeList(in[0], Lane::anything(width, Doubt::Choice));
  const Frame& frame = item_->top();
  if (!frame.function->variadic) undefinedBehaviour("va_start in a function that is not variadic");
  writeList(in[0], Lane::address(frame.objects[0], 0, Integer(width, 0)));
}

void Evaluator::nextArgument(const Lane& pointer, ir::Type type, Lanes out) {
  Lane cursor = readList(pointer);
  const std::vector<Argument>& arguments = item_->frames[memory_[cursor.object].index]->variadic;
  if (cursor.bits.low() >= arguments.size()) undefinedBehaviour("va_arg past the last argument");
  const Argument& argument = arguments[cursor.bits.low()];
  if (argument.type != type) leftToTheTarget("va_arg names another type than was passed");
  if (type.isAggregate()) notSupported("va_arg of an aggregate");
  std::ranges::copy(argument.lanes, out.begin());
  cursor.bits = cursor.bits + cursor.bits.with(1);
  writeList(pointer, cursor);
}

std::vector<Evaluator::Argument> Evaluator::variadicArguments(const ir::Body& caller, const ir::Inst& call,
                                                              ConstLanes lanes) const {
  std::vector<Argument> arguments;
  std::size_t position = 0;
  for (const ir::Value value : caller.arguments(call)) {
    const ConstLanes own = lanes.first(laneCount(caller.typeOf(value)));
    lanes = lanes.subspan(own.size());
    if (++position <= call.imm) continue;
    // No type of va_arg fits an argument that is passed in memory.
    const bool isByVal = call.has(ir::kHasAttributes) && caller.attributes(call)[position].has(ir::kByVal);
    arguments.push_back({isByVal ? ir::kVoid : caller.typeOf(value), {own.begin(), own.end()}});
  }
  return arguments;
}

}  // namespace lockstep::reference
