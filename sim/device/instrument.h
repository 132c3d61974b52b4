#pragma once

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"
#include "sim/device/debug_reader.h"
#include "sim/wave/variable_descriptor.h"

namespace lockstep::sim::device {

struct InstrumentOptions {
  std::vector<bool> exempt;  ///< Functions whose global is true here are left as they are.
  /// These stay in memory, and `debug` is told which descriptor each has.
  std::vector<DeclaredVariable> variables;
  wave::DebugInfo* debug = nullptr;
  /// Each of the source's accesses stays where it is, whatever optimises the code next.
  bool keepsAccesses = false;
};

/// Adds code that tells the checks what machine code would lose: which variable a pointer belongs to, which
/// values were never set, and which loads and stores are atomic. The module computes the same as before.
wave::Instrumentation instrument(ir::Module& module, const ir::DataLayout& layout,
                                 InstrumentOptions options = {});

}  // namespace lockstep::sim::device
