#pragma once

#include "sim/toolchains/toolchain.h"

/// A C compiler as the compiler under test. A module stands for the C file that its `fileName` names.
namespace lockstep::cc {

using Command = std::vector<std::string>;

/// The target that the command compiles for. Fails if it is no usable compiler.
Result<const targets::TargetSpec*> targetOf(const Command& command);
/// Those of its flags that change what a program means, which the reference's front end needs too.
std::vector<std::string> languageFlags(const Command& command);
/// `open` is left to the caller. `seconds` limits each run of the compiler.
sim::Toolchain createToolchain(const Command& command, unsigned seconds);

}  // namespace lockstep::cc
