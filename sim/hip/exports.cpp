// The real library exports each call under a name of its own, for the facades. A call that no other file
// defines gets a weak definition here, which names it once and fails.
#include "sim/hip/facade.h"

namespace lockstep::sim::hip {

/// In releases.cpp. This file cannot include the API's headers, since it gives every call one type.
int lackCall(const char* function);

#define LOCKSTEP_HIP_CALL(name)                                           \
  extern "C" __attribute__((weak)) int name() { return lackCall(#name); } \
  LOCKSTEP_JUMP("lockstep_" #name, #name)
#include "sim/hip/calls.inc"

}  // namespace lockstep::sim::hip
