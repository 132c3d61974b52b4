#pragma once

#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/ir/module.h"

namespace lockstep::reference {

/// What a function's intrinsics can tell of the GPU that it was written for.
struct WaveModel {
  WaveModel() = default;
  WaveModel(const ir::Function& function, std::string_view processor) {
    if (function.attrs.has(ir::Attr::TargetCpu)) processor = function.attrs.value(ir::Attr::TargetCpu);
    if (ir::hasNarrowWaves(function, processor)) lanes = 32;
    permuteReach = processor.starts_with("gfx10") || processor.starts_with("gfx11") ? 32 : lanes;
    hasOcpBytes = processor.starts_with("gfx12") || processor == "gfx950";
  }

  unsigned lanes = ir::kWaveLanes;
  unsigned permuteReach = ir::kWaveLanes;  ///< ds.permute stays within so many lanes.
  bool hasOcpBytes = false;                ///< Its 8-bit floats are those of the Open Compute Project.
};

}  // namespace lockstep::reference
