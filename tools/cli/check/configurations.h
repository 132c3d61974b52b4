#pragma once

#include <deque>
#include <map>

#include "sim/compare/check.h"
#include "tools/cli/check/llc_commands.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// Gives each `RUN:` line a target and a compiler that do just what it says, or else the reason why there are
/// none. It must outlive the configurations.
class Configurations {
 public:
  /// Fails if `--llc` is no usable llc.
  explicit Configurations(const CheckArguments& arguments);

  /// Fails if the engine cannot run a line's target.
  std::vector<compare::Configuration> of(const compare::Source& source);

 private:
  compare::Configuration withLlc(const LlcCommand& command, std::vector<std::string> flags);
  compare::Configuration withOwnBackEnd(const LlcCommand& command);

  const CheckArguments& arguments_;
  unsigned llcVersion_ = 0;
  std::map<std::vector<std::string>, compare::Configuration> known_;  // By the line's flags.
  std::deque<targets::TargetSpec> targets_;
  std::deque<sim::Toolchain> toolchains_;
};

}  // namespace lockstep::cli
