#include "tools/cli/check/findings.h"

#include <unistd.h>

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/compare/externals.h"
#include "sim/compare/printed_values.h"
#include "sim/compare/run_lines.h"
#include "sim/toolchains/cc.h"
#include "sim/values/parser.h"
#include "tools/cli/check/configurations.h"
#include "tools/cli/check/result_stream.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/report/words.h"

namespace lockstep::cli {

using compare::Verdict;

namespace {

std::string pathWord(const std::string& path) {
  return path.size() > 1 && path[0] == '-' ? "./" + path : path;
}

void requireFunction(const Findings& findings) {
  std::optional<Error> first;
  for (const compare::Source& source : findings.sources) {
    const Result<ir::GlobalId> found = values::findFunction(source.module, findings.arguments.function);
    if (found) return;
    if (first && (first->cause.ends_with('?') || !found.error().cause.ends_with('?'))) continue;
    first = found.error();
    if (findings.sources.size() == 1) first->file = source.module.fileName;
  }
  if (first) throwError(*first);
}

/// A terminal gets one line that changes, and a log a line now and then.
void showProgress(std::size_t done, std::size_t total) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kPause{30};
  static Clock::time_point last = Clock::now();
  if (isatty(STDERR_FILENO) != 0)
    return printError(done == total ? "\r\033[K" : cat("\rchecking: ", 100 * done / total, '%'));
  if (done == total || Clock::now() - last < kPause) return;
  last = Clock::now();
  printError(cat("checking: ", 100 * done / total, "% (", done, " of ", total, " jobs)\n"));
}

/// The target of `--cc`, which `-t` may narrow to another of the same architecture.
std::vector<const targets::TargetSpec*> targetsOfCompiler(const CheckArguments& arguments) {
  if (!arguments.against.empty()) badInput("--cc cannot be combined with --against");
  const targets::TargetSpec* own = orThrow(cc::targetOf(arguments.cc));
  if (arguments.targets.empty()) return {own};
  std::vector<const targets::TargetSpec*> named = targetsNamed(arguments.targets);
  std::erase_if(named,
                [&](const targets::TargetSpec* target) { return !target || target->triple != own->triple; });
  if (named.empty()) badInput(arguments.cc[0], " compiles for ", own->triple, ", which -t leaves out");
  return named;
}

Result<compare::Source> readFor(const Findings& findings, const std::string& path) {
  const std::vector<std::string>& compiler = findings.arguments.cc;
  if (compiler.empty()) return readSource(path);
  if (!path.ends_with(".c")) return fileError(displayName(path), "check", "--cc takes C files");
  Result<compare::Source> source = readSource(
      path,
      {.target = findings.options.targets[0], .keepsFaults = true, .flags = cc::languageFlags(compiler)});
  if (source) source->module.fileName = path;
  return source;
}

/// Lockstep chose the processor that clang wrote into these, so the target may choose another.
void forgetProcessors(ir::Module& module) {
  for (ir::Function& function : module.functions) {
    function.attrs.remove(ir::Attr::TargetCpu);
    function.attrs.remove(ir::Attr::TargetFeatures);
  }
}

/// Gives the errors of the files that cannot be read.
std::vector<Error> readSources(Findings& findings, std::span<const std::string> paths,
                               Configurations* runLines) {
  std::vector<Error> errors;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    protectInput(paths[i], findings.arguments.junit);
    if (!findings.arguments.shard.holds(i)) continue;
    Result<compare::Source> source = readFor(findings, paths[i]);
    if (!source) {
      errors.push_back(source.error());
      continue;
    }
    if (findings.options.inputs == compare::CheckOptions::Inputs::RunLines) {
      for (const u32 line : compare::idleChecks(source->text))
        printError(cat(displayName(paths[i]), ':', line,
                       ": warning: this is not checked; a run line starts with '; run:' in lower case\n"));
    }
    // An optimiser may turn printf into puts, so the two modules' output cannot be compared.
    if (!findings.arguments.llc.empty() && findings.arguments.against.empty())
      compare::recordPrintedValues(source->module);
    if (!findings.arguments.llc.empty() && isForGpu(paths[i])) forgetProcessors(source->module);
    if (runLines) source->configurations = runLines->of(*source);
    if (runLines && source->configurations.empty()) {
      const u32 only = findings.arguments.runLine;
      printError(cat(displayName(paths[i]), ": note: no RUN line ",
                     only != 0 ? cat("that starts on line ", only, ' ') : "", "runs llc\n"));
    } else {
      findings.paths.push_back(paths[i]);
      findings.sources.push_back(std::move(*source));
    }
  }
  return errors;
}

/// The first lines of a listing, indented under a heading.
std::string indented(std::string_view heading, std::string_view listing) {
  constexpr std::size_t kMaxLines = 200;
  std::string text = listing.empty() ? "" : cat("  ", heading, ":\n");
  for (std::size_t count = 0; !listing.empty(); ++count) {
    if (count == kMaxLines) return text + "    ... (--json has the rest)\n";
    const std::string_view line = listing.substr(0, listing.find('\n'));
    append(text, line.empty() ? "" : "    ", line, '\n');
    listing.remove_prefix(std::min(line.size() + 1, listing.size()));
  }
  return text;
}

}  // namespace

const compare::Configuration* Findings::configurationOf(const Verdict& verdict) const {
  const std::vector<compare::Configuration>& own = sources[verdict.source].configurations;
  return own.empty() ? nullptr : &own[verdict.target];
}

std::string_view Findings::targetOf(const Verdict& verdict) const {
  const compare::Configuration* own = configurationOf(verdict);
  return own ? own->name : nameOf(options.targets[verdict.target]);
}

std::string Findings::placeOf(const Verdict& verdict) const {
  const compare::Configuration* own = configurationOf(verdict);
  return report::withRunLine(targetOf(verdict), own ? own->line : 0);
}

report::Results::Subject Findings::subjectOf(const Verdict& verdict) const {
  const compare::Configuration* own = configurationOf(verdict);
  return {validUtf8(fileOf(verdict)), validUtf8(functionOf(verdict).name), own ? own->line : 0};
}

report::Change Findings::changeOf(const Verdict& verdict) const {
  return baseline ? baseline->changeOf(subjectOf(verdict), std::string(targetOf(verdict)), verdict.kind)
                  : report::Change::None;
}

std::string Findings::compilerOf(const Verdict& verdict) const {
  const compare::Configuration* own = configurationOf(verdict);
  return !own ? options.toolchain.version : own->toolchain ? own->toolchain->version : "";
}

std::optional<report::Baseline> readBaseline(const std::string& path, bool isStrict,
                                             std::initializer_list<std::string> outputs) {
  if (path.empty()) return std::nullopt;
  for (const std::string& output : outputs) protectInput(path, output);
  report::Results earlier;
  earlier.add(orThrow(readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path)),
              displayName(path));
  return report::Baseline(earlier, isStrict);
}

std::size_t Findings::columnsOf(u32 source) const {
  const std::size_t lines = sources[source].configurations.size();
  return lines != 0 ? lines : options.targets.size();
}

std::string Findings::repeatCommand(const Verdict& verdict) const {
  if (repeat) return repeat(pathWord(paths[verdict.source]));
  const bool invented = options.inputs == compare::CheckOptions::Inputs::Invented && verdict.line == 0;
  const compare::Configuration* own = configurationOf(verdict);
  std::vector<std::string> words{arguments.program, invented ? "diff" : "test",
                                 pathWord(paths[verdict.source]), "-t",
                                 own ? "run-lines" : std::string(targetOf(verdict))};
  if (own) words.insert(words.end(), {"--run-line", cat(own->line)});
  words.insert(words.end(), {"-f", functionOf(verdict).name});
  const DiffArguments defaults;
  if (invented && options.inputCount != defaults.inputs)
    words.insert(words.end(), {"--inputs", cat(options.inputCount)});
  if (options.seed != defaults.seed) words.insert(words.end(), {"--seed", cat(options.seed)});
  if (options.fold) words.emplace_back("--fold");
  if (!arguments.against.empty()) words.insert(words.end(), {"--against", pathWord(arguments.against)});
  std::ranges::copy(flagsOf(arguments), std::back_inserter(words));
  return shellCommand(words);
}

std::string Findings::callCommand(const Verdict& verdict) const {
  std::vector<std::string> words{
      arguments.program,
      "run",
      pathWord(arguments.against.empty() ? paths[verdict.source] : arguments.against),
      "-t",
      std::string(targetOf(verdict)),
      "-f",
      functionOf(verdict).name};
  std::ranges::copy(flagsOf(arguments), std::back_inserter(words));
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
  if (!verdict.pass.empty()) append(text, "  pass:     ", verdict.pass, '\n');
  if (verdict.isFailure()) append(text, "  repeat:   ", repeatCommand(verdict), '\n');
  const bool hasOnlyItsOwn = verdict.source >= hasStandIns.size() || !hasStandIns[verdict.source];
  if (verdict.hasInput() && verdict.repeatsAlone && hasOnlyItsOwn && !configurationOf(verdict) &&
      arguments.cc.empty())
    append(text, "  one call: ", callCommand(verdict), '\n');
  if (verdict.hasInput()) append(text, indented("IR", verdict.ir), indented("assembly", verdict.assembly));
  return text;
}

int checkAndReport(const CheckArguments& arguments, compare::CheckOptions options) {
  const bool followsRunLines = arguments.targets == std::vector<std::string>{"run-lines"};
  if (!followsRunLines && std::ranges::count(arguments.targets, "run-lines") != 0)
    badInput("-t run-lines cannot be combined with other targets");
  if (!followsRunLines && arguments.runLine != 0) badInput("--run-line needs -t run-lines");
  const bool isReferenceAlone =
      arguments.targets.empty() && !arguments.against.empty() && arguments.llc.empty();
  if (followsRunLines && !arguments.cc.empty()) badInput("--cc cannot follow RUN lines");
  if (!followsRunLines)
    options.targets = !arguments.cc.empty() ? targetsOfCompiler(arguments)
                      : isReferenceAlone    ? targetsNamed(std::array{std::string("ref")})
                                            : targetsNamed(arguments.targets);
  options.wantsListings = true;
  options.function = arguments.function;
  options.parallel = arguments.jobs;
  options.bisects = arguments.bisects;
  options.progress = showProgress;
  if (arguments.json && arguments.junit == "-")
    badInput("--json and --junit cannot both have standard output");
  requireWritable(arguments.junit);

  Findings findings{arguments, options};
  findings.baseline = readBaseline(arguments.baseline, arguments.strict, {arguments.junit});
  const std::vector<std::string> paths = expandFolders(arguments.paths, !arguments.cc.empty());
  std::optional<Configurations> runLines;
  if (followsRunLines) runLines.emplace(arguments);
  const std::vector<Error> unread = readSources(findings, paths, runLines ? &*runLines : nullptr);
  if (!followsRunLines) options.toolchain = toolchainFor(arguments, options.targets);
  std::optional<compare::Source> other;
  if (!arguments.against.empty()) {
    if (paths.size() != 1) badInput("--against compares one file with one other");
    protectInput(arguments.against, arguments.junit);
    options.against = &other.emplace(orThrow(readSource(arguments.against))).module;
  }
  if (options.inputs == compare::CheckOptions::Inputs::Invented && arguments.cc.empty()) {
    for (compare::Source& source : findings.sources)
      findings.hasStandIns.push_back(
          compare::standInForExternals(source.module, source.text, other ? &other->module : nullptr));
  }
  if (!arguments.function.empty() && unread.empty()) requireFunction(findings);

  ResultStream results(findings);
  for (const Error& error : unread) results.add(error);
  results.follow(
      [&](const compare::Listener& listener) { compare::check(findings.sources, options, listener); });

  // With more shards than files, some have nothing to do.
  if (!paths.empty() && arguments.shard.number > paths.size()) return kExitOk;
  const int status = results.exitStatus();
  if (status == kExitNothingCompared) {
    const bool invented = options.inputs == compare::CheckOptions::Inputs::Invented;
    const std::string_view why = results.hasVerdicts()                         ? ""
                                 : followsRunLines && findings.sources.empty() ? ": no RUN line runs llc"
                                 : invented                                    ? ": no function is defined"
                                            : ": there is no '; run:' line";
    printError(cat("lockstep: nothing could be compared", why, '\n'));
  }
  return status;
}

}  // namespace lockstep::cli
