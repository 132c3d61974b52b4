#include "lockstep/jit.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/guarded.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/whole_module.h"
#include "runtime/api/api_state.h"
#include "runtime/api/builder_state.h"
#include "runtime/load/fork_gate.h"
#include "runtime/load/stubs.h"

namespace lockstep {
namespace {

/// Compiles with `load`, and then runs the constructors, which are free to fork.
template <class Load, class Start>
Result<Module> loadAndStart(const Load& load, const Start& start) {
  return guarded([&] {
    Result<Module> module = (runtime::ForkGate(), load());
    if (module) start(*module);
    return module;
  });
}

/// Whether the module's text would leave out nothing that its code must honour.
bool isPrintable(const ir::Module& module) {
  const auto isLost = [](const ir::AttributeSet::Entry& entry) {
    using enum ir::Attr;
    // Calls are printed with what the first two say, and the last means nothing by itself.
    return entry.attribute != NoBuiltin && entry.attribute != Builtin &&
           entry.attribute != StackProtectorBufferSize &&
           info(entry.attribute).treatment == ir::AttrInfo::Treatment::Honoured &&
           info(entry.attribute).printing == ir::AttrInfo::Printing::Never;
  };
  return std::ranges::all_of(module.globals, [&](const ir::Global& it) {
    return it.unsupported.empty() && it.section.empty() &&
           (it.function == kNone || !it.defined ||
            std::ranges::none_of(module.functions[it.function].attrs.entries(), isLost));
  });
}

Error mismatch(std::string_view name, std::string_view actual, std::string_view asked) {
  return {Error::Kind::BadInput, cat('@', name, " is ", actual, ", not ", asked)};
}

}  // namespace

Result<void*> Module::State::Export::locate() const {
  if (!isThreadLocal) return address;
  return runtime::thread_locals::addressOf(static_cast<runtime::thread_locals::Control*>(address));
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
  if (entry->second.refusal) return *entry->second.refusal;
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
    if (settings.caches()) return State::loadCached(text, options);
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
    // The text is the key, and so it is also what is compiled. But only the builder has the front end's
    // lines.
    const Options::State& settings = *options.state_;
    if (settings.caches() && !settings.observers.debugger && isPrintable(module)) {
      Result<Module> cached = State::loadCached(text::printModule(module), options);
      const auto isRefused = [](const auto& entry) { return entry.second.refusal != nullptr; };
      if (cached && std::ranges::none_of(cached->state_->exports, isRefused)) return cached;
    }
    if (!settings.isLazy) {
      // Binding to what is offered edits a module, and the builder may be used again.
      const bool mayChange = !settings.linked.empty() || !settings.replaceable.empty() ||
                             std::ranges::any_of(module.globals, &ir::Global::isWeak);
      ir::Module copy = mayChange ? module : ir::Module();
      return State::load(mayChange ? copy : module, options);
    }
    u64 bytes = 0;
    for (const ir::Function& function : module.functions) bytes += function.insts.size() * sizeof(ir::Inst);
    return State::load(std::make_unique<text::WholeModule>(module), bytes, options);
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

std::vector<Module::Symbol> Module::symbols() const {
  std::vector<Symbol> symbols;
  for (const auto& [name, it] : state_->exports) {
    if (!it.isLocal)
      symbols.push_back(
          {name, it.type, it.isFunction ? 0 : it.size, it.isFunction, it.isConstant, it.isThreadLocal});
  }
  return symbols;
}

Result<void*> Module::replace(std::string_view name, void* code) const {
  const Result<const State::Export*> found = state_->find(name);
  if (!found) return found.error();
  if (!state_->settings.replaceable.contains(name))
    return Error(Error::Kind::BadInput, cat('@', name, " was not compiled as replaceable"));
  if (code == nullptr || code == (*found)->address)
    return Error(Error::Kind::BadInput, cat('@', name, " cannot be replaced by ", code ? "itself" : "null"));
  const u64 stub = std::bit_cast<u64>((*found)->address);
  return std::bit_cast<void*>(runtime::stubs::destinationOf(stub).exchange(std::bit_cast<u64>(code)));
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
