#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lockstep/error.h"
#include "lockstep/type_codes.h"

namespace lockstep {

class Builder;
class Module;

/// How to compile. Setters chain. A symbol is sought in `define`, `link`, the resolver and the process, in
/// that order.
class LOCKSTEP_API Options {
 public:
  Options();
  Options(const Options& other);
  Options& operator=(const Options& other);
  ~Options();

  /// The name that errors give for the text.
  Options& fileName(std::string name);
  /// `host` (the default), `x86-64+sse4.1` or `x86-64+avx2`.
  Options& target(std::string name);
  /// The most threads that compile a large module; 0 is one for each core. The default is 1.
  Options& threads(unsigned count);

  /// On by default. Internal and private functions then cannot be looked up, since they may be gone.
  Options& optimise(bool enabled);

  /// Offers a host function or variable to the code.
  Options& define(std::string name, void* address);
  /// Offers a host function. A module that declares it with another signature fails to compile.
  template <class Signature, std::enable_if_t<std::is_function_v<Signature>, int> = 0>
  Options& define(std::string name, Signature* function) {
    using Codes = detail::SignatureCodes<Signature>;
    return defineChecked(std::move(name), reinterpret_cast<void*>(function), Codes::kCodes, Codes::kCount);
  }
  /// Offers what another module defines, but for its internal and private names. That module then lives at
  /// least as long as these options and the modules compiled with them.
  Options& link(const Module& module);
  /// Is asked once for each name that is still missing, and gives its address or null.
  Options& resolver(std::function<void*(const std::string& name)> resolve);
  /// Also offers every symbol that the process exports. Off by default.
  Options& useProcessSymbols(bool enabled = true);

  /// Reads and compiles each function's body on its first call. If that fails, the call traps,
  /// unless there is an `onLazyError` handler.
  Options& lazy(bool enabled = true);
  /// Is called in the thread of each such call, and may throw. If it returns, so does that call, with a
  /// result of zeros.
  Options& onLazyError(std::function<void(const Error&)> handler);

  /// Keeps compiled code in this folder, which is made if need be, and which processes may share. Lazy
  /// modules do not use it.
  Options& cacheFolder(std::string path);
  /// The most bytes that the cache may hold. The default is 256 MiB.
  Options& cacheLimit(std::uint64_t bytes);

  /// Lets `Module::replace` change this exported function, which is then never inlined.
  Options& replaceable(std::string name);

  /// Tells gdb the functions' names and source lines, and turns the optimiser off.
  Options& debugger(bool enabled = true);
  /// Tells perf the functions' names, through `/tmp/perf-PID.map`.
  Options& profiler(bool enabled = true);

 private:
  friend class Module;
  struct State;
  Options& defineChecked(std::string name, void* address, const detail::TypeCode* codes, std::size_t count);

  std::unique_ptr<State> state_;
};

/// Compiled code and its data. Both live until the module is destroyed, which runs its destructors. Any
/// number of threads may use one module at once.
class LOCKSTEP_API Module {
 public:
  /// Something that a module defines and exports.
  struct Symbol {
    std::string name;
    std::string type;        ///< As the IR spells it, such as `i32 (ptr, i64)` or `[4 x i8]`.
    std::uint64_t size = 0;  ///< Of a variable, in bytes.
    bool isFunction = false;
    bool isConstant = false;
    bool isThreadLocal = false;
  };

  /// Compiles LLVM IR text for this process, and runs its constructors. A function that needs something
  /// unsupported does not fail the module; looking that function up gives the reason.
  static Result<Module> compile(std::string_view text, const Options& options = {});
  /// The same for what a builder holds. The builder can be used again.
  static Result<Module> compile(Builder& builder, const Options& options = {});

  Module(Module&& other) noexcept;
  Module& operator=(Module&& other) noexcept;
  ~Module();

  /// A pointer to the function, as in `function<int(int, int)>("add")`. The signature must match the IR's.
  template <class Signature>
  Result<Signature*> function(std::string_view name) const {
    using Codes = detail::SignatureCodes<Signature>;
    const Result<void*> found = checkedAddress(name, Codes::kCodes, Codes::kCount);
    if (!found) return found.error();
    return reinterpret_cast<Signature*>(*found);
  }

  /// A pointer to the variable. A scalar `T` must match the IR's type, and any other its size. A constant
  /// needs a const `T`.
  template <class T>
  Result<T*> variable(std::string_view name) const {
    detail::TypeCode code{'v', 0};
    if constexpr (std::is_scalar_v<T>) code = detail::typeCode<std::remove_cv_t<T>>();
    const Result<void*> found = checkedVariable(name, code, sizeof(T), std::is_const_v<T>);
    if (!found) return found.error();
    return static_cast<T*>(*found);
  }

  /// The address of a function or variable, with no check of its type. A thread-local variable gives the
  /// calling thread's copy.
  Result<void*> address(std::string_view name) const;
  /// A function's type as the IR spells it, such as `i32 (ptr, i64)`.
  Result<std::string> signature(std::string_view name) const;

  /// By name. What was refused is listed too, and `check` says why.
  [[nodiscard]] std::vector<Symbol> symbols() const;

  /// Sends all later calls of a `replaceable` function to `code`, whose signature must match. That holds for
  /// calls within the module and through earlier pointers, in every thread. Calls that have begun go on, so
  /// the old code must outlive them. Returns where calls went before.
  template <class Signature, std::enable_if_t<std::is_function_v<Signature>, int> = 0>
  Result<Signature*> replace(std::string_view name, Signature* code) const {
    if (const Result<Signature*> found = function<Signature>(name); !found) return found;
    const Result<void*> before = replace(name, reinterpret_cast<void*>(code));
    if (!before) return before.error();
    return reinterpret_cast<Signature*>(*before);
  }
  /// The same with no check of the signature.
  Result<void*> replace(std::string_view name, void* code) const;

  /// Why the function, or something that it can reach, cannot run; nothing if all can. A lazy module
  /// compiles all of that now.
  [[nodiscard]] std::optional<Error> check(std::string_view name) const;
  [[nodiscard]] bool supports(std::string_view name) const { return !check(name); }
  /// The error of the first call that a lazy module could not compile.
  [[nodiscard]] std::optional<Error> lazyError() const;

 private:
  friend class Options;
  struct State;
  explicit Module(std::shared_ptr<State> state);
  Result<void*> checkedAddress(std::string_view name, const detail::TypeCode* codes, std::size_t count) const;
  Result<void*> checkedVariable(std::string_view name, detail::TypeCode code, std::size_t size,
                                bool isConst) const;

  std::shared_ptr<State> state_;
};

}  // namespace lockstep
