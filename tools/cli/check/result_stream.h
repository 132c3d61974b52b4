#pragma once

#include <chrono>
#include <map>

#include "tools/cli/check/junit_report.h"
#include "tools/cli/check/text_report.h"

namespace lockstep::cli {

/// Writes the results of `test` or `diff` while they come, so that a run that is killed keeps them.
///
/// A file's results go out together and in order, once it and all before it are done. But none waits more
/// than a few seconds for that, or beyond an interrupt.
class ResultStream {
 public:
  explicit ResultStream(const Findings& findings);

  void add(const Error& error);
  /// Listens to `check`, and then writes the summary.
  void follow(const std::function<void(const compare::Listener&)>& check);

  bool hasVerdicts() const { return !counts_.empty(); }
  int exitStatus() const;

 private:
  using Clock = std::chrono::steady_clock;

  void tick();
  /// Writes the verdicts that are held on this source. A table's row waits to be whole, unless `takesAll`.
  void release(u32 source, bool takesAll);
  bool printsText() const;

  const Findings& findings_;
  TextReport text_;
  JunitReport junit_;
  std::map<u32, std::vector<compare::Verdict>> held_;  // By source.
  std::vector<bool> isFinished_;
  u32 due_ = 0;  // The first source that is not written whole.
  std::optional<Clock::time_point> heldSince_;
  Clock::time_point nextReport_;
  bool hasUnreported_ = false;
  std::map<compare::Verdict::Kind, u64> counts_;
  std::optional<report::Baseline> baseline_;
  bool hasErrors_ = false;
};

}  // namespace lockstep::cli
