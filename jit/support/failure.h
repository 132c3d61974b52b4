#pragma once

#include <string>
#include <string_view>

#include "jit/support/bits.h"
#include "lockstep/error.h"

namespace lockstep {

/// Carries an error from deep inside a pass to the entry point, which returns it as a value.
struct Failure {
  Error error;
};

/// Gives up on the function being compiled; the rest of its module is not affected.
[[noreturn]] void unsupported(std::string what);

/// Reports a broken invariant.
[[noreturn]] void internalError(std::string what);

/// Places `error` at byte `offset` of `text`.
Error located(Error error, std::string_view file, std::string_view text, std::size_t offset);

}  // namespace lockstep
