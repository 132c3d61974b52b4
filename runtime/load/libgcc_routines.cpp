#include "runtime/load/libgcc_routines.h"

// Only the addresses matter: a call says what it passes.
#define ROUTINE(routine) void routine##Routine() asm("__" #routine);
#include "jit/library/libgcc.def"
#undef ROUTINE

namespace lockstep::runtime {

void* libgccRoutine(std::string_view name) {
#define ROUTINE(routine) \
  if (name == "__" #routine) return reinterpret_cast<void*>(&routine##Routine);
#include "jit/library/libgcc.def"
#undef ROUTINE
  return nullptr;
}

}  // namespace lockstep::runtime
