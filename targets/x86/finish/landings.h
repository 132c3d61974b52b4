#pragma once

#include <map>

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

struct Landing {
  u32 block;  ///< Where the unwinder enters.
  u32 pad;    ///< An index into the function's handlers.
};

/// Gives each invoked call a block for the unwinder to enter, and lists those by the call's block.
///
/// The allocator takes an invoke for a call, some moves and a two-way branch. So the new block stores the
/// exception, repeats what follows the call, and takes the second way; the branch becomes a jump, and an
/// invoke that returns costs nothing.
std::map<u32, Landing> addLandings(MachineFunction& function);

}  // namespace lockstep::targets::x86
