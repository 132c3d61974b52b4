#pragma once

#include "isel/call_graph.h"
#include "isel/kernel_arguments.h"
#include "isel/legalise/gpu_expansions.h"
#include "isel/target.h"

namespace lockstep::isel {

/// For `Traits::atomicUpdates`: all on integers but nand.
inline constexpr u32 kIntegerUpdates =
    (lowMask(static_cast<u8>(ir::AtomicOp::FAdd)) & ~(1 << static_cast<u8>(ir::AtomicOp::Nand))) |
    3 << static_cast<u8>(ir::AtomicOp::UIncWrap);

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
  GpuGenerator(const Globals& globals, const opt::Traits& traits) : globals_(globals), traits_(traits) {}

  /// In `function`, no generic access reaches local memory, and all active lanes agree on each callee.
  virtual void selectPrepared(ir::Function& function, const GpuContext& context,
                              MachineFunction& machine) = 0;

 private:
  const Globals& globals_;
  const opt::Traits& traits_;
  std::optional<CallGraph> calls_;
  GpuContext context_;
  ir::Function spare_;
};

}  // namespace lockstep::isel
