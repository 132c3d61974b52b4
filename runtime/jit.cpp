#include "lockstep/jit.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <thread>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "runtime/host.h"

namespace lockstep {

struct Options::State {
  std::string fileName = "<text>";
  std::string target = "host";
  std::map<std::string, void*> symbols;
  bool useProcessSymbols = false;
  unsigned threads = 1;
};

Options::Options() : state_(std::make_unique<State>()) {}
Options::Options(const Options& other) : state_(std::make_unique<State>(*other.state_)) {}
Options::~Options() = default;

Options& Options::operator=(const Options& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

Options& Options::fileName(std::string name) {
  state_->fileName = std::move(name);
  return *this;
}

Options& Options::target(std::string name) {
  state_->target = std::move(name);
  return *this;
}

Options& Options::define(std::string name, void* address) {
  state_->symbols[std::move(name)] = address;
  return *this;
}

Options& Options::useProcessSymbols(bool enabled) {
  state_->useProcessSymbols = enabled;
  return *this;
}

Options& Options::threads(unsigned count) {
  state_->threads = count != 0 ? count : std::max(std::thread::hardware_concurrency(), 1U);
  return *this;
}

namespace {

struct Export {
  Result<void*> address;
  std::string signature;  // Empty for a variable.
};

std::string spellSignature(const std::vector<std::string>& types, bool variadic) {
  std::string text = cat(types[0], " (");
  for (std::size_t i = 1; i < types.size(); ++i) append(text, i > 1 ? ", " : "", types[i]);
  return cat(text, variadic ? ", ...)" : ")");
}

std::string signatureOf(const ir::Module& module, const ir::Function& function) {
  std::vector<std::string> types{module.types.spell(function.resultType)};
  for (const ir::Parameter& param : function.params) types.push_back(module.types.spell(param.type));
  return spellSignature(types, function.variadic);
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

}  // namespace

struct Module::State {
  runtime::NativeImage image;
  std::map<std::string, Export, std::less<>> exports;
};

Module::Module(std::unique_ptr<State> state) : state_(std::move(state)) {}
Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

Result<Module> Module::compile(std::string_view text, const Options& options) {
  const Options::State& settings = *options.state_;
  const Result<ir::Module> module = text::readModule(text, settings.fileName);
  if (!module) return module.error();

  const auto resolve = [&](const std::string& name) {
    const auto offered = settings.symbols.find(name);
    if (offered != settings.symbols.end()) return offered->second;
    return settings.useProcessSymbols ? dlsym(RTLD_DEFAULT, name.c_str()) : nullptr;
  };
  Result<runtime::LoadedModule> loaded = runtime::compileAndLoad(
      *module, {settings.target, resolve, settings.useProcessSymbols}, {.threads = settings.threads});
  if (!loaded) return loaded.error();

  const isel::Image& image = loaded->image;
  auto state = std::make_unique<State>(State{std::move(loaded->native)});
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const ir::GlobalId id = module->find(image.symbols[i].name);
    if (id == kNone || image.symbols[i].section == isel::SectionId::Undefined) continue;
    const bool isFunction = module->globals[id].kind == ir::Global::Kind::Function;
    state->exports.emplace(
        image.symbols[i].name,
        Export{state->image.addressOf(i), isFunction ? signatureOf(*module, module->functionOf(id)) : ""});
  }
  for (const isel::Refusal& refusal : image.refusals)
    state->exports.emplace(refusal.name, Export{refusal.describe()});
  std::array<char*, 1> noArguments{};
  state->image.start(0, noArguments.data());
  return Module(std::move(state));
}

Result<void*> Module::address(std::string_view name) const {
  const auto entry = state_->exports.find(name);
  if (entry == state_->exports.end())
    return Error(Error::Kind::BadInput, cat("the module does not define @", name));
  return entry->second.address;
}

Result<void*> Module::checkedAddress(std::string_view name, const detail::TypeCode* codes,
                                     std::size_t count) const {
  Result<void*> found = address(name);
  if (!found) return found;
  std::vector<std::string> types;
  for (const detail::TypeCode code : std::span(codes, count)) types.push_back(ir::spell(typeOf(code)));
  const std::string asked = spellSignature(types, false);
  const std::string& actual = state_->exports.find(name)->second.signature;
  if (actual == asked) return found;
  return Error(Error::Kind::BadInput, actual.empty() ? cat('@', name, " is not a function")
                                                     : cat('@', name, " is ", actual, ", not ", asked));
}

}  // namespace lockstep
