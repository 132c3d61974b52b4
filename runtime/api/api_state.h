#pragma once

#include <map>
#include <set>
#include <span>

#include "lockstep/jit.h"
#include "runtime/api/compiled.h"
#include "runtime/load/helpers.h"
#include "runtime/load/lazy_module.h"

namespace lockstep {

/// A function's type, as in `i32 (ptr, ...)`.
std::string signatureOf(const ir::Module& module, const ir::Function& function);
std::string signatureOf(std::span<const detail::TypeCode> codes);
ir::Type typeOf(detail::TypeCode code);
/// Whether `define` or `link` may supply it.
bool isOpenToOffers(const ir::Global& global);

struct [[gnu::visibility("hidden")]] Options::State {
  struct HostSymbol {
    void* address;
    std::string signature;  ///< Empty if unchecked.
  };

  bool optimises() const { return wantsOptimiser && !observers.debugger; }
  bool caches() const { return !cacheFolder.empty() && !isLazy; }
  /// What is inlined from a linked module holds addresses of this process.
  bool inlinesLinked() const { return optimises() && !caches(); }

  std::string fileName = "<text>";
  std::string target = "host";
  std::map<std::string, HostSymbol> symbols;
  std::vector<std::shared_ptr<Module::State>> linked;
  std::function<void*(const std::string&)> resolver;
  std::function<void(const Error&)> onLazyError;
  std::set<std::string, std::less<>> replaceable;
  std::string cacheFolder;
  u64 cacheLimit = u64{256} << 20;
  runtime::Observers observers;
  unsigned threads = 1;
  bool useProcessSymbols = false;
  bool isLazy = false;
  bool wantsOptimiser = true;
};

/// Members are destroyed from the last, so the code ends before what it uses.
struct [[gnu::visibility("hidden")]] Module::State {
  struct Export {
    /// The address that the calling thread has for it.
    Result<void*> locate() const;

    void* address = nullptr;
    std::unique_ptr<Error> refusal;
    std::string type;  ///< As the IR spells it.
    u64 size = 0;
    bool isFunction = false;
    bool isConstant = false;
    bool isThreadLocal = false;
    bool isLocal = false;
  };

  // loading.cpp
  static Result<Module> load(ir::Module& module, const Options& options);
  static Result<Module> load(std::unique_ptr<text::LazyReader> reader, u64 textBytes, const Options& options);
  /// Names that the host is asked about are added to the assumptions, if the module is to be cached.
  std::optional<Error> compileAndInstall(ir::Module& module, runtime::Compiled& compiled);
  std::optional<Error> install(const runtime::Compiled& compiled);
  std::optional<Error> markReplaceable(ir::Module& module) const;
  void noteExports(const runtime::Compiled& compiled, const runtime::NativeImage& native);
  /// Drops what only loading needs.
  void settle();

  // cache.cpp
  static Result<Module> loadCached(std::string_view input, const Options& options);
  std::string answerAbout(const std::string& name, bool resolves);

  static void start(const Module& module);
  Result<const Export*> find(std::string_view name) const;

  // symbols.cpp: what the code may use.
  const State* exporterOf(std::string_view name) const;
  const Export* findLinked(std::string_view name) const;
  void* resolve(const std::string& name);
  runtime::Host host();
  /// Checks the module's declarations against what is offered, and lets its weak definitions give way.
  std::optional<Error> bind(ir::Module& module) const;

  Options::State settings;
  std::map<std::string, void*> resolved;
  std::map<std::string, Export, std::less<>> exports;
  bool hasDroppedFunctions = false;
  std::unique_ptr<runtime::Helpers> helpers;
  std::unique_ptr<runtime::NativeImage> image;
  std::unique_ptr<runtime::LazyModule> lazy;
};

}  // namespace lockstep
