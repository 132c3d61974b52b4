#pragma once

#include <mutex>
#include <unordered_map>

#include "jit/opt/optimiser.h"
#include "jit/text/reader.h"
#include "runtime/load/host.h"

namespace lockstep::runtime {

/// A module whose functions are read and compiled on their first calls.
///
/// Its first image holds the variables, and a stub for each function: a jump through a pointer, which at
/// first leads to the compiler. The stub is the function's address for good. Each body is a further image,
/// and calls directly whatever was compiled before it.
class LazyModule {
 public:
  /// `onError` hears of a call whose function cannot be compiled. If it returns, so does that call, with
  /// zero. Without it, such a call traps.
  static Result<std::unique_ptr<LazyModule>> load(std::unique_ptr<text::LazyReader> reader, u64 textBytes,
                                                  const std::string& target, Host host,
                                                  std::function<void(const Error&)> onError, bool optimises);
  LazyModule() = default;
  LazyModule(const LazyModule&) = delete;
  LazyModule& operator=(const LazyModule&) = delete;
  ~LazyModule();

  LoadedModule& loaded() { return loaded_; }
  /// Every call of the function is to go through its stub.
  void keepStub(ir::GlobalId function);
  /// Compiles the definition and all that it can reach. Gives the first error. The names that lead out of the
  /// module are added to `imports`.
  std::optional<Error> compileAllFrom(std::string_view name, std::vector<std::string>& imports);
  /// The error of the first call that failed.
  std::optional<Error> firstError() const;

 private:
  struct Function {
    const void* trampoline = nullptr;  // The stub jumps through this, with its address in r11.
    u64 (*enter)(Function*) = nullptr;
    LazyModule* owner = nullptr;
    u64 stub = 0;
    u64 body = 0;
    u64 zeroResult = 0;  // Code that stands in for a body that failed.
    bool isReplaceable = false;
    std::unique_ptr<Error> error;
    std::vector<ir::GlobalId> uses;
  };
  struct Known {
    u64 address;
    const Function* function;
  };

  static u64 enter(Function* function);
  /// 0 if even that cannot be compiled.
  u64 zeroResult(Function& function);
  void makeStub(isel::Emission& emission);
  void noteSymbols(const isel::Image& image, const std::function<u64(u32)>& addressOf);
  const Error* ensureCompiled(ir::GlobalId id);
  std::optional<Error> compileBody(ir::GlobalId id);

  std::unique_ptr<text::LazyReader> reader_;
  std::unique_ptr<isel::Target> target_;
  std::unique_ptr<opt::Optimiser> optimiser_;  // It keeps the helpers that it has read.
  Host host_;
  std::function<void(const Error&)> onError_;
  std::vector<Function> functions_;  // By global.
  std::unordered_map<std::string, Known> known_;
  const Error* firstError_ = nullptr;
  mutable std::recursive_mutex mutex_;  // A resolver may call into the module.
  LoadedModule loaded_;
};

}  // namespace lockstep::runtime
