#pragma once

#include <functional>

#include "jit/ir/module.h"
#include "sim/machine.h"

namespace lockstep::compare {

/// Where code comes from, and where it runs. Both are called in worker processes.
struct Toolchain {
  /// Gives an image that holds `roots` and what they use, or says why not in its refusals.
  std::function<Result<isel::Image>(const ir::Module&, const targets::TargetSpec&,
                                    std::vector<ir::GlobalId> roots)>
      compile;
  std::function<Result<std::unique_ptr<sim::Machine>>(const targets::TargetSpec&)> open;
};

/// Lockstep's back end, with its allocation checker on, and Lockstep's machines.
Toolchain ownToolchain();
/// The same for x86-64 alone, where the code may use every symbol of this process.
Toolchain processToolchain();

}  // namespace lockstep::compare
