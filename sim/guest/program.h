#pragma once

#include "sim/guest/guest_machine.h"

namespace lockstep::sim::guest {

struct ProgramEnd {
  std::optional<int> exitStatus;  ///< If it exited, or `main` returned.
  Outcome outcome;                ///< Otherwise, what stopped it.
};

/// Runs the image's constructors, its `main` with these words as `argv`, and its destructors.
Result<ProgramEnd> runProgram(GuestMachine& machine, isel::Image image, bool returnsStatus,
                              std::span<const std::string> words, std::chrono::milliseconds limit);

}  // namespace lockstep::sim::guest
