#pragma once

#include <span>

#include "jit/ir/intrinsics.h"
#include "sim/reference/lane.h"

namespace lockstep::reference {

/// The MIPS DSP extension's state.
struct DspState {
  u32 bits = 0;
  u32 unknown = 0;
};

/// Runs a DSP intrinsic that touches no memory. Operands and result are whole registers or accumulators.
Lane runDsp(ir::Intrinsic id, std::span<const Lane> operands, unsigned width, DspState& control);

}  // namespace lockstep::reference
