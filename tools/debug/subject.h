#pragma once

#include <functional>

#include "sim/wave/session.h"
#include "sim/wave/source_map.h"
#include "tools/debug/value.h"

namespace lockstep::debug {

using sim::wave::SourceMap;

/// One that lies in memory.
struct Variable {
  std::string symbol;
  Space space = Space::Global;
  u64 address = 0;
  Type element;
  std::vector<u64> shape;  ///< Empty if it is one number.
};

/// A launch to debug, and what only the command line knows of it.
struct Subject {
  sim::wave::WaveMachine& machine;
  const SourceMap& source;
  u32 entry;  ///< The kernel's symbol.
  const sim::Launch& launch;
  std::optional<u64> seed;
  /// Of each argument, or of what it points to. `bytes` is 0 for a vector or a struct.
  std::vector<Type> types;
  std::vector<Variable> variables;
  std::function<std::string(const std::string& symbol)> plainName;
  std::function<std::string(const sim::wave::Finding&)> describe;
  /// Is given the arguments each time that the launch runs to its end.
  std::function<void(std::span<const sim::LaunchArgument>)> deliver;
};

}  // namespace lockstep::debug
