#pragma once

#include "lockstep/error.h"

namespace lockstep {

/// The exception being handled, as an error. Any but a Failure or a lack of memory is a fault in Lockstep.
/// A thread's cancellation goes on unwinding.
Error currentError();

/// What `work` gives, or else the error for whatever it throws.
template <class Work>
auto guarded(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (...) {
    return currentError();
  }
}

}  // namespace lockstep
