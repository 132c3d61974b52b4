#pragma once

#include "sim/machine.h"

namespace lockstep::sim::qemu {

/// A SPARC or MIPS processor in a qemu-user process, which is started anew for each image and after each
/// fault.
Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target);
/// An error if the target is a SPARC or MIPS whose QEMU is not on the PATH, or would lack address space.
std::optional<Error> checkInstalled(const targets::TargetSpec& target);

}  // namespace lockstep::sim::qemu
