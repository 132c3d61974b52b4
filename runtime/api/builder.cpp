// Handles are checked at once. Types are left to the verifier, which `finish` runs.
#include "lockstep/builder.h"

#include <algorithm>
#include <utility>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/upgrade/intrinsic_names.h"
#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

using ir::Op;

ir::Type resultTypeOf(Builder::Type type) {
  using enum Builder::Type::Kind;
  if (type.kind == Void) return ir::kVoid;
  if (type.kind == Integer && (type.bits == 0 || type.bits > ir::kMaxIntegerBits))
    badInput("an integer has 1 to ", ir::kMaxIntegerBits, " bits, not ", type.bits);
  if (type.kind == Float && type.bits != 32 && type.bits != 64)
    badInput("a float has 32 or 64 bits, not ", type.bits);
  if (type.kind > Pointer) badInput("this is not a type");
  if (type.lanes > ir::kMaxVectorLanes) badInput("a vector has at most ", ir::kMaxVectorLanes, " lanes");
  return ir::Type::vector(type.kind == Integer ? ir::Type::integer(type.bits)
                          : type.kind == Float ? ir::Type::floating(type.bits)
                                               : ir::kPtr,
                          type.lanes);
}

ir::Type typeOf(Builder::Type type) {
  if (type.kind == Builder::Type::Kind::Void) badInput("only a result can be void");
  return resultTypeOf(type);
}

ir::Attributes extensionOf(ir::Type type, bool isSigned) {
  if (!type.isInt() || type.isVector() || type.bits() >= 32) return {};
  return {.flags = isSigned && type.bits() > 1 ? ir::kSignExt : ir::kZeroExt};
}

u8 alignLog2Of(unsigned alignment) {
  if (alignment != 0 && !isPowerOfTwo(alignment)) badInput("an alignment is a power of two, not ", alignment);
  return alignment == 0 ? ir::kNaturalAlign : floorLog2(alignment);
}

/// The builder's enumerators are in the IR's order, so an offset converts them.
template <class Enum>
u8 numberOf(Enum value, Enum last) {
  if (value > last) badInput("this operation does not exist");
  return static_cast<u8>(value);
}

Op opOf(Builder::Operation operation) {
  const u8 number = numberOf(operation, Builder::Operation::FRem);
  return static_cast<Op>(static_cast<u8>(Op::Add) + number + (operation >= Builder::Operation::FAdd ? 1 : 0));
}
static_assert(static_cast<u8>(Op::FRem) - static_cast<u8>(Op::Add) ==
              static_cast<u8>(Builder::Operation::FRem) + 1);

Op opOf(Builder::Conversion conversion) {
  const u8 number = numberOf(conversion, Builder::Conversion::Bitcast);
  return conversion == Builder::Conversion::Bitcast ? Op::Bitcast
                                                    : static_cast<Op>(static_cast<u8>(Op::Trunc) + number);
}
static_assert(static_cast<u8>(Op::IntToPtr) - static_cast<u8>(Op::Trunc) ==
              static_cast<u8>(Builder::Conversion::IntToPtr));

}  // namespace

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

ir::Builder Builder::State::atEnd() {
  ir::Builder builder(function());
  if (ended[block]) badInput("block ", block, " has ended; enter another first");
  builder.setBlock(block);
  function().setLocation(location);
  return builder;
}

u32 Builder::State::indexOf(u64 handle, std::size_t count, std::string_view what) const {
  if (handle >> 32 != u64{current} + 1 || static_cast<u32>(handle) >= count)
    badInput("this ", what, handle == 0 ? " is missing" : " does not belong to the function");
  return handle;
}

ir::Value Builder::State::operand(Value value) {
  const auto handle = static_cast<u64>(value);
  if (handle - 1 < module.globals.size()) return ir::Builder(function()).global(handle - 1);
  const ir::Value local{indexOf(handle, function().insts.size(), "value")};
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

ir::Value Builder::State::slotOf(Variable variable) {
  const ir::Value slot{indexOf(static_cast<u64>(variable), function().insts.size(), "variable")};
  if (function()[slot].op != Op::Alloca) badInput("this is not a variable");
  return slot;
}

ir::Value Builder::State::newSlot(ir::Type type, u8 alignLog2) {
  ir::Builder entry(function());
  entry.setBlock(0);
  return entry.allocate(type, entry.constant(ir::kI32, 1), alignLog2);
}

Builder::Value Builder::State::addGlobal(ir::Global global) {
  if (global.name.empty()) {
    if (!global.defined) badInput("a declaration needs a name");
    global.name = cat(".data.", module.globals.size());
    global.linkage = ir::Linkage::Private;
  }
  if (global.name.starts_with("llvm.") || global.name.find('\0') != std::string::npos)
    badInput("a global cannot have the name '", global.name, '\'');
  if (module.find(global.name) != kNone) badInput("the name @", global.name, " is taken");
  return static_cast<Value>(module.addGlobal(std::move(global)) + 1);
}

Builder::Builder() : state_(std::make_unique<State>()) {}
Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

Builder::Value Builder::declare(std::string_view name, Type result, const std::vector<Type>& parameters,
                                bool isVariadic) {
  return state_->attempt([&] {
    ir::Module& module = state_->module;
    ir::Function function;
    function.resultType = resultTypeOf(result);
    function.resultAttributes = extensionOf(function.resultType, result.isSigned);
    function.variadic = isVariadic;
    for (const Type type : parameters) {
      function.params.push_back({typeOf(type), extensionOf(typeOf(type), type.isSigned), ir::kNoValue,
                                 cat(function.params.size())});
    }
    if (const ir::GlobalId id = module.find(name); id != kNone && module.globals[id].function != kNone) {
      const ir::Function& earlier = module.functionOf(id);
      if (earlier.resultType != function.resultType || earlier.variadic != isVariadic ||
          !std::ranges::equal(earlier.params, function.params, {}, &ir::Parameter::type,
                              &ir::Parameter::type))
        badInput('@', name, " already has another signature");
      return static_cast<Value>(id + 1);
    }
    function.global = module.globals.size();
    const Value address = state_->addGlobal({.name = std::string(name),
                                             .kind = ir::Global::Kind::Function,
                                             .function = static_cast<u32>(module.functions.size())});
    module.functions.push_back(std::move(function));
    return address;
  });
}

Builder::Value Builder::define(std::string_view name, Type result, const std::vector<Type>& parameters) {
  state_->attempt([&] { state_->checkEnded(); });
  const Value address = declare(name, result, parameters);
  return state_->attempt([&] {
    state_->current = static_cast<u64>(address) - 1;
    if (std::exchange(state_->module.globals[state_->current].defined, true)) badInput("it is defined twice");
    ir::Function& function = state_->function();
    function.location = state_->location;
    state_->block = ir::Builder(function).addBlock();
    state_->ended.assign(1, false);
    for (ir::Parameter& param : std::exchange(function.params, {}))
      ir::addParameter(function, param.type, param.attributes, std::move(param.name));
    return address;
  });
}

Builder::Value Builder::parameter(unsigned position) {
  return state_->attempt([&] {
    const std::vector<ir::Parameter>& params = state_->function().params;
    if (position >= params.size()) badInput("there is no parameter ", position);
    return static_cast<Value>(state_->handleOf(index(params[position].value)));
  });
}

Builder::Value Builder::global(std::string_view name, Type type) {
  return state_->attempt([&] {
    return state_->addGlobal({.name = std::string(name),
                              .defined = true,
                              .valueType = typeOf(type),
                              .initializer = ir::Builder(state_->module.constants).zero(typeOf(type))});
  });
}

Builder::Value Builder::data(std::string_view name, std::string_view bytes, unsigned alignment,
                             bool isConstant) {
  return state_->attempt([&] {
    const ir::Type type = state_->module.types.array(ir::kI8, bytes.size());
    return state_->addGlobal({.name = std::string(name),
                              .defined = true,
                              .constant = isConstant,
                              .alignLog2 = alignLog2Of(alignment),
                              .valueType = type,
                              .initializer = ir::Builder(state_->module.constants).bytes(type, bytes)});
  });
}

Builder::Value Builder::string(std::string_view text) {
  return state_->attempt([&] { return data("", cat(text, '\0'), 1, true); });
}

Builder::Value Builder::external(std::string_view name) {
  return state_->attempt([&] {
    const ir::GlobalId id = state_->module.find(name);
    return id != kNone ? static_cast<Value>(id + 1)
                       : state_->addGlobal({.name = std::string(name), .valueType = ir::kI8});
  });
}

Builder::Value Builder::integer(Type type, std::int64_t number) {
  return state_->attempt([&] {
    if (type.kind == Type::Kind::Float) badInput("an integer cannot have a float's type");
    ir::Builder constants(state_->function());
    const ir::Type made = typeOf(type);
    const ir::Value value =
        made.isPointer() && number != 0
            ? constants.unary(Op::IntToPtr, made, constants.constant(made.withIntBits(64), number))
            : constants.constant(made, number);
    return static_cast<Value>(state_->handleOf(index(value)));
  });
}

Builder::Value Builder::real(Type type, double number) {
  return state_->attempt([&] {
    if (type.kind != Type::Kind::Float) badInput("a real number needs a float's type");
    const i64 bits =
        type.bits == 32 ? std::bit_cast<i32>(static_cast<float>(number)) : std::bit_cast<i64>(number);
    return static_cast<Value>(
        state_->handleOf(index(ir::Builder(state_->function()).constant(typeOf(type), bits))));
  });
}

Builder::Variable Builder::variable(Type type) {
  return state_->attempt([&] {
    const ir::Value slot = state_->newSlot(typeOf(type), ir::kNaturalAlign);
    ir::Builder entry(state_->function());
    entry.setBlock(0);
    entry.store(slot, entry.zero(typeOf(type)));
    return static_cast<Variable>(state_->handleOf(index(slot)));
  });
}

Builder::Value Builder::get(Variable variable) {
  return state_->make([&](ir::Builder& b) {
    const ir::Value slot = state_->slotOf(variable);
    return b.load(b.body()[slot].immType(), slot);
  });
}

void Builder::set(Variable variable, Value value) {
  state_->make([&](ir::Builder& b) {
    const ir::Value slot = state_->slotOf(variable);
    const ir::Value given = state_->operand(value);
    if (const ir::Type type = b.body()[slot].immType(); type != b.body().typeOf(given))
      badInput("a variable of type ", ir::spell(type), " cannot take ", ir::spell(b.body().typeOf(given)));
    return b.store(slot, given);
  });
}

Builder::Value Builder::allocate(std::uint64_t bytes, unsigned alignment) {
  return state_->make([&](ir::Builder&) {
    return state_->newSlot(state_->module.types.array(ir::kI8, bytes), alignLog2Of(alignment));
  });
}

Builder::Value Builder::binary(Operation operation, Value left, Value right) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({left, right});
    return b.binary(opOf(operation), given[0], given[1]);
  });
}

Builder::Value Builder::negate(Value value) {
  return state_->make([&](ir::Builder& b) {
    const ir::Value given = state_->operand(value);
    const ir::Type type = b.body().typeOf(given);
    return type.isFloat() ? b.unary(Op::FNeg, type, given) : b.binary(Op::Sub, b.zero(type), given);
  });
}

Builder::Value Builder::compare(Predicate predicate, Value left, Value right) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({left, right});
    const bool isFloat = predicate >= Predicate::FOeq;
    const u8 number = numberOf(predicate, Predicate::FUne);
    return b.append({.op = isFloat ? Op::FCmp : Op::ICmp,
                     .aux = static_cast<u8>(isFloat ? number - static_cast<u8>(Predicate::FOeq) + 1 : number),
                     .type = b.body().typeOf(given[0]).withElement(ir::kI1),
                     .args = {given[0], given[1]}});
  });
}

Builder::Value Builder::convert(Conversion conversion, Value value, Type to) {
  return state_->make(
      [&](ir::Builder& b) { return b.unary(opOf(conversion), typeOf(to), state_->operand(value)); });
}

Builder::Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({condition, ifTrue, ifFalse});
    return b.select(given[0], given[1], given[2]);
  });
}

Builder::Value Builder::extract(Value vector, Value lane) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({vector, lane});
    return b.extractElement(given[0], given[1]);
  });
}

Builder::Value Builder::insert(Value vector, Value element, Value lane) {
  return state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({vector, element, lane});
    return b.insertElement(given[0], given[1], given[2]);
  });
}

Builder::Value Builder::offset(Value base, std::int64_t bytes) {
  return element(base, integer(kI64, bytes), 1);
}

Builder::Value Builder::element(Value base, Value index, std::uint64_t stride) {
  return state_->make([&](ir::Builder& b) {
    const ir::Type step = stride == 1 ? ir::kI8 : state_->module.types.array(ir::kI8, stride);
    return b.gep(ir::kPtr, step, state_->operands({base, index}));
  });
}

Builder::Value Builder::load(Type type, Value address, unsigned alignment) {
  return state_->make(
      [&](ir::Builder& b) { return b.load(typeOf(type), state_->operand(address), alignLog2Of(alignment)); });
}

void Builder::store(Value value, Value address, unsigned alignment) {
  state_->make([&](ir::Builder& b) {
    const std::vector<ir::Value> given = state_->operands({address, value});
    return b.store(given[0], given[1], alignLog2Of(alignment));
  });
}

Builder::Value Builder::call(Value function, const std::vector<Value>& arguments) {
  return state_->make([&](ir::Builder& b) {
    const ir::Module& module = state_->module;
    const u64 id = static_cast<u64>(function) - 1;
    if (id >= module.globals.size() || module.globals[id].function == kNone)
      badInput("call takes what declare or define gave; use callPointer");
    const ir::Function& callee = module.functionOf(id);
    const std::vector<ir::Value> given = state_->operands(arguments);
    const std::string& name = module.globals[id].name;
    if (callee.variadic ? given.size() < callee.params.size() : given.size() != callee.params.size())
      badInput('@', name, " has ", callee.params.size(), " parameters, but ", given.size(), " are given");
    for (std::size_t i = 0; i < callee.params.size(); ++i) {
      if (const ir::Type type = b.body().typeOf(given[i]); type != callee.params[i].type)
        badInput("parameter ", i, " of @", name, " is ", ir::spell(callee.params[i].type), ", not ",
                 ir::spell(type));
    }
    return b.call(callee, given);
  });
}

Builder::Value Builder::callPointer(Value pointer, Type result, const std::vector<Value>& arguments) {
  return state_->make([&](ir::Builder& b) {
    std::vector<ir::Value> given = state_->operands(arguments);
    std::vector<ir::Attributes> attributes(1 + given.size());
    for (std::size_t i = 0; i < given.size(); ++i)
      attributes[1 + i] = extensionOf(b.body().typeOf(given[i]), false);
    ir::Inst inst{.op = Op::Call, .type = resultTypeOf(result), .imm = static_cast<u32>(given.size())};
    given.insert(given.begin(), state_->operand(pointer));
    b.setOperandList(inst, given);
    b.setAttributes(inst, attributes);
    return b.append(inst);
  });
}

Builder::Value Builder::intrinsic(std::string_view name, Type result, const std::vector<Value>& arguments,
                                  Value* flag) {
  return state_->make([&](ir::Builder& b) {
    const upgrade::IntrinsicMeaning meaning = upgrade::findIntrinsic(name);
    if (meaning.kind != upgrade::IntrinsicMeaning::Kind::Intrinsic)
      unsupported(cat("the intrinsic llvm.", name));
    const ir::Type type = resultTypeOf(result);
    if (info(meaning.id).signature[0] != 'o')
      return b.intrinsic(meaning.id, type, state_->operands(arguments));
    if (type.isVoid()) badInput("llvm.", name, " has a result");
    const ir::Type flagType = type.withElement(ir::kI1);
    const ir::Value pair = b.intrinsic(meaning.id, state_->module.types.structure({type, flagType}),
                                       state_->operands(arguments));
    if (flag) *flag = static_cast<Value>(state_->handleOf(index(b.extractValue(flagType, pair, 1))));
    return b.extractValue(type, pair, 0);
  });
}

}  // namespace lockstep
