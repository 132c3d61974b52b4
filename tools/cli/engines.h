#pragma once

#include "sim/toolchains/toolchain.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

using MachineOpener = Result<std::unique_ptr<sim::Machine>> (*)(const targets::TargetSpec&);

/// What `--engine` asks for. Fails if it cannot run one of the targets, among which null is `ref`.
MachineOpener engineNamed(const std::string& name, std::span<const targets::TargetSpec* const> targets);

/// The compiler and the machines that the flags ask for.
sim::Toolchain toolchainFor(const ToolchainArguments& arguments,
                            std::span<const targets::TargetSpec* const> targets);
/// The flags that ask for the same again.
std::vector<std::string> flagsOf(const ToolchainArguments& arguments);

}  // namespace lockstep::cli
