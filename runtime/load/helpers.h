#pragma once

#include "jit/opt/optimiser.h"
#include "runtime/load/host.h"

namespace lockstep::runtime {

/// The small functions of a loaded module, kept for the modules that link it to inline. They name what they
/// use by its address, so they mean the same anywhere in this process.
class Helpers {
 public:
  /// `optimiser` is the one that compiled the module.
  void collect(const ir::Module& module, const opt::Optimiser& optimiser, const LoadedModule& loaded);
  /// Gives the declaration, whose signature must be the same, a body that is available externally, if one was
  /// kept.
  void offer(ir::Module& module, ir::GlobalId declaration) const;

 private:
  ir::Module kept_;
};

}  // namespace lockstep::runtime
