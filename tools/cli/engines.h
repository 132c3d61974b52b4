#pragma once

#include "sim/machine.h"

namespace lockstep::cli {

using MachineOpener = Result<std::unique_ptr<sim::Machine>> (*)(const targets::TargetSpec&);

/// What `--engine` asks for. Fails if it cannot run one of the targets, among which null is `ref`.
MachineOpener engineNamed(const std::string& name, std::span<const targets::TargetSpec* const> targets);

}  // namespace lockstep::cli
