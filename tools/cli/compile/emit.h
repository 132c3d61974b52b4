#pragma once

#include "isel/compile.h"
#include "targets/targets.h"

namespace lockstep::cli {

/// The same processor, with code for a linker.
targets::TargetSpec forObject(targets::TargetSpec target);

/// Compiles the module and writes assembly or an object, as `options.assembly` says, to `output` unless
/// that is empty. Names each definition that was refused, and gives the exit status.
int emit(const ir::Module& module, const targets::TargetSpec& target, const isel::CompileOptions& options,
         const std::string& output);

}  // namespace lockstep::cli
