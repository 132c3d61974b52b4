#pragma once

#include <optional>

#include "jit/ir/module.h"
#include "lockstep/error.h"
#include "targets/targets.h"

namespace lockstep::targets {

/// An error if the module's triple names this family of processors with an ABI that Lockstep does not follow.
/// IR for another family is retargeted, so its triple does not count.
std::optional<Error> checkAbi(const ir::Module& module, const TargetSpec& target);

/// An error if a front end wrote the module for another processor than x86-64. Such a program has that
/// processor's layouts and conventions built in, so it cannot use this machine's libraries.
std::optional<Error> checkIsForHost(const ir::Module& module);

}  // namespace lockstep::targets
