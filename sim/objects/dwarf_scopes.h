#pragma once

#include <elfutils/libdw.h>

#include <functional>

#include "sim/wave/debug_info.h"

namespace lockstep::sim::objects {

/// Adds one unit's inlined calls, scopes, variables and types. `fileNamed` numbers a file, and the code
/// starts at the address `text`.
void readScopes(Dwarf_Die unit, const std::function<u32(const char*)>& fileNamed, u64 text,
                wave::DebugInfo& info);

}  // namespace lockstep::sim::objects
