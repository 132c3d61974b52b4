#pragma once

#include "sim/values/leaves.h"

namespace lockstep::values {

inline constexpr u64 kMaxLaunchBufferBytes = u64{1} << 31;

/// The kernel's parameters as a launch gives them: what is passed by reference is a value.
ir::Function launchSignature(const ir::Module& module, ir::GlobalId kernel);

/// Takes the bytes out of the call's buffers. Throws a Failure for an argument that no launch can pass.
std::vector<sim::LaunchArgument> launchArguments(const Setting& setting, const ir::Function& function,
                                                 Call& call);

}  // namespace lockstep::values
