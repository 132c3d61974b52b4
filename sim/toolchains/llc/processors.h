#pragma once

#include "jit/ir/module.h"
#include "sim/toolchains/llc/user_flags.h"

/// A function's own "target-cpu" and "target-features" decide what llc emits for it, before any flag does.
namespace lockstep::llc {

/// Makes them add to a named target: they go if the module is for another architecture, whose names llc would
/// ignore, and a processor goes if the user's flags name one.
void addProcessorsToTarget(ir::Module& module, const targets::TargetSpec& target, const Variant& flags);

/// What they make of the target, as flags would.
Variant variantOf(const targets::TargetSpec& target, const ir::Function& function);

/// Gives all functions one size of wave, where the target has two: the one that the flags or any function ask
/// for. The reference reads it there, and llc's thunks must agree with what they call.
void settleWaveSize(ir::Module& module, const targets::TargetSpec& target, const Variant& flags);

}  // namespace lockstep::llc
