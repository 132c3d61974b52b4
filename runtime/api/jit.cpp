#include "lockstep/jit.h"

#include <algorithm>

#include "jit/opt/pointers.h"
#include "jit/support/guarded.h"
#include "jit/support/strings.h"
#include "runtime/api/api_state.h"
#include "runtime/api/builder_state.h"
#include "runtime/load/fork_gate.h"

namespace lockstep {
namespace {

/// A module whose bodies are all there already.
class WholeModule final : public text::LazyReader {
 public:
  explicit WholeModule(ir::Module module) : module_(std::move(module)) {}
  ir::Module& module() override { return module_; }
  std::optional<Error> readBody(ir::GlobalId /*id*/) override { return std::nullopt; }
  bool isShort(ir::GlobalId /*id*/) const override { return true; }

 private:
  ir::Module module_;
};

/// Compiles with `load`, and then runs the constructors, which are free to fork.
template <class Load, class Start>
Result<Module> loadAndStart(const Load& load, const Start& start) {
  return guarded([&] {
    Result<Module> module = (runtime::ForkGate(), load());
    if (module) start(*module);
    return module;
  });
}

Error mismatch(std::string_view name, std::string_view actual, std::string_view asked) {
  return {Error::Kind::BadInput, cat('@', name, " is ", actual, ", not ", asked)};
}

}  // namespace

Result<void*> Module::State::Export::locate() const {
  if (!address || !isThreadLocal) return address;
  return runtime::thread_locals::addressOf(static_cast<runtime::thread_locals::Control*>(*address));
}

void Module::State::noteExports(const ir::Module& module, const runtime::LoadedModule& loaded) {
  const isel::Image& image = loaded.image;
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const isel::Symbol& symbol = image.symbols[i];
    ir::GlobalId id =
        symbol.section != isel::SectionId::Undefined ? runtime::findSymbol(module, symbol.name) : kNone;
    if (id == kNone) continue;
    Export entry{.address = loaded.native->addressOf(i),
                 .size = symbol.size,
                 .isFunction = symbol.isFunction,
                 .isThreadLocal = symbol.isThreadLocal,
                 .isLocal = symbol.binding == isel::Symbol::Binding::Local};
    id = opt::resolveAliases(module, id);
    const ir::Global& global = module.globals[id];
    if (global.kind == ir::Global::Kind::Function) entry.type = signatureOf(module, module.functionOf(id));
    if (global.kind == ir::Global::Kind::Variable) entry.type = module.types.spell(global.valueType);
    if (symbol.isThreadLocal)
      entry.size = static_cast<runtime::thread_locals::Control*>(*entry.address)->size;
    entry.isConstant = global.constant;
    exports.emplace(symbol.name, std::move(entry));
  }
  for (const isel::Refusal& refusal : image.refusals) {
    const ir::GlobalId id = runtime::findSymbol(module, refusal.name);
    exports.emplace(refusal.name, Export{.address = refusal.describe(),
                                         .isLocal = id == kNone || module.globals[id].isLocal()});
  }
}

Result<Module> Module::State::load(ir::Module& module, const Options& options) {
  const std::shared_ptr<State> state(new State{*options.state_});
  if (auto error = state->bind(module)) return *error;
  const Result<std::unique_ptr<isel::Target>> target = runtime::nativeTarget(state->settings.target, module);
  if (!target) return target.error();
  opt::Optimiser optimiser(module, isel::machineOf(**target), {});
  Result<runtime::LoadedModule> loaded = runtime::compileAndLoad(module, **target, state->host(),
                                                                 {.optimises = state->settings.optimises(),
                                                                  .keepsLinkOnce = true,
                                                                  .optimiser = &optimiser,
                                                                  .threads = state->settings.threads});
  if (!loaded) return loaded.error();
  state->noteExports(module, *loaded);
  if (state->settings.optimises()) state->helpers.collect(module, optimiser, *loaded);
  state->hasDroppedFunctions = std::ranges::any_of(module.globals, [&](const ir::Global& it) {
    return it.function != kNone && it.isLocal() && !state->exports.contains(it.name);
  });
  state->image = std::move(loaded->native);
  // The application may now drop whatever its resolver holds.
  state->settings.resolver = nullptr;
  return Module(state);
}

Result<Module> Module::State::load(std::unique_ptr<text::LazyReader> reader, u64 textBytes,
                                   const Options& options) {
  const std::shared_ptr<State> state(new State{*options.state_});
  ir::Module& module = reader->module();
  if (auto error = state->bind(module)) return *error;
  Result<std::unique_ptr<runtime::LazyModule>> lazy =
      runtime::LazyModule::load(std::move(reader), textBytes, state->settings.target, state->host(),
                                state->settings.onLazyError, state->settings.optimises());
  if (!lazy) return lazy.error();
  state->lazy = *std::move(lazy);
  state->noteExports(module, state->lazy->loaded());
  state->lazy->loaded().image = {};
  return Module(state);
}

void Module::State::start(const Module& module) {
  static std::array<char*, 1> noArguments{};
  State& state = *module.state_;
  (state.lazy ? state.lazy->loaded().native : state.image)->start(0, noArguments.data());
}

Result<const Module::State::Export*> Module::State::find(std::string_view name) const {
  const auto entry = exports.find(name);
  if (entry == exports.end())
    return Error(
        Error::Kind::BadInput,
        cat("the module does not define @", name,
            hasDroppedFunctions ? ", unless as an internal function, which the optimiser may drop" : ""));
  if (!entry->second.address) return entry->second.address.error();
  return &entry->second;
}

Module::Module(std::shared_ptr<State> state) : state_(std::move(state)) {}
Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

Result<Module> Module::compile(std::string_view text, const Options& options) {
  const Options::State& settings = *options.state_;
  const text::ReadOptions reading{.keepsLines = settings.observers.debugger};
  const auto load = [&]() -> Result<Module> {
    if (settings.isLazy) {
      Result<std::unique_ptr<text::LazyReader>> reader =
          text::LazyReader::open(text, settings.fileName, reading);
      return reader ? State::load(*std::move(reader), text.size(), options) : reader.error();
    }
    Result<ir::Module> module = text::readModule(text, settings.fileName, reading);
    return module ? State::load(*module, options) : module.error();
  };
  return loadAndStart(load, State::start);
}

Result<Module> Module::compile(Builder& builder, const Options& options) {
  const auto load = [&]() -> Result<Module> {
    if (auto error = builder.finish()) return *error;
    ir::Module& module = builder.state_->module;
    if (!options.state_->isLazy) return State::load(module, options);
    u64 bytes = 0;
    for (const ir::Function& function : module.functions) bytes += function.insts.size() * sizeof(ir::Inst);
    return State::load(std::make_unique<WholeModule>(module), bytes, options);
  };
  return loadAndStart(load, State::start);
}

Result<void*> Module::address(std::string_view name) const {
  const Result<const State::Export*> found = state_->find(name);
  return found ? (*found)->locate() : found.error();
}

Result<std::string> Module::signature(std::string_view name) const {
  const Result<const State::Export*> found = state_->find(name);
  if (!found) return found.error();
  if (!(*found)->isFunction || (*found)->type.empty())
    return Error(Error::Kind::BadInput, cat('@', name, " is not a function"));
  return (*found)->type;
}

Result<void*> Module::checkedAddress(std::string_view name, const detail::TypeCode* codes,
                                     std::size_t count) const {
  const Result<std::string> actual = signature(name);
  if (!actual) return actual.error();
  const std::string asked = signatureOf({codes, count});
  return *actual == asked ? address(name) : mismatch(name, *actual, asked);
}

Result<void*> Module::checkedVariable(std::string_view name, detail::TypeCode code, std::size_t size,
                                      bool isConst) const {
  const Result<const State::Export*> found = state_->find(name);
  if (!found) return found.error();
  const State::Export& variable = **found;
  if (variable.isFunction) return mismatch(name, "a function", "a variable");
  if (variable.isConstant && !isConst)
    return mismatch(name, "a constant", "a variable; ask for a const type");
  if (code.kind == 'v') {
    if (variable.size != size)
      return mismatch(name, cat(variable.type, " of ", variable.size, " bytes"), cat(size, " bytes"));
  } else if (const std::string asked = ir::spell(typeOf(code));
             variable.type != asked && (code.kind != 'b' || variable.type != "i8")) {
    return mismatch(name, variable.type, asked);
  }
  return variable.locate();
}

std::optional<Error> Module::check(std::string_view name) const {
  if (const Result<const State::Export*> found = state_->find(name); !found) return found.error();
  if (!state_->lazy) return std::nullopt;
  return guarded([&]() -> std::optional<Error> {
    std::vector<std::string> imports;
    if (auto error = state_->lazy->compileAllFrom(name, imports)) return error;
    for (const std::string& import : imports) {
      const State::Export* linked =
          state_->settings.symbols.contains(import) ? nullptr : state_->findLinked(import);
      for (const std::shared_ptr<State>& other : state_->settings.linked) {
        const auto entry = other->exports.find(import);
        if (entry == other->exports.end() || &entry->second != linked) continue;
        if (auto error = Module(other).check(import)) return error;
      }
    }
    return std::nullopt;
  });
}

std::optional<Error> Module::lazyError() const {
  return state_->lazy ? state_->lazy->firstError() : std::nullopt;
}

}  // namespace lockstep
