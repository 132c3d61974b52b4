#pragma once

#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {

/// Writes `setjmp` at kSetJump and `longjmp` at kLongJump. They keep within glibc's `jmp_buf`.
void writeLongJumps(const GuestMachine& machine);

}  // namespace lockstep::sim::guest
