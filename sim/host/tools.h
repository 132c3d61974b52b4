#pragma once

#include "sim/device/module.h"
#include "sim/host/settings.h"

/// The debugger and the profiler, which tools/exec defines for the libraries that link this layer.
namespace lockstep::sim::host {

/// Runs the launch, and follows it as the settings ask.
device::LaunchReport launchWithTools(const Settings& settings, device::Module& module,
                                     const device::Kernel& kernel, Launch& launch,
                                     device::LaunchOptions options);
/// What they have to say when the program ends.
std::string summaryOfTools();

}  // namespace lockstep::sim::host
