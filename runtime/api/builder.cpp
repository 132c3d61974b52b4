// The builder's module: included code, types, functions, globals and their marks.
#include "lockstep/builder.h"

#include <algorithm>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/ir/linker.h"
#include "jit/text/reader.h"
#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

using ir::Linkage;
using ir::Op;
using Mark = Builder::Mark;

void markFunction(ir::Function& function, Mark mark) {
  using enum ir::Attr;
  constexpr std::pair<Mark, ir::Attr> kAttributes[] = {
      {Mark::InlineHint, Inlinehint},    {Mark::AlwaysInline, AlwaysInline},
      {Mark::NoInline, NoInline},        {Mark::Cold, Cold},
      {Mark::NoReturn, Noreturn},        {Mark::NoUnwind, Nounwind},
      {Mark::ReturnsTwice, ReturnsTwice}};
  const auto* row = std::ranges::find(kAttributes, mark, &std::pair<Mark, ir::Attr>::first);
  if (row == std::end(kAttributes)) badInput("a function cannot have this mark");
  if (mark == Mark::AlwaysInline) {
    function.attrs.remove(NoInline);
    function.attrs.remove(OptNone);
  }
  if (mark == Mark::NoInline) function.attrs.remove(AlwaysInline);
  if (!function.attrs.has(row->second)) function.attrs.add(row->second);
}

void markGlobal(ir::Module& module, ir::Global& global, Mark mark) {
  if (mark == Mark::Internal || mark == Mark::External || mark == Mark::Weak) {
    global.linkage = mark == Mark::Internal   ? Linkage::Internal
                     : mark == Mark::External ? Linkage::External
                     : global.defined         ? Linkage::Weak
                                              : Linkage::ExternWeak;
  } else if (global.kind == ir::Global::Kind::Function) {
    markFunction(module.functions[global.function], mark);
  } else if (mark == Mark::ThreadLocal || mark == Mark::Constant) {
    (mark == Mark::Constant ? global.constant : global.threadLocal) = true;
  } else {
    badInput("a global cannot have this mark");
  }
}

/// The flags that the mark stands for on this instruction, or 0 if it has no meaning there.
u16 flagsOf(const ir::Inst& inst, Mark mark) {
  const Op op = inst.op;
  const bool wraps = op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Shl;
  const bool rounds =
      (op >= Op::FNeg && op <= Op::FRem) || op == Op::FCmp || (op == Op::Intrinsic && inst.type.isFloat());
  switch (mark) {
    case Mark::Nsw: return wraps ? ir::kNsw : 0;
    case Mark::Nuw: return wraps ? ir::kNuw : 0;
    case Mark::Exact:
      return op == Op::UDiv || op == Op::SDiv || op == Op::LShr || op == Op::AShr ? ir::kExact : 0;
    case Mark::Contract: return rounds ? ir::kContract : 0;
    case Mark::Fast:
      return rounds ? ir::kNoNans | ir::kNoInfs | ir::kNoSignedZeros | ir::kContract | ir::kInexactMath |
                          ir::kReassociates | ir::kUsesReciprocal | ir::kApproximates
                    : 0;
    default: return 0;
  }
}

}  // namespace

/// A definition takes the place of a variable's declaration.
Builder::Value Builder::State::addGlobal(ir::Global global) {
  if (global.name.empty()) {
    if (!global.defined) badInput("a declaration needs a name");
    global.name = cat(".data.", module.globals.size());
    global.linkage = Linkage::Private;
  }
  if (global.name.starts_with("llvm.") || global.name.find('\0') != std::string::npos)
    badInput("a global cannot have the name '", global.name, '\'');
  const ir::GlobalId id = module.find(global.name);
  if (id == kNone) return static_cast<Value>(module.addGlobal(std::move(global)) + 1);
  ir::Global& earlier = module.globals[id];
  if (earlier.defined || earlier.kind != global.kind) badInput("the name @", global.name, " is taken");
  global.threadLocal = earlier.threadLocal;
  global.linkage = earlier.linkage == Linkage::ExternWeak ? Linkage::Weak : earlier.linkage;
  earlier = std::move(global);
  return static_cast<Value>(id + 1);
}

Builder::Builder() : state_(std::make_unique<State>()) {}
Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

Builder Builder::copy() const {
  Builder other;
  other.state_->attempt([&] { *other.state_ = *state_; });
  return other;
}

void Builder::include(std::string_view code, std::string_view fileName) {
  state_->attempt([&] {
    ir::Module& module = state_->module;
    std::vector<Linkage>& stated = state_->stated;
    // Linking gives globals and types new numbers.
    if (module.globals.size() != stated.size() || !state_->depths.empty() || !module.sourceLines.empty() ||
        state_->constants.insts.size() > 1)
      badInput("include comes before everything else");
    for (ir::GlobalId id = 0; id < stated.size(); ++id) module.globals[id].linkage = stated[id];
    std::vector<ir::Module> parts;
    module.fileName = "an earlier module";
    parts.push_back(std::move(module));
    parts.push_back(orThrow(text::readModule(code, fileName)));
    module = ir::link(std::move(parts));
    module.fileName.clear();
    stated.clear();
    for (ir::Global& global : module.globals) {
      stated.push_back(global.linkage);
      if (global.function == kNone || !global.defined || global.linkage == Linkage::AvailableExternally)
        continue;
      global.linkage = Linkage::Internal;
      global.comdat.clear();
    }
  });
}

Builder::Value Builder::find(std::string_view name) {
  return state_->attempt([&] {
    const ir::GlobalId id = state_->module.find(name);
    if (id == kNone) badInput("there is no @", name);
    return static_cast<Value>(id + 1);
  });
}

Builder::Type Builder::structure(const std::vector<Type>& fields, bool isPacked) {
  return state_->attempt([&] {
    std::vector<ir::Type> members(fields.size());
    std::ranges::transform(fields, members.begin(), [&](Type type) { return state_->typeOf(type); });
    return state_->handleOf(state_->module.types.structure(std::move(members), isPacked));
  });
}

Builder::Type Builder::array(Type element, std::uint64_t count) {
  return state_->attempt(
      [&] { return state_->handleOf(state_->module.types.array(state_->typeOf(element), count)); });
}

Builder::Value Builder::declare(std::string_view name, Type result, const std::vector<Type>& parameters,
                                bool isVariadic) {
  return state_->attempt([&] {
    ir::Module& module = state_->module;
    ir::Function function;
    function.resultType = state_->resultTypeOf(result);
    function.resultAttributes = State::extensionOf(function.resultType, result.isSigned);
    function.variadic = isVariadic;
    for (const Type given : parameters) {
      const ir::Type type = state_->typeOf(given);
      function.params.push_back(
          {type, State::extensionOf(type, given.isSigned), ir::kNoValue, cat(function.params.size())});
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

Builder::Value Builder::define(std::string_view name, Type result, const std::vector<Type>& parameters,
                               bool isVariadic) {
  const Value address = declare(name, result, parameters, isVariadic);
  return state_->attempt([&] {
    state_->current = state_->globalOf(address);
    state_->drafts.resize(state_->module.functions.size());
    ir::Global& global = state_->module.globals[state_->current];
    if (std::exchange(global.defined, true)) badInput("it is defined twice");
    if (global.linkage == Linkage::ExternWeak) global.linkage = Linkage::Weak;
    ir::Function& function = state_->function();
    function.location = state_->location;
    state_->block = state_->addBlock();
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

void Builder::mark(Value subject, Mark mark) {
  state_->attempt([&] {
    if (const ir::GlobalId id = state_->globalOf(subject); id != kNone)
      return markGlobal(state_->module, state_->module.globals[id], mark);
    ir::Function& function = state_->function();
    ir::Inst& inst = function[state_->operand(subject)];
    if (mark == Mark::NoAlias && inst.op == Op::Param && inst.type == ir::kPtr) {
      function.params[inst.imm].attributes.flags |= ir::kNoAlias;
      return;
    }
    const u16 flags = flagsOf(inst, mark);
    if (flags == 0) badInput("this ", spelling(inst.op), " cannot have this mark");
    inst.flags |= flags;
  });
}

Builder::Value Builder::global(std::string_view name, Type type) {
  return state_->attempt([&] {
    const ir::Type own = state_->typeOf(type);
    return state_->addGlobal({.name = std::string(name),
                              .defined = true,
                              .valueType = own,
                              .initializer = ir::Builder(state_->module.constants).zero(own)});
  });
}

Builder::Value Builder::data(std::string_view name, std::string_view bytes, unsigned alignment,
                             bool isConstant) {
  return state_->attempt([&] {
    const ir::Type type = state_->module.types.array(ir::kI8, bytes.size());
    return state_->addGlobal({.name = std::string(name),
                              .defined = true,
                              .constant = isConstant,
                              .alignLog2 = State::alignLog2Of(alignment),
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

void Builder::initialize(Value global, Value constant) {
  state_->attempt([&] {
    ir::Module& module = state_->module;
    const ir::GlobalId id = state_->globalOf(global);
    if (id == kNone || module.globals[id].kind != ir::Global::Kind::Variable || !module.globals[id].defined)
      badInput("initialize takes what global gave");
    ir::Global& variable = module.globals[id];
    variable.initializer = state_->constantIn(module.constants, constant);
    if (const ir::Type type = module.constants.typeOf(variable.initializer); type != variable.valueType)
      badInput('@', variable.name, " is ", module.types.spell(variable.valueType), ", not ",
               module.types.spell(type));
  });
}

}  // namespace lockstep
