#include <unistd.h>

#include <algorithm>

#include "jit/support/strings.h"
#include "tools/cli/io.h"
#include "tools/cli/launch/follower.h"

namespace lockstep::cli {
namespace {

/// Appears on a terminal once a launch takes a while, and leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(sim::Launch& launch) : total_(launch.grid.groupCount()) {
    if (isatty(STDERR_FILENO) != 0) launch.progress = [this](u64 groups) { show(groups); };
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (isShown_) std::fputs("\r\33[K", stderr);
  }

 private:
  void show(u64 groups) {
    constexpr u64 kWidth = 30;
    const u64 filled = kWidth * std::min(groups, total_) / total_;
    printError(cat("\r[", std::string(filled, '#'), std::string(kWidth - filled, '.'), "] ", groups, " of ",
                   total_, " work-groups"));
    isShown_ = true;
  }

  u64 total_;
  bool isShown_ = false;
};

int launchInSession(LaunchSetup& setup) {
  const LaunchArguments& arguments = setup.arguments;
  Follower follower(setup);
  std::vector<sim::wave::Finding> findings;
  sim::Outcome outcome;
  try {
    // A trace is progress enough.
    std::optional<ProgressBar> bar;
    if (!arguments.trace) bar.emplace(setup.launch);
    sim::wave::Session session(
        *setup.kernel.machine, setup.launch,
        {arguments.check, arguments.scheduleSeed, follower.observer(), setup.kernel.source.get()});
    outcome = follower.run(session);
    findings = session.findings();
  } catch (const Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported) throw;
    return setup.report(failure.error);
  }
  follower.printProfile();
  for (const sim::wave::Finding& finding : findings)
    setup.savesToOutput() ? printError(setup.describe(finding)) : print(setup.describe(finding));
  if (outcome.kind == sim::Outcome::Kind::Returned) {
    setup.deliver(setup.launch.arguments);
  } else if (findings.empty() || !outcome.detail.empty()) {
    return setup.report(outcome);
  }
  return findings.empty() ? kExitOk : kExitFinding;
}

}  // namespace

int launch(const LaunchArguments& arguments) {
  LaunchSetup setup(arguments);
  if (setup.kernel.refusal) return setup.report(*setup.kernel.refusal);
  if (setup.kernel.source) return launchInSession(setup);
  const Result<sim::LaunchResult> result = [&] {
    const ProgressBar bar(setup.launch);
    return setup.kernel.launcher->launch(setup.launch);
  }();
  if (!result && result.error().kind == Error::Kind::Unsupported) return setup.report(result.error());
  const sim::Outcome outcome = orThrow(result).outcome;
  if (outcome.kind != sim::Outcome::Kind::Returned) return setup.report(outcome);
  setup.deliver(setup.launch.arguments);
  return kExitOk;
}

}  // namespace lockstep::cli
