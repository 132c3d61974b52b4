#pragma once

#include <array>

#include "jit/ir/intrinsics.h"
#include "jit/ir/kernel_abi.h"
#include "sim/reference/lane.h"
#include "sim/reference/wave_model.h"

namespace lockstep::reference {

using ir::kWaveLanes;

/// One work-item's part in an operation on a whole wave.
struct Participant {
  std::span<const Lane> arguments;  ///< Empty if the work-item is not active.
  std::span<Lane> result;
};

/// An intrinsic with kCrossLane, whose result has elements of `width` bits. The arguments hold no address.
void runCrossLane(ir::Intrinsic id, unsigned width, const std::array<Participant, kWaveLanes>& wave,
                  const WaveModel& model);

}  // namespace lockstep::reference
