#pragma once

#include "isel/allocate/liveness.h"

namespace lockstep::isel {

/// Proves that each instruction of an allocated function reads the values that it named, on every path, and
/// that its operands' constraints hold. Throws an internal error otherwise. `liveness` only prunes the
/// search.
void checkAllocation(const MachineFunction& function, const RegisterFile& registers,
                     const Liveness& liveness);

}  // namespace lockstep::isel
