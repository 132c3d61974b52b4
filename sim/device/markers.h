#pragma once

#include "sim/device/instrument.h"

namespace lockstep::sim::device {

/// Whether an instruction has come from a system header, as far as `debug` knows.
bool isOfLibrary(const ir::Module& module, const wave::DebugInfo* debug, const ir::Function& function,
                 ir::Value value);

/// Adds the stores that tell the checks of fences, barriers' flags, volatile and atomic accesses, alignments
/// and asynchronous copies. The values in `options.variables` get their new numbers.
void addMarkers(ir::Module& module, const ir::TypeLayout& layout, InstrumentOptions& options,
                wave::Instrumentation& instrumentation);

}  // namespace lockstep::sim::device
