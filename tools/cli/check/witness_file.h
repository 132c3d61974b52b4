#pragma once

#include "tools/cli/commands.h"
#include "tools/fuzz/judge.h"

namespace lockstep::cli {

/// The line of a witness's file on which its `; run:` comment stands.
inline constexpr u32 kWitnessRunLine = 4;

/// The text of a file that says what fails, and which command shows it. Without a `; run:` line that command
/// invents `inputCount` inputs.
std::string witnessFile(const lockstep::fuzz::Witness& witness, const std::string& path,
                        const targets::TargetSpec* target, const sim::Toolchain& toolchain,
                        const CheckArguments& arguments, u32 inputCount);
/// The same for what an optimiser does not refine. `command` prints the optimised IR.
std::string witnessFile(const lockstep::fuzz::Witness& witness, const std::string& path,
                        std::span<const std::string> command, const std::string& version,
                        const CheckArguments& arguments, u32 inputCount);
/// The command that shows that.
std::string repeatForOptimiser(const std::string& path, std::span<const std::string> command,
                               const CheckArguments& arguments, u32 inputCount);
/// The name of the target that the file is a witness for. Empty if it is none.
std::string_view targetOfWitness(std::string_view text);

}  // namespace lockstep::cli
