#pragma once

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::sim {

/// Gives up on bad input, by throwing a Failure.
template <class... Pieces>
[[noreturn]] void refuse(const Pieces&... pieces) {
  throw Failure{Error(Error::Kind::BadInput, cat(pieces...))};
}

}  // namespace lockstep::sim
