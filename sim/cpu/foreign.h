#pragma once

#include "sim/machine.h"

namespace lockstep::sim {

/// An image that has this symbol may use instructions that Unicorn lacks.
inline constexpr std::string_view kExtensionsSymbol = "lockstep.extensions";

/// Runs each image under Unicorn if it can, and else under QEMU.
std::unique_ptr<Machine> openForeignMachine(const targets::TargetSpec& target);

}  // namespace lockstep::sim
