#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#define LOCKSTEP_API __attribute__((visibility("default")))

namespace lockstep {

/// What went wrong, and where. `line` and `column` count from 1, and are 0 where there is no place.
struct LOCKSTEP_API Error {
  enum class Kind : std::uint8_t {
    BadInput,     ///< The input is malformed, or names something that does not exist.
    Unsupported,  ///< The input is valid, but needs something that Lockstep does not offer.
    System,       ///< The operating system refused a request.
    Internal,     ///< A fault in Lockstep.
  };

  Error(Kind kind, std::string cause) : kind(kind), cause(std::move(cause)) {}

  /// `file:line:column: error: cause`, followed by the source line and a caret.
  [[nodiscard]] std::string toString() const;

  Kind kind;
  std::string cause;
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::string sourceLine;
};

/// A value, or the error that prevented it.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

}  // namespace lockstep
