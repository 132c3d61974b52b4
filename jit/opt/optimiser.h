#pragma once

#include <functional>
#include <memory>

#include "jit/opt/graph/context.h"

namespace lockstep::opt {

/// Optimises a module's functions as they are asked for, and leaves the module as it is.
class Optimiser {
 public:
  struct Options {
    bool verifies = false;  ///< Verify the IR after each pass.
    /// For a lazy module: reads a body if it is short. Returns whether the function has one now.
    std::function<bool(ir::GlobalId)> readShortBody;
  };

  Optimiser(const ir::Module& module, const Machine& machine, Options options);
  Optimiser(const Optimiser&) = delete;
  Optimiser& operator=(const Optimiser&) = delete;
  ~Optimiser();

  /// Does what the function's callers depend on, after the same for its callees.
  void prepare(ir::GlobalId function);
  /// The body as `prepare` left it. It is the module's own if there was nothing to do, or no such call.
  const ir::Function& bodyOf(ir::GlobalId function) const;
  /// The body to compile, which may be put in `storage`. Threads may call this at once, but not during
  /// `prepare`.
  const ir::Function& finish(ir::GlobalId function, ir::Function& storage) const;

 private:
  class Work;

  const ir::Module& module_;
  const Machine machine_;
  const Options options_;
  std::unique_ptr<Work> work_;  // Made for the first function that needs it.
};

}  // namespace lockstep::opt
