#pragma once

#include <string_view>

namespace lockstep::runtime {

/// This program's own copy of a routine of jit/library/libgcc.def, or null.
void* libgccRoutine(std::string_view name);

}  // namespace lockstep::runtime
