#pragma once

#include "jit/ir/module.h"
#include "targets/targets.h"

/// What llc must be told, and given, to compile for a target.
namespace lockstep::llc {

std::vector<std::string> flagsFor(const targets::TargetSpec& target);

/// Rewrites a module with thunks into what llc takes. Its globals keep their ids.
void adapt(ir::Module& module, const targets::TargetSpec& target, std::span<const ir::GlobalId> thunks);

/// Why llc cannot be asked to compile this global for the target, if it cannot.
std::string obstacleTo(const ir::Module& module, ir::GlobalId id, const targets::TargetSpec& target);

/// Marks the operations that llc is known to approximate or to rewrite, so that the reference leaves them
/// open.
void markApproximations(ir::Module& module, const targets::TargetSpec& target, unsigned version);

}  // namespace lockstep::llc
