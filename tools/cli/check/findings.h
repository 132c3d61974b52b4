#pragma once

#include "sim/compare/check.h"
#include "tools/cli/commands.h"
#include "tools/report/baseline.h"

namespace lockstep::cli {

/// What it takes to present the verdicts of `test` or `diff`.
struct Findings {
  const std::string& fileOf(const compare::Verdict& verdict) const {
    return sources[verdict.source].module.fileName;
  }
  const ir::Global& functionOf(const compare::Verdict& verdict) const {
    return sources[verdict.source].module.globals[verdict.function];
  }
  /// Null unless the verdict is on a `RUN:` line.
  const compare::Configuration* configurationOf(const compare::Verdict& verdict) const;
  std::string_view targetOf(const compare::Verdict& verdict) const;
  /// The target, and the `RUN:` line if there is one.
  std::string placeOf(const compare::Verdict& verdict) const;
  report::Results::Subject subjectOf(const compare::Verdict& verdict) const;
  report::Change changeOf(const compare::Verdict& verdict) const;
  /// Its name and version.
  std::string compilerOf(const compare::Verdict& verdict) const;
  /// How many verdicts each function of the source gets.
  std::size_t columnsOf(u32 source) const;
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
  std::vector<bool> hasStandIns;  ///< By source, for its externals.
  std::optional<report::Baseline> baseline;
  std::function<std::string(const std::string& path)> repeat;  ///< If given, it makes `repeatCommand`.
};

/// Nothing for an empty path. Fails if one of `outputs` would destroy the file.
std::optional<report::Baseline> readBaseline(const std::string& path, bool isStrict,
                                             std::initializer_list<std::string> outputs);

/// Checks the files, reports, and gives the exit status.
int checkAndReport(const CheckArguments& arguments, compare::CheckOptions options);

}  // namespace lockstep::cli
