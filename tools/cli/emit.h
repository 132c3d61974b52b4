#pragma once

#include "isel/compile.h"
#include "targets/targets.h"

namespace lockstep::cli {

/// Compiles the module and writes assembly or an object, as `options.assembly` says, to `output` unless
/// that is empty. Names each definition that was refused, and gives the exit status.
int emit(const ir::Module& module, targets::TargetSpec target, const isel::CompileOptions& options,
         const std::string& output);

}  // namespace lockstep::cli
