// A library with one of AMD's names. Its version script keeps the calls that its release has.
#include "sim/hip/facade.h"

#define LOCKSTEP_HIP_CALL(name) LOCKSTEP_JUMP(#name, "lockstep_" #name)
#include "sim/hip/calls.inc"

namespace {

constexpr int kRelease = LOCKSTEP_HIP_RELEASE;

__attribute__((constructor)) void selectRelease() {
  if (kRelease != 0) lockstepHipSelectRelease(kRelease, &kRelease);
}

}  // namespace
