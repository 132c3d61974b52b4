#pragma once

#include "isel/gpu/call_graph.h"
#include "isel/gpu/expansions.h"
#include "isel/gpu/kernel_arguments.h"
#include "isel/target.h"

namespace lockstep::isel {

/// Fills in the environment that all GPUs have, and keeps the operations on words that they all can do.
void describeGpu(Target& target);

/// What a GPU's selector is told beside the function.
struct GpuContext {
  ir::KernelAbi abi = ir::KernelAbi::Bare;
  const CallGraph* calls = nullptr;  ///< Null unless the target and the module have calls.
  KernelSignature signature;         ///< Empty for a plain function.
};

/// The steps between legalising and selecting that all GPUs take.
class GpuGenerator : public Generator {
 public:
  void select(ir::Function& function, opt::Folder& folder, MachineFunction& machine) final;
  GpuExpansions& expander() override = 0;

 protected:
  GpuGenerator(const Globals& globals, const Target& target) : globals_(globals), target_(target) {}

  /// In `function`, no generic access reaches local memory, and all active lanes agree on each callee.
  virtual void selectPrepared(ir::Function& function, const GpuContext& context,
                              MachineFunction& machine) = 0;

 private:
  const Globals& globals_;
  const Target& target_;
  std::optional<CallGraph> calls_;
  GpuContext context_;
  ir::Function spare_;
};

}  // namespace lockstep::isel
