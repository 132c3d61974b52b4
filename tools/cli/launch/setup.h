#pragma once

#include "tools/cli/launch/values.h"

namespace lockstep::cli {

std::optional<u32> numberIn(std::string_view text);
/// Reads X[,Y[,Z]], and returns how many axes it gives.
u32 readExtent(std::string_view flag, std::string_view text, sim::Extent& extent);

/// What `launch` and `debug` make of their command line.
struct LaunchSetup {
  struct Save {
    u32 index;
    std::string path;
  };

  explicit LaunchSetup(const LaunchArguments& arguments);

  /// These say why the kernel did not run to its end, and return the exit status.
  int report(std::string_view verdict, const std::string& detail) const;
  int report(const Error& refusal) const;
  int report(const sim::Outcome& outcome) const;
  /// As text or as JSON.
  std::string describe(const sim::Finding& finding) const;
  bool savesToOutput() const;
  /// Saves and prints the buffers of a launch that has ended.
  void deliver(std::span<const sim::LaunchArgument> results) const;

  const LaunchArguments& arguments;
  sim::Launch launch;
  LoadedKernel loaded;
  LaunchValues values;
  std::vector<Save> saves;
};

}  // namespace lockstep::cli
