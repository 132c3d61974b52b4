#pragma once

#include "sim/compare/check.h"
#include "tools/cli/commands.h"

namespace lockstep::cli {

/// What `test` or `diff` found, with what it takes to present that.
struct Findings {
  const std::string& fileOf(const compare::Verdict& verdict) const {
    return sources[verdict.source].module.fileName;
  }
  const ir::Global& functionOf(const compare::Verdict& verdict) const {
    return sources[verdict.source].module.globals[verdict.function];
  }
  std::string_view targetOf(const compare::Verdict& verdict) const;
  /// The command that finds the same again.
  std::string repeatCommand(const compare::Verdict& verdict) const;
  /// The command that makes the failing call alone.
  std::string callCommand(const compare::Verdict& verdict) const;
  /// The failing call and the commands, in indented lines.
  std::string evidence(const compare::Verdict& verdict) const;

  const CheckArguments& arguments;
  const compare::CheckOptions& options;
  std::vector<std::string> paths;
  std::vector<compare::Source> sources;
  std::vector<compare::Verdict> verdicts;
  std::vector<Error> errors;
};

/// Checks the files, reports, and gives the exit status.
int checkAndReport(const CheckArguments& arguments, compare::CheckOptions options);

/// A table of functions by targets, the details of all that is not ok, and a summary.
std::string textReport(const Findings& findings);
std::string junitReport(const Findings& findings);

}  // namespace lockstep::cli
