#pragma once

#include "jit/text/debug_nodes.h"
#include "sim/device/build.h"

namespace lockstep::sim::device {

/// A module's code for the checks and the debugger.
struct CheckedCode {
  isel::Image image;
  wave::Instrumentation instrumentation;
  wave::DebugInfo debug;
};

/// Instruments the module, but for the functions that are `exempt`, and compiles what `roots` reach: with
/// Lockstep's back end, or with `usesLlvm` by LLVM's optimiser and back end. `nodes` is null without debug
/// information. Throws a Failure.
CheckedCode compileForChecks(ir::Module module, const text::DebugNodes* nodes,
                             std::span<const ir::GlobalId> roots, const targets::TargetSpec& target,
                             const BuildOptions& options, bool usesLlvm, std::vector<bool> exempt = {});

}  // namespace lockstep::sim::device
