#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "jit/support/bits.h"
#include "jit/support/strings.h"
#include "lockstep/error.h"

namespace lockstep {

/// The one exception for errors. It carries one from deep inside to the entry point, which returns it as a
/// value. Only `throwError` throws it.
struct Failure {
  Error error;
  /// A byte of the text being parsed, or the instruction being verified. The catcher makes a line of it.
  std::optional<std::size_t> position;
};

[[noreturn]] void throwError(Error error, std::optional<std::size_t> position = std::nullopt);

template <class... Pieces>
[[noreturn]] void badInput(const Pieces&... pieces) {
  throwError({Error::Kind::BadInput, cat(pieces...)});
}
[[noreturn]] void badInputAt(std::size_t position, std::string cause);

/// Gives up on the function being compiled; the rest of its module is not affected.
[[noreturn]] void unsupported(std::string what);

/// Reports that the operating system refused `what`, with the reason in `errno`.
[[noreturn]] void systemError(std::string_view what);

/// Reports a broken invariant.
[[noreturn]] void internalError(std::string what);

template <class T>
T orThrow(Result<T> result) {
  if (!result) throwError(result.error());
  return *std::move(result);
}

/// Places `error` at byte `offset` of `text`.
Error located(Error error, std::string_view file, std::string_view text, std::size_t offset);

}  // namespace lockstep
