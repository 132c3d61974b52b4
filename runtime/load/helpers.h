#pragma once

#include "jit/opt/optimiser.h"
#include "runtime/load/host.h"

namespace lockstep::runtime {

/// The small functions of a loaded module, kept for the modules that link it to inline. They name what they
/// use by its address, so they mean the same anywhere in this process.
class Helpers {
 public:
  /// `optimiser` is the one that compiled the module. Null if it has none.
  static std::unique_ptr<Helpers> collect(const ir::Module& module, const opt::Optimiser& optimiser,
                                          const isel::Image& image, const NativeImage& native);
  /// Gives the declaration, whose signature must be the same, a body that is available externally, if one was
  /// kept.
  void offer(ir::Module& module, ir::GlobalId declaration) const;

 private:
  ir::TypeTable types_;
  std::map<std::string, ir::Function> bodies_;
};

}  // namespace lockstep::runtime
