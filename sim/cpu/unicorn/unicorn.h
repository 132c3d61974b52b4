#pragma once

#include "sim/machine.h"

namespace lockstep::sim::unicorn {

/// A SPARC or MIPS processor in this process.
Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target);
/// Loads the library now, so that processes that are forked later need not each do so. An error if it is
/// missing.
std::optional<Error> preload();

/// An error if the library is missing, or the address space is too small for one more machine.
std::optional<Error> checkRoom();

}  // namespace lockstep::sim::unicorn
