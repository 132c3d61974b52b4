#pragma once

#include "sim/compare/check.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// The processor that llc's flags describe. Fails if there is no back end for it.
targets::TargetSpec chooseTarget(const LlcArguments& arguments, const std::string& moduleTriple,
                                 std::vector<std::string>& warnings);

/// The named targets that the llc commands on the file's `RUN:` lines come nearest to.
std::vector<const targets::TargetSpec*> targetsOfRunLines(const compare::Source& source);

}  // namespace lockstep::cli
