#pragma once

#include "sim/compare/single_call.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// Calls the function with these values. With `-f`, it also prints what came of that, unless it is a failure
/// and the output is text.
compare::CallResult callAndPrint(const RunArguments& arguments, const values::Setting& setting,
                                 const ir::Function& function, std::span<const std::string> words,
                                 const targets::TargetSpec* target, const sim::Toolchain& toolchain);

}  // namespace lockstep::cli
