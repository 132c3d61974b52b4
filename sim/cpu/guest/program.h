#pragma once

#include "jit/ir/module.h"
#include "sim/cpu/guest/guest_machine.h"

namespace lockstep::sim::guest {

/// A front end folds the sizes and the byte order of its target into the IR. So a program whose
/// `target datalayout` differs from the guest's in those is refused.
std::optional<Error> checkLayout(const ir::Module& module, const targets::TargetSpec& guest);

struct ProgramEnd {
  std::optional<int> exitStatus;  ///< If it exited, or `main` returned.
  Outcome outcome;                ///< Otherwise, what stopped it.
};

/// Runs the image's constructors, its `main` with these words as `argv`, and its destructors.
Result<ProgramEnd> runProgram(GuestMachine& machine, isel::Image image, bool returnsStatus,
                              std::span<const std::string> words, std::chrono::milliseconds limit);

}  // namespace lockstep::sim::guest
