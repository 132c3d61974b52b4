// The builder's calls and exceptions.
#include <algorithm>

#include "jit/upgrade/assembly.h"
#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

using ir::Op;

bool passAlike(const ir::Parameter& a, const ir::Parameter& b) {
  return a.type == b.type && ((a.attributes.flags ^ b.attributes.flags) & ir::kAbiAttributes) == 0;
}

std::vector<ir::Type> typesOf(const ir::Body& body, std::span<const ir::Value> values) {
  std::vector<ir::Type> types(values.size());
  std::ranges::transform(values, types.begin(), [&](ir::Value value) { return body.typeOf(value); });
  return types;
}

void checkArguments(const ir::Module& module, const ir::Function& callee, const ir::Body& body,
                    std::span<const ir::Value> given) {
  const std::string& name = module.nameOf(callee);
  if (callee.variadic ? given.size() < callee.params.size() : given.size() != callee.params.size())
    badInput('@', name, " has ", callee.params.size(), " parameters, but ", given.size(), " are given");
  for (std::size_t i = 0; i < callee.params.size(); ++i) {
    if (const ir::Type type = body.typeOf(given[i]); type != callee.params[i].type)
      badInput("parameter ", i, " of @", name, " is ", module.types.spell(callee.params[i].type), ", not ",
               module.types.spell(type));
  }
}

}  // namespace

ir::Value Builder::State::call(ir::Builder& b, Value function, const std::vector<Value>& arguments) {
  const ir::GlobalId id = globalOf(function);
  if (id == kNone || module.globals[id].function == kNone)
    badInput("call takes what declare or define gave; use callPointer");
  const std::vector<ir::Value> given = operands(arguments);
  checkArguments(module, module.functionOf(id), b.body(), given);
  return b.call(module.functionOf(id), given);
}

ir::Value Builder::State::callPointer(ir::Builder& b, Value pointer, ir::Type result,
                                      const std::vector<Value>& arguments) {
  std::vector<ir::Value> given = operands(arguments);
  std::vector<ir::Attributes> attributes(1 + given.size());
  for (std::size_t i = 0; i < given.size(); ++i)
    attributes[1 + i] = extensionOf(b.body().typeOf(given[i]), false);
  ir::Inst inst{.op = Op::Call, .type = result, .imm = static_cast<u32>(given.size())};
  given.insert(given.begin(), operand(pointer));
  b.setOperandList(inst, given);
  b.setAttributes(inst, attributes);
  return b.append(inst);
}

Builder::Value Builder::State::unwindTo(ir::Builder& b, ir::Value call, Block onThrow) {
  b.body()[call].flags |= ir::kInvoked;
  const ir::BlockId pad = blockOf(onThrow);
  draft().ended[block] = true;
  block = addBlock();
  b.terminate({.op = Op::Invoke}, std::array{block, pad});
  return static_cast<Value>(handleOf(index(call)));
}

Builder::Value Builder::call(Value function, const std::vector<Value>& arguments) {
  return state_->make([&](ir::Builder& b) { return state_->call(b, function, arguments); });
}

Builder::Value Builder::callPointer(Value pointer, Type result, const std::vector<Value>& arguments) {
  return state_->make([&](ir::Builder& b) {
    return state_->callPointer(b, pointer, state_->resultTypeOf(result), arguments);
  });
}

void Builder::tailCall(Value callee, const std::vector<Value>& arguments) {
  state_->attempt([&] { state_->outsideEntry(); });
  state_->end([&](ir::Builder& b) {
    const ir::Module& module = state_->module;
    const ir::Function& own = state_->function();
    if (own.variadic) badInput("a variadic function cannot make a tail call");
    if (const ir::GlobalId id = state_->globalOf(callee);
        id != kNone && module.globals[id].function != kNone) {
      const ir::Function& other = module.functionOf(id);
      if (other.variadic || other.callConv != own.callConv ||
          !passAlike({other.resultType, other.resultAttributes}, {own.resultType, own.resultAttributes}) ||
          !std::ranges::equal(other.params, own.params, passAlike))
        badInput("a tail call needs the caller's own signature, which @", module.globals[id].name, " lacks");
    }
    const ir::Value target = state_->operand(callee);
    const std::vector<ir::Value> given = state_->operands(arguments);
    checkArguments(module, own, own, given);
    const ir::Value call = b.call(own, given);
    ir::Inst& inst = b.body()[call];
    inst.flags |= ir::kMustTailCall;
    b.body().operands(inst)[0] = target;
    b.ret({&call, own.resultType.isVoid() ? 0U : 1U});
  });
}

Builder::Value Builder::intrinsic(std::string_view name, Type result, const std::vector<Value>& arguments,
                                  Value* flag) {
  return state_->make([&](ir::Builder& b) {
    using enum upgrade::IntrinsicMeaning::Kind;
    const upgrade::IntrinsicMeaning meaning = upgrade::findIntrinsic(name);
    const ir::Type type = state_->resultTypeOf(result);
    std::vector<ir::Value> given = state_->operands(arguments);
    switch (meaning.kind) {
      case Unsupported: unsupported(cat("the intrinsic llvm.", name));
      case Nothing: return type.isVoid() ? ir::kNoValue : b.zero(type);
      case Identity:
        if (given.empty()) badInput("llvm.", name, " needs an argument");
        return b.unary(Op::Bitcast, type, given[0]);
      case Respelled: {
        const std::vector<ir::Type> types = typesOf(b.body(), given);
        std::vector<ir::Attributes> attributes(1 + given.size());
        const std::string fullName = cat("llvm.", name);
        if (const auto value =
                respell(meaning, {b, state_->module, fullName, type, given, types, attributes}))
          return *value;
        badInput("these arguments do not suit ", fullName);
      }
      case Intrinsic: break;
    }
    if (info(meaning.id).signature[0] != 'o' || type.isAggregate())
      return b.intrinsic(meaning.id, type, given);
    if (type.isVoid()) badInput("llvm.", name, " has a result");
    const ir::Type flagType = type.withElement(ir::kI1);
    const ir::Value pair = b.intrinsic(meaning.id, state_->module.types.structure({type, flagType}), given);
    if (flag) *flag = static_cast<Value>(state_->handleOf(index(b.extractValue(flagType, pair, 1))));
    return b.extractValue(type, pair, 0);
  });
}

Builder::Value Builder::assembly(std::string_view text, std::string_view constraints, Type result,
                                 const std::vector<Value>& arguments) {
  return state_->make([&](ir::Builder& b) {
    std::vector<ir::Value> given = state_->operands(arguments);
    std::vector<ir::Attributes> attributes(1 + given.size());
    const upgrade::AddedAssembly added = upgrade::addAssembly(
        {std::string(text), std::string(constraints), true},
        {b, state_->module, {}, state_->resultTypeOf(result), given, typesOf(b.body(), given), attributes});
    if (!added.fault.empty()) badInput(added.fault);
    return added.result;
  });
}

Builder::Value Builder::nextArgument(Value list, Type type) {
  return state_->make(
      [&](ir::Builder& b) { return b.unary(Op::VaArg, state_->typeOf(type), state_->operand(list)); });
}

Builder::Value Builder::invoke(Value function, const std::vector<Value>& arguments, Block onThrow) {
  return state_->attempt([&] {
    ir::Builder b = state_->outsideEntry();
    return state_->unwindTo(b, state_->call(b, function, arguments), onThrow);
  });
}

Builder::Value Builder::invokePointer(Value pointer, Type result, const std::vector<Value>& arguments,
                                      Block onThrow) {
  return state_->attempt([&] {
    ir::Builder b = state_->outsideEntry();
    return state_->unwindTo(b, state_->callPointer(b, pointer, state_->resultTypeOf(result), arguments),
                            onThrow);
  });
}

Builder::Value Builder::landingPad(const std::vector<Value>& catches, bool cleansUp) {
  state_->attempt([&] {
    if (state_->function().personality != ir::kNoValue) return;
    constexpr std::string_view kName = "__gxx_personality_v0";
    personality(state_->module.find(kName) != kNone ? find(kName) : declare(kName, kI32, {}, true));
  });
  return state_->make([&](ir::Builder& b) {
    std::vector<ir::Value> clauses;
    for (const Value type : catches) {
      clauses.push_back(state_->constantIn(b.body(), type));
      if (b.body().typeOf(clauses.back()) != ir::kPtr) badInput("a catch is the address of a type, or null");
    }
    ir::Inst pad{.op = Op::LandingPad,
                 .aux = static_cast<u8>(cleansUp ? 1 : 0),
                 .type = state_->module.types.structure({ir::kPtr, ir::kI32})};
    b.setOperandList(pad, clauses);
    return b.append(pad);
  });
}

void Builder::personality(Value function) {
  state_->attempt([&] {
    if (state_->globalOf(function) == kNone) badInput("a personality is what declare or define gave");
    state_->function().personality = state_->operand(function);
  });
}

void Builder::resume(Value exception) {
  state_->end([&](ir::Builder& b) {
    if (state_->function().personality == ir::kNoValue) badInput("resume needs a landing pad before it");
    b.terminate({.op = Op::Resume, .args = {state_->operand(exception)}}, {});
  });
}

}  // namespace lockstep
