#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "lockstep/error.h"

namespace lockstep {

/// How to compile. Setters chain.
class Options {
 public:
  Options();
  Options(const Options& other);
  Options& operator=(const Options& other);
  ~Options();

  /// The name that errors give for the text.
  Options& fileName(std::string name);
  /// `host` (the default), `x86-64+sse4.1` or `x86-64+avx2`.
  Options& target(std::string name);
  /// Offers a host function or variable to the code.
  Options& define(std::string name, void* address);
  /// Also offers every symbol that the process exports. Off by default.
  Options& useProcessSymbols(bool enabled = true);
  /// The most threads that compile a large module; 0 is one for each core. The default is 1.
  Options& threads(unsigned count);

 private:
  friend class Module;
  struct State;
  std::unique_ptr<State> state_;
};

namespace detail {

/// A C++ type as the IR sees it: `v`oid, `p`ointer, `b`ool, or `i`nteger or `f`loat of so many bytes.
struct TypeCode {
  char kind;
  unsigned char bytes;
};

template <class T>
constexpr TypeCode typeCode() {
  if constexpr (std::is_void_v<T>) {
    return {'v', 0};
  } else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
    return {'p', 0};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {'b', 0};
  } else {
    static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>, "pass aggregates by pointer");
    return {std::is_floating_point_v<T> ? 'f' : 'i', sizeof(T)};
  }
}

template <class Signature>
struct SignatureCodes;

template <class Returned, class... Parameters>
struct SignatureCodes<Returned(Parameters...)> {
  static constexpr TypeCode kCodes[] = {typeCode<Returned>(), typeCode<Parameters>()...};
  static constexpr std::size_t kCount = 1 + sizeof...(Parameters);
};

}  // namespace detail

/// Compiled code and its data. Both live until the module is destroyed, which runs its destructors.
class Module {
 public:
  /// Compiles LLVM IR text for this process, and runs its constructors. A function that needs something
  /// unsupported does not fail the module; looking that function up gives the reason.
  static Result<Module> compile(std::string_view text, const Options& options = {});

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

  /// The address of a function or variable, with no check of its type.
  Result<void*> address(std::string_view name) const;

 private:
  struct State;
  explicit Module(std::unique_ptr<State> state);
  Result<void*> checkedAddress(std::string_view name, const detail::TypeCode* codes, std::size_t count) const;

  std::unique_ptr<State> state_;
};

}  // namespace lockstep
