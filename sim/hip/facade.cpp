// A library with one of AMD's names. These definitions count only where the real library has none.
#include "sim/hip/facade.h"

#define LOCKSTEP_HIP_CALL(symbol, name) \
  int name() __asm__(symbol);           \
  int name() { return lockstepHipLacks(symbol); }
#include "sim/hip/calls.inc"

namespace {

constexpr int kRelease = LOCKSTEP_HIP_RELEASE;

__attribute__((constructor)) void selectRelease() {
  if (kRelease != 0) lockstepHipSelectRelease(kRelease, &kRelease);
}

}  // namespace
