// From the builder's handles and types to the IR's.
#include "runtime/api/builder_state.h"

#include <algorithm>

namespace lockstep {
namespace {

ir::Value copyConstant(const ir::Body& from, ir::Value value, ir::Builder& to) {
  ir::Inst inst = from[value];
  if (inst.op == ir::Op::Bytes) return to.bytes(inst.type, from.bytes(inst));
  if (inst.op == ir::Op::WideConst) return to.wideConstant(inst.type, from.words(inst));
  std::vector<ir::Value> operands;
  for (const ir::Value operand : from.operands(inst)) operands.push_back(copyConstant(from, operand, to));
  if (info(inst.op).operands == ir::kList) {
    to.setOperandList(inst, operands);
  } else {
    std::ranges::copy(operands, inst.args.begin());
  }
  return to.appendFloating(inst);
}

}  // namespace

u8 Builder::State::alignLog2Of(unsigned alignment) {
  if (alignment != 0 && !isPowerOfTwo(alignment)) badInput("an alignment is a power of two, not ", alignment);
  return alignment == 0 ? ir::kNaturalAlign : floorLog2(alignment);
}

ir::Attributes Builder::State::extensionOf(ir::Type type, bool isSigned) {
  if (!type.isInt() || type.isVector() || type.bits() >= 32) return {};
  return {.flags = isSigned && type.bits() > 1 ? ir::kSignExt : ir::kZeroExt};
}

ir::Type Builder::State::resultTypeOf(Type type) const {
  using enum Type::Kind;
  if (type.lanes > ir::kMaxVectorLanes) badInput("a vector has at most ", ir::kMaxVectorLanes, " lanes");
  switch (type.kind) {
    case Void: return ir::kVoid;
    case Integer:
      if (type.bits == 0 || type.bits > ir::kMaxIntegerBits)
        badInput("an integer has 1 to ", ir::kMaxIntegerBits, " bits, not ", type.bits);
      return ir::Type::vector(ir::Type::integer(type.bits), type.lanes);
    case Float:
      if (type.bits != 16 && type.bits != 32 && type.bits != 64 && type.bits != 80 && type.bits != 128)
        badInput("a float has 16, 32, 64, 80 or 128 bits, not ", type.bits);
      return ir::Type::vector(ir::Type::floating(type.bits), type.lanes);
    case Pointer: return ir::Type::vector(ir::kPtr, type.lanes);
    case Struct:
    case Array: {
      if (type.lanes != 0) badInput("a vector cannot hold structs or arrays");
      const ir::Type composite = ir::Type::fromRaw(type.bits);
      if (!composite.isAggregate() || composite.tableIndex() >= depths.size() ||
          module.types[composite].kind != composite.kind())
        badInput("this type belongs to another builder");
      return composite;
    }
  }
  badInput("this is not a type");
}

ir::Type Builder::State::typeOf(Type type) const {
  if (type.kind == Type::Kind::Void) badInput("only a result can be void");
  return resultTypeOf(type);
}

Builder::Type Builder::State::handleOf(ir::Type composite) {
  while (depths.size() < module.types.all().size()) {
    unsigned deepest = 0;
    for (const ir::Type member : module.types.all()[depths.size()].members)
      deepest = std::max(deepest, member.isAggregate() ? depths[member.tableIndex()] : 0);
    depths.push_back(deepest + 1);
  }
  if (depths[composite.tableIndex()] > ir::kMaxNesting)
    badInput("types nest at most ", ir::kMaxNesting, " deep");
  const bool isStruct = composite.kind() == ir::Type::Kind::Struct;
  return {isStruct ? Type::Kind::Struct : Type::Kind::Array, false, composite.raw(), 0};
}

Error Builder::State::placed(Error failure, ir::GlobalId owner, u32 place) const {
  if (owner != kNone) failure.cause = cat("in @", module.globals[owner].name, ": ", failure.cause);
  if (place == 0) return failure;
  failure.file = module.sourceFiles[module.sourceLines[place].file];
  failure.line = module.sourceLines[place].line;
  failure.column = 1;
  return failure;
}

ir::Function& Builder::State::function() {
  if (current == kNone) badInput("no function is being defined");
  return module.functions[module.globals[current].function];
}

ir::BlockId Builder::State::addBlock() {
  const ir::BlockId added = ir::Builder(function()).addBlock();
  draft().ended.push_back(false);
  return added;
}

ir::Builder Builder::State::atEnd() {
  ir::Builder builder(function());
  if (draft().ended[block]) block = addBlock();
  builder.setBlock(block);
  function().setLocation(location);
  return builder;
}

ir::Builder Builder::State::outsideEntry() {
  ir::Builder builder = atEnd();
  if (block != 0) return builder;
  builder.br(block = addBlock());
  draft().ended[0] = true;
  return atEnd();
}

u32 Builder::State::indexOf(u64 handle, std::size_t count, std::string_view what) const {
  if (handle >> 32 != u64{current} + 1 || static_cast<u32>(handle) >= count)
    badInput("this ", what, handle == 0 ? " is missing" : " does not belong to the function");
  return handle;
}

ir::GlobalId Builder::State::globalOf(Value value) const {
  const u64 id = static_cast<u64>(value) - 1;
  return id < module.globals.size() ? id : kNone;
}

bool Builder::State::isConstant(Value value) const {
  return globalOf(value) != kNone ||
         static_cast<u64>(value) - (kConstants << 32) - 1 < constants.insts.size() - 1;
}

ir::Value Builder::State::constantIn(ir::Body& body, Value value) {
  if (!isConstant(value)) badInput("this value is not a constant");
  ir::Builder builder(body);
  if (const ir::GlobalId id = globalOf(value); id != kNone)
    return builder.global(id, ir::Type::pointer(module.globals[id].addressSpace));
  const ir::Value own{static_cast<u32>(value)};
  return &body == &constants ? own : copyConstant(constants, own, builder);
}

ir::Value Builder::State::operand(Value value) {
  if (isConstant(value)) return constantIn(function(), value);
  const ir::Value local{indexOf(static_cast<u64>(value), function().insts.size(), "value")};
  if (function().typeOf(local).isVoid()) badInput("a call without a result is used as a value");
  return local;
}

std::vector<ir::Value> Builder::State::operands(const std::vector<Value>& values) {
  std::vector<ir::Value> list(values.size());
  std::ranges::transform(values, list.begin(), [&](Value value) { return operand(value); });
  return list;
}

ir::BlockId Builder::State::blockOf(Block handle) {
  return indexOf(static_cast<u64>(handle), function().blocks.size(), "block");
}

}  // namespace lockstep
