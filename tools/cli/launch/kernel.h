#pragma once

#include "sim/device/module.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// The kernel that `launch` was asked for, on a device of its own.
struct LoadedKernel {
  explicit LoadedKernel(const LaunchArguments& arguments);

  /// Null for the reference.
  const targets::TargetSpec* target() const { return isOnReference ? nullptr : binary->target; }

  bool isOnReference;
  std::shared_ptr<const sim::device::Binary> binary;
  const sim::device::Kernel& kernel;
  // The reference has neither of these, nor has a kernel that was refused.
  std::unique_ptr<sim::device::Device> device;
  std::unique_ptr<sim::device::Module> module;
};

}  // namespace lockstep::cli
