#pragma once

#include "sim/machine.h"

namespace lockstep::sim::unicorn {

/// A SPARC or MIPS processor in this process.
Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target);

}  // namespace lockstep::sim::unicorn
