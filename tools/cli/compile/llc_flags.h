#pragma once

#include "targets/targets.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// The processor that llc's flags describe. Fails if there is no back end for it.
targets::TargetSpec chooseTarget(const LlcArguments& arguments, const std::string& moduleTriple,
                                 std::vector<std::string>& warnings);

}  // namespace lockstep::cli
