#include <unistd.h>

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/device/suppressions.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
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

void listApproximations(const LaunchSetup& setup, const sim::Approximations& counts) {
  std::string text = counts.empty() && !setup.arguments.json ? "no approximate instruction ran\n" : "";
  for (const auto& [instruction, count] : counts)
    text += setup.arguments.json
                ? approximationLine(instruction, count)
                : cat("approximate: ", instruction, ", ", count, count == 1 ? " time\n" : " times\n");
  setup.savesToOutput() ? printError(text) : print(text);
}

sim::device::LaunchReport run(LaunchSetup& setup) {
  const LaunchArguments& arguments = setup.arguments;
  const LoadedKernel& loaded = setup.loaded;
  sim::device::LaunchOptions options{.checks = arguments.check, .seed = arguments.scheduleSeed};
  if (arguments.approximations && (loaded.isOnReference || loaded.target()->family != targets::Family::Gcn))
    badInput("--approximations needs an amdgcn GPU");
  std::optional<Follower> follower;
  if (arguments.trace || arguments.profile) {
    options.observer = follower.emplace(setup).observer();
    options.drive = [&](sim::wave::Session& session) { return follower->run(session); };
  }
  // A trace is progress enough.
  std::optional<ProgressBar> bar;
  if (!arguments.trace) bar.emplace(setup.launch);
  sim::device::LaunchReport report = loaded.isOnReference
                                         ? launchOnReference(*loaded.binary, loaded.kernel, setup.launch)
                                         : loaded.module->launch(loaded.kernel, setup.launch, options);
  bar.reset();
  if (follower) follower->printProfile();
  if (arguments.approximations) listApproximations(setup, report.approximations);
  return report;
}

}  // namespace

int launch(const LaunchArguments& arguments) {
  LaunchSetup setup(arguments);
  if (setup.loaded.kernel.refusal) return setup.report(*setup.loaded.kernel.refusal);
  const auto suppressions = arguments.suppress.empty() ? sim::device::Suppressions()
                                                       : sim::device::Suppressions(arguments.suppress);
  sim::device::LaunchReport report;
  try {
    report = run(setup);
  } catch (const Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported) throw;
    return setup.report(failure.error);
  }
  // What has ended the launch is never hidden.
  const bool hasEnded = report.outcome.kind == sim::Outcome::Kind::Returned;
  const u64 hidden = std::erase_if(
      report.findings, [&](const sim::Finding& it) { return hasEnded && suppressions.hides(it); });
  if (hidden != 0) printError(summaryOf(report.findings.size(), hidden));
  for (const sim::Finding& finding : report.findings)
    setup.savesToOutput() ? printError(setup.describe(finding)) : print(setup.describe(finding));
  if (hasEnded) {
    setup.deliver(setup.launch.arguments);
  } else if (report.findings.empty() || !report.outcome.detail.empty()) {
    return setup.report(report.outcome);
  }
  return report.findings.empty() ? kExitOk : kExitFinding;
}

}  // namespace lockstep::cli
