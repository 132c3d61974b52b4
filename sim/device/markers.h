#pragma once

#include "jit/ir/data_layout.h"
#include "sim/device/debug_reader.h"
#include "sim/wave/variable_descriptor.h"

namespace lockstep::sim::device {

/// Adds the stores that tell the checks of fences, barriers' flags, alignments, members' bounds and
/// asynchronous copies, to each function whose global is not true in `exempt`. The values in `variables` get
/// their new numbers.
void addMarkers(ir::Module& module, const ir::TypeLayout& layout, const std::vector<bool>& exempt,
                std::span<DeclaredVariable> variables, wave::Instrumentation& instrumentation);

}  // namespace lockstep::sim::device
