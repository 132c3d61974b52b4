#pragma once

#include "isel/gpu/call_needs.h"
#include "jit/ir/module.h"
#include "targets/gcn/machine_code.h"

/// The stack, the vector registers and the float modes that a kernel asks of the hardware.
namespace lockstep::targets::gcn {

/// Of each work-item. The configuration cannot ask for more.
inline constexpr u32 kMaxStackBytes = 131056;

/// The most vector registers with which a group of so many work-items fits on a compute unit.
u32 vgprsForGroup(u32 groupSize);
/// The largest group that fits with so many.
u32 groupForVgprs(u32 vgprs);

/// The MODE register that a function's attributes ask for.
u32 modeOf(const ir::AttributeSet& attributes);
bool flushesSingles(u32 mode);

/// Throws a Failure if the kernel cannot have what it and its callees need.
void provideFor(isel::KernelInfo& kernel, const isel::CallNeeds& needs, const InstructionSet& isa,
                ir::Linking linking);

}  // namespace lockstep::targets::gcn
