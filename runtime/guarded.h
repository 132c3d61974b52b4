#pragma once

#include "lockstep/error.h"

namespace lockstep::runtime {

/// The exception being handled, as an error. A thread's cancellation goes on unwinding.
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

}  // namespace lockstep::runtime
