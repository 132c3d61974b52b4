#pragma once

#include "isel/machine_ir.h"

namespace lockstep::targets::gcn {

/// For each slot of an allocated, structured function: the slot whose place it takes, which may be itself.
/// The allocator gives every spilled value its own, but there are few lanes to spill scalars to, and each
/// byte of frame is paid for 64 times.
std::vector<u32> shareSpillSlots(const isel::MachineFunction& machine);

}  // namespace lockstep::targets::gcn
