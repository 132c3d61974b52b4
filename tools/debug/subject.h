#pragma once

#include <functional>

#include "sim/device/module.h"
#include "sim/device/source_names.h"
#include "tools/debug/value.h"

namespace lockstep::debug {

using sim::device::plainName;
using sim::wave::SourceMap;

/// A variable that lies in memory.
struct Variable {
  std::string symbol;
  Space space = Space::Global;
  u64 address = 0;
  Type element;
  std::vector<u64> shape;  ///< Empty if it is one number.
};

/// Raw words stand for anything but a number.
Type typeOf(ir::Type scalar, bool isUnsigned = false);
std::vector<Variable> variablesOf(const sim::device::Module& module, const sim::device::Kernel& kernel,
                                  u32 sharedBytes);

/// A launch to debug, and what only the command line knows of it.
struct Subject {
  sim::wave::Gpu& gpu() const { return module.image().gpu(); }
  const isel::KernelInfo& info() const { return module.infoOf(kernel); }

  sim::device::Module& module;
  const sim::device::Kernel& kernel;
  const sim::Launch& launch;
  std::optional<u64> seed;
  /// Of each argument, or of what it points to. `bytes` is 0 for a vector or a struct.
  std::vector<Type> types;
  std::vector<Variable> variables;
  std::function<std::string(const sim::Finding&)> describe;
  /// Is given the arguments each time that the launch runs to its end.
  std::function<void(std::span<const sim::LaunchArgument>)> deliver;
  bool isInProgram = false;  ///< Other launches may follow.
};

}  // namespace lockstep::debug
