#pragma once

#include "tools/cli/launch/kernel.h"

namespace lockstep::cli {

/// Carries out one `--set SYMBOL=VALUE`.
void setVariable(const LoadedKernel& loaded, const std::string& word);

}  // namespace lockstep::cli
