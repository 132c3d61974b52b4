#pragma once

#include "sim/machine.h"

namespace lockstep::sim {

/// What native code may call.
enum class HostAccess : u8 { PureRoutines, WholeProcess };

/// Whether `HostAccess::WholeProcess` gives native code this symbol.
bool processOffers(const std::string& name);

/// Runs x86-64 code in this process. A call that overruns its limit ends the process with SIGVTALRM.
Result<std::unique_ptr<Machine>> openNativeMachine(const targets::TargetSpec& target, HostAccess access);

}  // namespace lockstep::sim
