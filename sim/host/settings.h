#pragma once

#include <optional>
#include <string>

#include "targets/targets.h"

namespace lockstep::sim::host {

/// What `lockstep exec` was asked for. It reaches the program and its children through their environment.
struct Settings {
  static Settings fromEnvironment();
  void putInEnvironment() const;

  const targets::TargetSpec* target = nullptr;  ///< Null leaves the choice to the runtime.
  bool checks = false;
  bool checksLeaks = false;
  bool debugs = false;
  bool profiles = false;
  std::optional<u64> seed;
  unsigned threads = 1;
  // These paths are absolute, or empty.
  std::string findings;
  std::string suppressions;
  std::string tally;  ///< Gets `kReported` or `kSuppressed` for each finding, which the command counts.

  static constexpr char kReported = 'f';
  static constexpr char kSuppressed = 's';
};

}  // namespace lockstep::sim::host
