#pragma once

#include "jit/text/debug_nodes.h"
#include "sim/wave/debug_info.h"

namespace lockstep::sim::device {

/// A variable of the source, and the value of the IR that points to it.
struct DeclaredVariable {
  ir::GlobalId function;
  ir::Value pointer;
  u32 variable;
};

/// Its first locations are those of the module's `sourceLines`, whose `sourceFiles` it may add to. Variables
/// are read only if `declared` is given, which then lists those of the user's own functions.
wave::DebugInfo readDebugInfo(const text::DebugNodes& nodes, ir::Module& module,
                              std::vector<DeclaredVariable>* declared);

}  // namespace lockstep::sim::device
