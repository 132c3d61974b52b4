#pragma once

#include "sim/machine.h"

namespace lockstep::sim::unicorn {

/// A SPARC or MIPS processor in this process.
Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target);
/// Loads the library now, so that processes that are forked later need not each do so.
void preload();

}  // namespace lockstep::sim::unicorn
