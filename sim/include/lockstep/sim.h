#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lockstep/builder.h"
#include "lockstep/device.h"
#include "lockstep/type_codes.h"

namespace lockstep::sim {

/// What is passed for one parameter.
class LOCKSTEP_API Argument {
 public:
  /// A value as the command line writes it, such as `<1, 2>`, `i32[0; 4]` or `local[256]`.
  Argument(std::string text) : text_(std::move(text)) {}
  Argument(const char* text) : text_(text) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  Argument(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      text_ = spell(static_cast<double>(number));
    } else {
      text_ = std::to_string(number);
    }
  }

  /// A pointer to a copy of the numbers, in the target's byte order. Unless they are const, they are
  /// overwritten with what the call leaves there.
  template <class T, std::size_t kCount>
    requires std::is_arithmetic_v<T>
  Argument(std::span<T, kCount> numbers)
      : element_(detail::typeCode<std::remove_const_t<T>>()), bytes_(std::as_bytes(numbers)) {
    if constexpr (!std::is_const_v<T>) output_ = numbers.data();
  }
  template <class T>
  Argument(std::vector<T>& numbers) : Argument(std::span(numbers)) {}
  template <class T>
  Argument(const std::vector<T>& numbers) : Argument(std::span(numbers)) {}

 private:
  friend class Program;
  static std::string spell(double number);

  std::string text_;
  detail::TypeCode element_{'v', 0};
  std::span<const std::byte> bytes_;
  void* output_ = nullptr;
};

/// The verdicts on one function.
struct Comparison {
  struct Entry {
    std::string target;
    std::string
        verdict;  ///< `ok`, `mismatch`, `trap`, `timeout`, `compile-error`, `unsupported` or `skipped`.
    unsigned compared = 0;
    std::string detail;
    std::vector<std::string> input;  ///< Of the call that failed.
    std::string expected;
    std::string actual;
  };

  /// Whether every target is `ok`.
  LOCKSTEP_API explicit operator bool() const;
  /// One line for each target that is not.
  LOCKSTEP_API friend std::ostream& operator<<(std::ostream& out, const Comparison& comparison);

  std::vector<Entry> entries;
};

/// A module that can run on any target. Targets and groups of them are named as on the command line, where
/// `ref` is the reference interpreter. Calls and comparisons run in forked processes, so wrong code cannot
/// harm the application; each starts with the variables' first values.
class LOCKSTEP_API Program {
 public:
  static Result<Program> read(std::string_view text, std::string_view fileName = "<text>");
  static Result<Program> from(Builder& builder) {
    const Result<std::string> text = builder.text();
    return text ? read(*text) : text.error();
  }

  /// Both give up after `seconds`. An error means that nothing ran.
  Result<Reply> call(std::string_view target, std::string_view function,
                     const std::vector<Argument>& arguments, double seconds = 10) const;
  Result<Reply> launch(std::string_view target, std::string_view kernel, const LaunchSize& size,
                       const std::vector<Argument>& arguments, double seconds = 60) const;

  /// Holds the function against the reference on so many invented inputs.
  Result<Comparison> compare(std::string_view function, const std::vector<std::string>& targets = {"all"},
                             unsigned inputs = 256, std::uint64_t seed = 0) const;

 private:
  struct State;
  explicit Program(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace lockstep::sim
