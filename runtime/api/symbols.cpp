// What a module's code may use, and whether both sides agree on its type.
#include <dlfcn.h>

#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "runtime/api/api_state.h"
#include "runtime/load/startup.h"
#include "targets/targets.h"

namespace lockstep {
namespace {

/// What the user's resolver throws is no fault of Lockstep's.
void* askResolver(const std::function<void*(const std::string&)>& resolver, const std::string& name) {
  const Result<void*> found = guarded([&]() -> Result<void*> { return resolver(name); });
  if (found) return *found;
  Error error = found.error();
  if (error.kind == Error::Kind::Internal) error.kind = Error::Kind::BadInput;
  throwError(std::move(error));
}

/// As in a linker. Any copy of an inline function is as good as another, and its own is nearer.
bool mayGiveWay(const ir::Global& global) {
  return global.kind == ir::Global::Kind::Function ? global.isInterposable() : global.isWeak();
}

/// Makes the definition a declaration. An alias of it still means the definition, which moves to a private
/// name.
void giveWay(ir::Module& module, ir::GlobalId id, std::span<const ir::GlobalId> aliases) {
  ir::GlobalId moved = kNone;
  for (const ir::GlobalId alias : aliases) {
    if (module.globals[alias].kind != ir::Global::Kind::Alias) continue;
    ir::Inst* base = &module.constants[module.globals[alias].initializer];
    while (!module.constants.operands(*base).empty())
      base = &module.constants[module.constants.operands(*base)[0]];
    if (base->op != ir::Op::Global || base->imm != id) continue;
    if (moved == kNone) {
      ir::Global copy = module.globals[id];
      copy.linkage = ir::Linkage::Private;
      while (module.find(copy.name) != kNone) copy.name += ".own";
      moved = module.addGlobal(std::move(copy));
    }
    base->imm = moved;
  }
  ir::Global& global = module.globals[id];
  if (global.function != kNone && moved != kNone) {
    module.functions.push_back(module.functions[global.function]);
    module.functions[global.function].global = moved;
    global.function = module.functions.size() - 1;
  }
  if (global.function != kNone) module.functions[global.function].clear();
  if (global.kind == ir::Global::Kind::Alias) {
    global.kind = ir::Global::Kind::Variable;
    global.valueType = ir::kI8;
    global.isIfunc = false;
  }
  global.defined = false;
  global.linkage = ir::Linkage::External;
  global.initializer = ir::kNoValue;
  global.unsupported.clear();
}

Error errorAt(const ir::Module& module, const ir::Global& global, std::string cause) {
  return runtime::errorAt(module, global, {Error::Kind::BadInput, std::move(cause)});
}

}  // namespace

bool isOpenToOffers(const ir::Global& global) { return !global.defined || mayGiveWay(global); }

std::string signatureOf(const ir::Module& module, const ir::Function& function) {
  std::string text = cat(module.types.spell(function.resultType), " (");
  for (const ir::Parameter& param : function.params) {
    // The caller passes the bytes, so a C++ pointer would not do.
    append(text, text.ends_with('(') ? "" : ", ", module.types.spell(param.type),
           param.attributes.has(ir::kByVal) ? " byval" : "");
  }
  if (function.variadic) text += function.params.empty() ? "..." : ", ...";
  return text += ')';
}

std::string signatureOf(std::span<const detail::TypeCode> codes) {
  std::string text = cat(ir::spell(typeOf(codes[0])), " (");
  for (const detail::TypeCode code : codes.subspan(1))
    append(text, text.ends_with('(') ? "" : ", ", code.kind == '.' ? "..." : ir::spell(typeOf(code)));
  return text += ')';
}

ir::Type typeOf(detail::TypeCode code) {
  switch (code.kind) {
    case 'p': return ir::kPtr;
    case 'b': return ir::kI1;
    case 'i': return ir::Type::integer(8 * code.bytes);
    case 'f': return ir::Type::floating(code.bytes > 8 ? 80 : 8 * code.bytes);
    default: return ir::kVoid;
  }
}

const Module::State* Module::State::exporterOf(std::string_view name) const {
  for (const std::shared_ptr<State>& other : settings.linked) {
    const auto entry = other->exports.find(name);
    if (entry != other->exports.end() && !entry->second.isLocal) return other.get();
  }
  return nullptr;
}

const Module::State::Export* Module::State::findLinked(std::string_view name) const {
  const State* exporter = exporterOf(name);
  return exporter ? &exporter->exports.find(name)->second : nullptr;
}

void* Module::State::resolve(const std::string& name) {
  if (const auto offered = settings.symbols.find(name); offered != settings.symbols.end())
    return offered->second.address;
  if (const Export* linked = findLinked(name)) return linked->isThreadLocal ? nullptr : linked->address;
  if (settings.resolver) {
    auto known = resolved.find(name);
    if (known == resolved.end()) known = resolved.emplace(name, askResolver(settings.resolver, name)).first;
    if (known->second) return known->second;
  }
  return settings.useProcessSymbols ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
}

runtime::Host Module::State::host() {
  const auto findThreadLocal = [this](const std::string& name) {
    const Export* linked = settings.symbols.contains(name) ? nullptr : findLinked(name);
    const bool isFound = linked && linked->isThreadLocal;
    return static_cast<runtime::thread_locals::Control*>(isFound ? linked->address : nullptr);
  };
  return {.resolve = [this](const std::string& name) { return resolve(name); },
          .findThreadLocal = findThreadLocal,
          .offersCLibrary = settings.useProcessSymbols,
          .observers = settings.observers,
          .mayShare = true};
}

std::optional<Error> Module::State::bind(ir::Module& module) const {
  if (settings.symbols.empty() && settings.linked.empty()) return std::nullopt;
  std::vector<ir::GlobalId> aliases;
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    if (module.globals[id].kind == ir::Global::Kind::Alias) aliases.push_back(id);
  }
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    if (!isOpenToOffers(module.globals[id])) continue;
    const auto symbol = settings.symbols.find(module.globals[id].name);
    const Export* linked = symbol == settings.symbols.end() ? findLinked(module.globals[id].name) : nullptr;
    if (linked ? linked->refusal != nullptr : symbol == settings.symbols.end()) continue;
    const bool isAlias = module.globals[id].kind == ir::Global::Kind::Alias;
    const bool isCommon = module.globals[id].linkage == ir::Linkage::Common;
    if (module.globals[id].defined) giveWay(module, id, aliases);

    const ir::Global& global = module.globals[id];
    const bool isFunction = global.kind == ir::Global::Kind::Function;
    // A linker would take the larger common variable, but the linked module's is already allocated.
    if (isCommon && linked &&
        linked->size < ir::TypeLayout(targets::host().dataLayout(), module.types).allocSize(global.valueType))
      return errorAt(module, global,
                     cat("the common variable @", global.name, " is larger than the linked one"));
    std::string offered = symbol != settings.symbols.end() ? symbol->second.signature : "";
    if (linked && !linked->type.empty()) offered = linked->isFunction ? linked->type : "a variable";
    if (offered.empty() || isAlias) continue;
    const std::string declared = isFunction ? signatureOf(module, module.functionOf(id)) : "a variable";
    if (declared == offered && linked && isFunction && settings.inlinesLinked()) {
      if (const auto& kept = exporterOf(global.name)->helpers) kept->offer(module, id);
    }
    // `(...)` is how C declares a function that has no prototype.
    if (declared == offered || (isFunction && declared.ends_with("(...)") && offered.ends_with(')')))
      continue;
    return errorAt(module, global,
                   cat('@', global.name, " is declared as ", declared, ", but offered as ", offered));
  }
  return std::nullopt;
}

}  // namespace lockstep
