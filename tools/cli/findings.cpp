#include "tools/cli/findings.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/compare/value_parser.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"

namespace lockstep::cli {

using compare::Verdict;

namespace {

std::string pathWord(const std::string& path) {
  return path.size() > 1 && path[0] == '-' ? "./" + path : path;
}

void requireFunction(const Findings& findings) {
  std::optional<Error> first;
  for (const compare::Source& source : findings.sources) {
    const Result<ir::GlobalId> found = compare::findFunction(source.module, findings.arguments.function);
    if (found) return;
    if (first && (first->cause.ends_with('?') || !found.error().cause.ends_with('?'))) continue;
    first = found.error();
    if (findings.sources.size() == 1) first->file = source.module.fileName;
  }
  if (first) throw Failure{*first};
}

void showProgress(std::size_t done, std::size_t total) {
  printError(done == total ? "\r\033[K" : cat("\rchecking: ", 100 * done / total, '%'));
}

/// A detail names globals as they are, and a control byte in one would break the report's lines.
void spellOddNames(std::string& detail, const ir::Module& module) {
  const auto isControl = [](unsigned char c) { return std::iscntrl(c) != 0; };
  if (std::ranges::none_of(detail, isControl)) return;
  for (std::size_t at = detail.find('@'); at != std::string::npos; at = detail.find('@', at + 1)) {
    std::string_view longest;
    for (const ir::Global& global : module.globals) {
      if (global.name.size() > longest.size() && detail.compare(at + 1, global.name.size(), global.name) == 0)
        longest = global.name;
    }
    if (std::ranges::any_of(longest, isControl))
      detail.replace(at, longest.size() + 1, text::spellName('@', longest));
  }
}

int exitStatus(const Findings& findings) {
  const auto any = [&](const auto& predicate) { return std::ranges::any_of(findings.verdicts, predicate); };
  if (!findings.errors.empty()) return kExitBadInput;
  if (any(&Verdict::isFailure)) return kExitFinding;
  if (findings.arguments.strict &&
      any([](const Verdict& verdict) { return verdict.kind != Verdict::Kind::Ok; }))
    return kExitFinding;
  return any([](const Verdict& verdict) { return verdict.kind == Verdict::Kind::Ok; }) ? kExitOk
                                                                                       : kExitNothingCompared;
}

}  // namespace

std::string_view Findings::targetOf(const Verdict& verdict) const {
  return nameOf(options.targets[verdict.target]);
}

std::string Findings::repeatCommand(const Verdict& verdict) const {
  const bool invented = options.inputs == compare::CheckOptions::Inputs::Invented;
  std::vector<std::string> words{arguments.program,
                                 invented ? "diff" : "test",
                                 pathWord(paths[verdict.source]),
                                 "-t",
                                 std::string(targetOf(verdict)),
                                 "-f",
                                 functionOf(verdict).name};
  const DiffArguments defaults;
  if (options.inputCount != defaults.inputs) words.insert(words.end(), {"--inputs", cat(options.inputCount)});
  if (options.seed != defaults.seed) words.insert(words.end(), {"--seed", cat(options.seed)});
  if (options.fold) words.emplace_back("--fold");
  if (arguments.engine != defaults.engine) words.insert(words.end(), {"--engine", arguments.engine});
  return shellCommand(words);
}

std::string Findings::callCommand(const Verdict& verdict) const {
  std::vector<std::string> words{arguments.program,
                                 "run",
                                 pathWord(paths[verdict.source]),
                                 "-t",
                                 std::string(targetOf(verdict)),
                                 "-f",
                                 functionOf(verdict).name};
  if (arguments.engine != RunArguments().engine) words.insert(words.end(), {"--engine", arguments.engine});
  if (!verdict.arguments.empty()) words.emplace_back("--");
  words.insert(words.end(), verdict.arguments.begin(), verdict.arguments.end());
  return shellCommand(words);
}

std::string Findings::evidence(const Verdict& verdict) const {
  std::string text;
  if (verdict.hasInput())
    append(text, "  input:    ", text::spellName('@', functionOf(verdict).name), '(',
           joined(verdict.arguments, ", "), ")\n");
  if (verdict.kind == Verdict::Kind::Mismatch)
    append(text, "  expected: ", verdict.expected, "\n  actual:   ", verdict.actual, '\n');
  if (verdict.isFailure()) append(text, "  repeat:   ", repeatCommand(verdict), '\n');
  if (verdict.hasInput() && verdict.repeatsAlone) append(text, "  one call: ", callCommand(verdict), '\n');
  return text;
}

int checkAndReport(const CheckArguments& arguments, compare::CheckOptions options) {
  options.targets = targetsNamed(arguments.targets);
  options.function = arguments.function;
  options.parallel = arguments.jobs;
  options.toolchain.open = engineNamed(arguments.engine, options.targets);
  if (isatty(STDERR_FILENO) != 0) options.progress = showProgress;
  if (arguments.json && arguments.junit == "-")
    badUsage("--json and --junit cannot both have standard output");

  Findings findings{arguments, options};
  for (std::string& path : expandFolders(arguments.paths)) {
    protectInput(path, arguments.junit);
    Result<compare::Source> source = readSource(path);
    if (!source) {
      findings.errors.push_back(source.error());
      continue;
    }
    findings.paths.push_back(std::move(path));
    findings.sources.push_back(std::move(*source));
  }
  if (!arguments.function.empty() && findings.errors.empty()) requireFunction(findings);

  compare::Report report = compare::check(findings.sources, options);
  findings.verdicts = std::move(report.verdicts);
  for (Verdict& verdict : findings.verdicts)
    spellOddNames(verdict.detail, findings.sources[verdict.source].module);
  findings.errors.insert(findings.errors.end(), report.errors.begin(), report.errors.end());
  if (arguments.json) {
    for (const Verdict& verdict : findings.verdicts) print(jsonLine(findings, verdict));
  } else if (arguments.junit != "-" && !findings.verdicts.empty()) {
    print(textReport(findings));
  }
  for (const Error& error : findings.errors) printError(error);
  if (!arguments.junit.empty()) writeOutput(arguments.junit, junitReport(findings));

  const int status = exitStatus(findings);
  if (status == kExitNothingCompared) {
    const bool invented = options.inputs == compare::CheckOptions::Inputs::Invented;
    const std::string_view why = !findings.verdicts.empty() ? ""
                                 : invented                 ? ": no function is defined"
                                                            : ": there is no '; run:' line";
    printError(cat("lockstep: nothing could be compared", why, '\n'));
  }
  return status;
}

}  // namespace lockstep::cli
