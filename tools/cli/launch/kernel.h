#pragma once

#include "isel/image/kernel.h"
#include "jit/ir/module.h"
#include "sim/launch.h"
#include "sim/wave/source_map.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// The kernel that `launch` was asked for, ready to run.
struct LoadedKernel {
  std::string symbol;
  const targets::TargetSpec* target = nullptr;  ///< Null for the reference.
  ir::DataLayout layout;
  std::unique_ptr<sim::Launcher> launcher;
  // The rest of the launcher, if it is a GPU.
  sim::wave::WaveMachine* machine = nullptr;
  isel::Image image;
  u32 entry = kNone;                             ///< The kernel among the image's symbols.
  std::unique_ptr<sim::wave::SourceMap> source;  ///< Only for what needs a Session.
  std::optional<Error> refusal;                  ///< Why there is no launcher.
  /// Of IR, the module and the kernel in it. An object leaves the module empty, and may list its parameters.
  ir::Module module;
  ir::GlobalId function = kNone;
  std::optional<std::vector<isel::KernelArgument>> parameters;
  // From OpenCL's metadata in IR; empty without it.
  std::vector<std::string> sourceTypes;
};

LoadedKernel loadKernel(const LaunchArguments& arguments);

/// A C++ name with its parameters' types, or any other as it is.
std::string demangled(const std::string& symbol);
/// As the source spells it: `reduce<int>` for `void reduce<int>(int*)`.
std::string plainName(const std::string& symbol);

}  // namespace lockstep::cli
