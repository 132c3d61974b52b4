#pragma once

#include "tools/cli/commands.h"
#include "tools/fuzz/judge.h"

namespace lockstep::cli {

/// The line of a witness's file on which its `; run:` comment stands.
inline constexpr u32 kWitnessRunLine = 4;

/// The text of a file that says what fails, and which command shows it. Without a `; run:` line that command
/// invents `inputCount` inputs.
std::string witnessFile(const lockstep::fuzz::Witness& witness, const std::string& path,
                        const targets::TargetSpec& target, const CheckArguments& arguments, u32 inputCount);

}  // namespace lockstep::cli
