// From IR to a module that has yet to start.
#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/opt/pointers.h"
#include "jit/support/strings.h"
#include "runtime/api/api_state.h"
#include "runtime/load/stubs.h"

namespace lockstep {
namespace {

using runtime::Compiled;

Compiled::Definition definitionOf(const ir::Module& module, ir::GlobalId id) {
  Compiled::Definition definition{.isLocal = id == kNone || module.globals[id].isLocal()};
  if (id == kNone) return definition;
  id = opt::resolveAliases(module, id);
  const ir::Global& global = module.globals[id];
  if (global.kind == ir::Global::Kind::Function) definition.type = signatureOf(module, module.functionOf(id));
  if (global.kind == ir::Global::Kind::Variable) definition.type = module.types.spell(global.valueType);
  definition.isFunction = global.kind == ir::Global::Kind::Function;
  definition.isConstant = global.constant;
  return definition;
}

void describeDefinitions(const ir::Module& module, Compiled& compiled) {
  const isel::Image& image = compiled.image;
  std::vector<bool> isKept(module.globals.size());
  const auto add = [&](ir::GlobalId id) -> Compiled::Definition& {
    if (id != kNone) isKept[id] = true;
    return compiled.definitions.emplace_back(definitionOf(module, id));
  };
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    if (image.symbols[i].section == isel::SectionId::Undefined) continue;
    const ir::GlobalId id = runtime::findSymbol(module, image.symbols[i].name);
    if (id != kNone) add(id).symbol = i;
  }
  for (u32 i = 0; i < image.refusals.size(); ++i)
    add(runtime::findSymbol(module, image.refusals[i].name)).refusal = i;
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    const ir::Global& global = module.globals[id];
    compiled.hasDroppedFunctions |= global.function != kNone && global.isLocal() && !isKept[id];
  }
}

/// Puts a stub in front of each of these functions. Their aliases then name the stub too.
void insertStubs(const ir::Module& module, const std::set<std::string, std::less<>>& names,
                 Compiled& compiled) {
  std::vector<isel::Symbol>& symbols = compiled.image.symbols;
  std::map<ir::GlobalId, u32> stubs;
  for (const Compiled::Definition& definition : compiled.definitions) {
    if (definition.symbol == kNone || !names.contains(symbols[definition.symbol].name)) continue;
    runtime::stubs::insert(compiled.image, definition.symbol);
    stubs.emplace(runtime::findSymbol(module, symbols[definition.symbol].name), definition.symbol);
  }
  if (stubs.empty()) return;
  for (const Compiled::Definition& definition : compiled.definitions) {
    if (definition.symbol == kNone) continue;
    isel::Symbol& symbol = symbols[definition.symbol];
    const auto stub = stubs.find(opt::resolveAliases(module, runtime::findSymbol(module, symbol.name)));
    if (stub == stubs.end()) continue;
    symbol.offset = symbols[stub->second].offset;
    symbol.size = 0;
  }
}

}  // namespace

void Module::State::noteExports(const Compiled& compiled, const runtime::NativeImage& native) {
  hasDroppedFunctions = compiled.hasDroppedFunctions;
  for (const Compiled::Definition& definition : compiled.definitions) {
    Export entry{.type = definition.type,
                 .isFunction = definition.isFunction,
                 .isConstant = definition.isConstant,
                 .isLocal = definition.isLocal};
    if (definition.refusal != kNone) {
      const isel::Refusal& refusal = compiled.image.refusals[definition.refusal];
      entry.refusal = std::make_unique<Error>(refusal.describe());
      exports.emplace(refusal.name, std::move(entry));
      continue;
    }
    const isel::Symbol& symbol = compiled.image.symbols[definition.symbol];
    entry.address = native.addressOf(definition.symbol);
    entry.size = symbol.isThreadLocal ? static_cast<runtime::thread_locals::Control*>(entry.address)->size
                                      : symbol.size;
    entry.isFunction = symbol.isFunction;
    entry.isThreadLocal = symbol.isThreadLocal;
    entry.isLocal = symbol.binding == isel::Symbol::Binding::Local;
    exports.emplace(symbol.name, std::move(entry));
  }
}

// The optimiser assumes nothing about the body of a weak function.
std::optional<Error> Module::State::markReplaceable(ir::Module& module) const {
  for (const std::string& name : settings.replaceable) {
    const ir::GlobalId id = runtime::findSymbol(module, name);
    if (id == kNone) continue;
    ir::Global& global = module.globals[id];
    if (!global.defined || global.linkage == ir::Linkage::AvailableExternally) continue;
    if (global.kind != ir::Global::Kind::Function || global.isLocal())
      return Error(Error::Kind::BadInput,
                   cat('@', name, " is not an exported function, so it cannot be replaceable"));
    global.linkage = ir::Linkage::Weak;
    module.functions[global.function].attrs.remove(ir::Attr::AlwaysInline);
  }
  return std::nullopt;
}

std::optional<Error> Module::State::install(const Compiled& compiled) {
  Result<std::unique_ptr<runtime::NativeImage>> native = runtime::NativeImage::load(compiled.image, host());
  if (!native) return native.error();
  image = *std::move(native);
  noteExports(compiled, *image);
  return std::nullopt;
}

std::optional<Error> Module::State::compileAndInstall(ir::Module& module, Compiled& compiled) {
  if (auto error = bind(module)) return error;
  if (auto error = markReplaceable(module)) return error;
  const Result<std::unique_ptr<isel::Target>> target = runtime::nativeTarget(settings.target, module);
  if (!target) return target.error();
  opt::Optimiser optimiser(module, isel::machineOf(**target), {});
  runtime::Host asked = host();
  if (settings.caches()) {
    asked.resolve = [&](const std::string& name) {
      compiled.assumptions.push_back({name, true});
      return resolve(name);
    };
  }
  Result<isel::Image> made = runtime::compileWhole(module, **target, asked,
                                                   {.optimises = settings.optimises(),
                                                    .keepsLinkOnce = true,
                                                    .optimiser = &optimiser,
                                                    .threads = settings.threads});
  if (!made) return made.error();
  compiled.image = *std::move(made);
  describeDefinitions(module, compiled);
  insertStubs(module, settings.replaceable, compiled);
  if (auto error = install(compiled)) return error;
  if (settings.inlinesLinked())
    helpers = runtime::Helpers::collect(module, optimiser, compiled.image, *image);
  return std::nullopt;
}

// The application may now drop whatever its resolver holds.
void Module::State::settle() {
  settings.resolver = nullptr;
  settings.symbols.clear();
  resolved.clear();
}

Result<Module> Module::State::load(ir::Module& module, const Options& options) {
  const std::shared_ptr<State> state(new State{*options.state_});
  Compiled compiled;
  if (auto error = state->compileAndInstall(module, compiled)) return *error;
  state->settle();
  return Module(state);
}

Result<Module> Module::State::load(std::unique_ptr<text::LazyReader> reader, u64 textBytes,
                                   const Options& options) {
  const std::shared_ptr<State> state(new State{*options.state_});
  ir::Module& module = reader->module();
  if (auto error = state->bind(module)) return *error;
  if (auto error = state->markReplaceable(module)) return *error;
  Result<std::unique_ptr<runtime::LazyModule>> lazy =
      runtime::LazyModule::load(std::move(reader), textBytes, state->settings.target, state->host(),
                                state->settings.onLazyError, state->settings.optimises());
  if (!lazy) return lazy.error();
  state->lazy = *std::move(lazy);
  for (const std::string& name : state->settings.replaceable) {
    if (const ir::GlobalId id = runtime::findSymbol(module, name); id != kNone) state->lazy->keepStub(id);
  }
  Compiled compiled{std::move(state->lazy->loaded().image)};
  describeDefinitions(module, compiled);
  state->noteExports(compiled, *state->lazy->loaded().native);
  return Module(state);
}

}  // namespace lockstep
