// Code depends on the input, the options, the processor and the compiler, which make the key. It also depends
// on which symbols the host offers, so an entry holds the answers that it was compiled with.
#include <algorithm>

#include "jit/support/file_cache.h"
#include "jit/support/strings.h"
#include "runtime/api/api_state.h"
#include "targets/targets.h"

namespace lockstep {
namespace {

using runtime::Compiled;

constexpr std::string_view kVersion =
#include "runtime/source_digest.inc"
    ;

}  // namespace

std::string Module::State::answerAbout(const std::string& name, bool resolves) {
  if (resolves) {
    const void* address = resolve(name);
    return address == nullptr ? "" : runtime::thread_locals::findNative(address) ? "thread-local" : "found";
  }
  if (const auto symbol = settings.symbols.find(name); symbol != settings.symbols.end())
    return cat("defined ", symbol->second.signature);
  const Export* linked = findLinked(name);
  if (linked == nullptr) return "";
  if (linked->refusal) return "refused";
  return linked->isFunction
             ? cat("function ", linked->type)
             : cat(linked->isThreadLocal ? "thread-local " : "variable ", linked->size, ' ', linked->type);
}

Result<Module> Module::State::loadCached(std::string_view input, const Options& options) {
  const std::shared_ptr<State> state(new State{*options.state_});
  const Options::State& settings = state->settings;
  // No target's features have AVX-512, yet it decides how the widest vectors travel.
  const bool hasZmm = __builtin_cpu_supports("avx512f");
  const std::string flags = cat(targets::host().features, ' ', int{hasZmm}, int{settings.optimises()},
                                int{settings.observers.debugger}, int{settings.useProcessSymbols});
  std::vector<std::string_view> key{kVersion, flags, settings.target, settings.fileName, input};
  key.insert(key.end(), settings.replaceable.begin(), settings.replaceable.end());
  const CacheEntry entry(settings.cacheFolder, std::move(key));

  const std::optional<std::string> bytes = entry.find();
  const std::optional<Compiled> known = bytes ? Compiled::fromBytes(*bytes) : std::nullopt;
  const auto holds = [&](const Compiled::Assumption& it) {
    return state->answerAbout(it.name, it.wasResolved) == it.answer;
  };
  if (known && std::ranges::all_of(known->assumptions, holds)) {
    if (auto error = state->install(*known)) return *error;
  } else {
    Result<ir::Module> module =
        text::readModule(input, settings.fileName, {.keepsLines = settings.observers.debugger});
    if (!module) return module.error();
    Compiled compiled;
    for (const ir::Global& global : module->globals) {
      if (!isOpenToOffers(global)) continue;
      compiled.assumptions.push_back({global.name});
      if (global.name.starts_with('\1')) compiled.assumptions.push_back({global.name.substr(1)});
    }
    if (auto error = state->compileAndInstall(*module, compiled)) return *error;
    for (Compiled::Assumption& it : compiled.assumptions)
      it.answer = state->answerAbout(it.name, it.wasResolved);
    // A lack of memory, say, may not come again.
    const auto isLasting = [](const isel::Refusal& it) { return it.error.kind <= Error::Kind::Unsupported; };
    if (std::ranges::all_of(compiled.image.refusals, isLasting))
      entry.store(compiled.toBytes(), settings.cacheLimit);
  }
  state->settle();
  return Module(state);
}

}  // namespace lockstep
