// What a module's code may use, and whether both sides agree on its type.
#include <dlfcn.h>

#include "jit/support/strings.h"
#include "runtime/api_state.h"

namespace lockstep {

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

const Module::State::Export* Module::State::findLinked(std::string_view name) const {
  for (const std::shared_ptr<State>& other : settings.linked) {
    const auto entry = other->exports.find(name);
    if (entry != other->exports.end() && !entry->second.isLocal) return &entry->second;
  }
  return nullptr;
}

void* Module::State::resolve(const std::string& name) {
  if (const auto offered = settings.symbols.find(name); offered != settings.symbols.end())
    return offered->second.address;
  if (const Export* linked = findLinked(name))
    return linked->address && !linked->isThreadLocal ? *linked->address : nullptr;
  if (settings.resolver) {
    auto known = resolved.find(name);
    if (known == resolved.end()) known = resolved.emplace(name, settings.resolver(name)).first;
    if (known->second) return known->second;
  }
  return settings.useProcessSymbols ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
}

runtime::Host Module::State::host() {
  const auto findThreadLocal = [this](const std::string& name) {
    const Export* linked = settings.symbols.contains(name) ? nullptr : findLinked(name);
    const bool isFound = linked && linked->address && linked->isThreadLocal;
    return static_cast<runtime::thread_locals::Control*>(isFound ? *linked->address : nullptr);
  };
  return {.resolve = [this](const std::string& name) { return resolve(name); },
          .findThreadLocal = findThreadLocal,
          .offersCLibrary = settings.useProcessSymbols,
          .observers = settings.observers};
}

std::optional<Error> Module::State::bind(ir::Module& module) const {
  if (settings.symbols.empty() && settings.linked.empty()) return std::nullopt;
  for (ir::Global& global : module.globals) {
    const bool isFunction = global.kind == ir::Global::Kind::Function;
    // As in a linker, there is one copy of an inline variable, or of an inline function's static one.
    const bool mayGiveWay = global.isWeak() && global.kind == ir::Global::Kind::Variable;
    if (global.defined && !mayGiveWay) continue;
    const auto offer = settings.symbols.find(global.name);
    const Export* linked = offer == settings.symbols.end() ? findLinked(global.name) : nullptr;
    if (linked && !linked->address) continue;
    if (linked && global.defined) {
      global.defined = false;
      global.initializer = ir::kNoValue;
    }

    std::string offered = offer != settings.symbols.end() ? offer->second.signature : "";
    if (linked && !linked->type.empty()) offered = linked->isFunction ? linked->type : "a variable";
    if (offered.empty() || global.defined) continue;
    const std::string declared =
        isFunction ? signatureOf(module, module.functionOf(&global - module.globals.data())) : "a variable";
    // C declares a function without a prototype so.
    if (declared == offered || (isFunction && declared.ends_with("(...)") && offered.ends_with(')')))
      continue;
    Error error(Error::Kind::BadInput,
                cat('@', global.name, " is declared as ", declared, ", but offered as ", offered));
    error.file = module.fileName;
    error.line = global.line;
    error.column = global.line != 0 ? 1 : 0;
    return error;
  }
  return std::nullopt;
}

}  // namespace lockstep
