#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "tools/cli/check/findings.h"
#include "tools/cli/check/junit_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/io.h"
#include "tools/report/results.h"

namespace lockstep::cli {
namespace {

std::string junitOf(const report::Results& results, const std::optional<report::Baseline>& baseline) {
  JunitReport junit(false);
  for (const auto& [subject, row] : results.rows) {
    for (const auto& [target, entry] : row) {
      std::string evidence;
      for (const auto& [name, content] : entry.evidence)
        append(evidence, name, content.find('\n') == std::string::npos ? ": " : ":\n", content, '\n');
      junit.add(subject.file, subject.function, report::withRunLine(target, subject.runLine),
                {entry.kind, entry.detail}, evidence,
                baseline && baseline->changeOf(subject, target, entry.kind) == report::Change::Known);
    }
  }
  return junit.text();
}

std::string linesOf(const report::Results& results) {
  std::string text;
  for (const auto& [function, row] : results.rows) {
    for (const auto& [target, entry] : row) append(text, entry.line, '\n');
  }
  return text;
}

}  // namespace

int mergeResults(const ReportArguments& arguments) {
  const int printers = int{arguments.json} + int{arguments.page == "-"} + int{arguments.junit == "-"};
  if (printers > 1) badInput("only one of --json, --junit and -o can have standard output");
  requireWritable(arguments.junit);
  std::optional<report::Baseline> baseline =
      readBaseline(arguments.baseline, false, {arguments.page, arguments.junit});
  report::Results results;
  for (const std::string& path : arguments.paths) {
    protectInput(path, arguments.page);
    protectInput(path, arguments.junit);
    results.add(orThrow(readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path)),
                displayName(path));
  }
  if (!arguments.page.empty()) writeOutput(arguments.page, pageOf(results));
  if (!arguments.junit.empty()) writeOutput(arguments.junit, junitOf(results, baseline));
  if (arguments.json) print(linesOf(results));
  if (printers == 0) print(arguments.page.empty() ? summaryOf(results) : results.totals() + '\n');

  bool hasFailure = false;
  bool hasOk = false;
  for (const auto& [subject, row] : results.rows) {
    for (const auto& [target, entry] : row) {
      hasFailure |= entry.isFailure();
      hasOk |= entry.kind == compare::Verdict::Kind::Ok;
      if (baseline) baseline->count(subject, target, entry.kind);
    }
  }
  if (baseline) printers == 0 ? print(baseline->summary()) : printError(baseline->summary());
  if (baseline ? baseline->hasNew() : hasFailure) return kExitFinding;
  return hasOk || hasFailure ? kExitOk : kExitNothingCompared;
}

}  // namespace lockstep::cli
