#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/compare/externals.h"
#include "sim/compare/printed_values.h"
#include "sim/toolchains/llc/toolchain.h"
#include "sim/toolchains/process.h"
#include "tools/cli/check/junit_report.h"
#include "tools/cli/check/witness_file.h"
#include "tools/cli/engines.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/fuzz/campaign.h"
#include "tools/fuzz/mutator.h"
#include "tools/report/words.h"

namespace lockstep::cli {

using namespace lockstep::fuzz;
using report::counted;
namespace fs = std::filesystem;

namespace {

Clock::time_point after(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

void makeFolder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throwError(fileError(path, "make this folder", error.message()));
}

std::size_t newCauses(const Tally& tally) {
  return std::ranges::count(tally.causes, false, &Finding::isKnown);
}

std::vector<std::string> optCommand(const FuzzArguments& arguments) {
  std::vector<std::string> words = arguments.opt;
  if (words.size() == 1) words.emplace_back("-O2");
  words.emplace_back("-S");
  return words;
}

/// Fails now if the optimiser does not take its flags.
void chooseOptimiser(const FuzzArguments& arguments, CampaignOptions& options) {
  const std::vector<std::string> command = optCommand(arguments);
  const sim::Finished trial = orThrow(sim::runCommand(command, "", 10));
  if (!trial.succeeded)
    badInput(shellCommand(command), " fails on an empty module: ",
             trial.messages.empty() ? trial.ending : trial.messages.substr(0, trial.messages.find('\n')));
  if (const Result<std::string> version = lockstep::llc::versionTextOf(command[0]))
    options.toolchain.version = *version;
  options.optimiser.emplace(command, arguments.compilerSeconds, kCampaignInputs);
}

/// A folder of tests has files that are wrong on purpose, so there one that cannot be read is passed over.
std::vector<Specimen> readSeeds(const FuzzArguments& arguments) {
  std::vector<Specimen> seeds;
  for (const std::string& path : expandFolders(arguments.mutate)) {
    Result<compare::Source> source = readSource(path);
    if (!source && std::ranges::count(arguments.mutate, path) != 0) throwError(source.error());
    if (!source) {
      printError(cat(path, ": note: not mutated: ", source.error().cause, '\n'));
      continue;
    }
    if (!arguments.llc.empty()) compare::recordPrintedValues(source->module);
    compare::standInForExternals(source->module, source->text);
    std::ranges::move(seedsIn(source->module), std::back_inserter(seeds));
  }
  if (seeds.empty() && !arguments.mutate.empty())
    badInput("--mutate found no function that is supported and has at most 300 instructions");
  return seeds;
}

/// The findings in the baseline that are for one of these targets.
std::vector<compare::Source> readEarlier(const std::string& folder,
                                         std::span<const targets::TargetSpec* const> targets) {
  std::vector<compare::Source> sources;
  if (folder.empty()) return sources;
  std::error_code error;
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, error)) {
    if (entry.path().extension() == ".ll") paths.insert(entry.path());
  }
  if (error) throwError(fileError(folder, "read this folder", error.message()));
  for (const fs::path& path : paths) {
    compare::Source source = orThrow(readSource(path));
    const std::string_view name = targetOfWitness(source.text);
    const auto target =
        std::ranges::find_if(targets, [&](const targets::TargetSpec* it) { return nameOf(it) == name; });
    if (target == targets.end()) continue;
    source.targets = {*target};
    sources.push_back(std::move(source));
  }
  return sources;
}

/// Keeps the findings as files, and tells the user.
class Recorder : public Observer {
 public:
  Recorder(const FuzzArguments& arguments, const CampaignOptions& campaign)
      : arguments_(arguments),
        options_{.targets = campaign.targets, .inputCount = kCampaignInputs, .toolchain = campaign.toolchain},
        results_{arguments, options_} {
    for (const compare::Source& source : campaign.earlier)
      paths_.emplace(paths_.size(), source.module.fileName);
    if (campaign.optimiser)
      results_.repeat = [&](const std::string& path) {
        return repeatForOptimiser(path, optCommand(arguments), arguments, kCampaignInputs);
      };
  }

  void keep(const Finding& finding) override {
    const std::string& path = pathOf(finding);
    const sim::Toolchain& toolchain = options_.toolchain;
    writeOutput(path, targetOf(finding) ? witnessFile(finding.witness, path, targetOf(finding), toolchain,
                                                      arguments_, kCampaignInputs)
                                        : witnessFile(finding.witness, path, optCommand(arguments_),
                                                      toolchain.version, arguments_, kCampaignInputs));
  }

  void drop(const Finding& finding) override { fs::remove(pathOf(finding)); }

  void settle(const Finding& finding) override {
    const Witness& witness = finding.witness;
    Verdict verdict = witness.verdict;
    verdict.target = finding.targets[0];
    verdict.line = witness.runLine.empty() ? 0 : kWitnessRunLine;
    verdict = record(pathOf(finding), witness.specimen.function, verdict);
    if (isReplaceable(arguments_.junit)) writeOutput(arguments_.junit, junit_.textSoFar());
    if (!printsText() || finding.kind == Finding::Kind::Refusal) return;
    verdict.ir = verdict.assembly = "";
    verdict.repeatsAlone = false;
    say(cat(pathOf(finding), ": ", spelling(verdict.kind), " on ", targetsOf(finding), ": ", verdict.detail,
            '\n', results_.evidence(verdict)));
  }

  void progress(const Tally& tally) override {
    if (Clock::now() < nextProgress_) return;
    nextProgress_ = after(isTerminal_ ? 0.2 : 10);
    printError(cat(isTerminal_ ? "\r\033[K" : "", "fuzzing: ", counted(tally.functions, "function"), ", ",
                   counted(newCauses(tally), "cause"), isTerminal_ ? "" : "\n"));
  }

  void finish(const Tally& tally) {
    for (u32 target = 0; target < options_.targets.size(); ++target) {
      const auto failsHere = [&](const Finding& cause) {
        return !cause.isKnown && std::ranges::count(cause.targets, target) != 0;
      };
      if (tally.calls[target] == 0 || std::ranges::any_of(tally.causes, failsHere)) continue;
      const Shard& shard = arguments_.shard;
      record(arguments_.folder,
             cat("seed ", arguments_.seed,
                 shard.count == 1 ? "" : cat(", shard ", shard.number, '/', shard.count)),
             {.compared = static_cast<u32>(std::min<u64>(tally.calls[target], kNone)), .target = target});
    }
    say(printsText() ? summary(tally) : "");
    if (!arguments_.baseline.empty()) printsText() ? say(changes(tally)) : printError(changes(tally));
    if (!arguments_.junit.empty()) writeOutput(arguments_.junit, junit_.text());
  }

 private:
  bool printsText() const { return !arguments_.json && arguments_.junit != "-"; }
  const targets::TargetSpec* targetOf(const Finding& finding) const {
    return options_.targets[finding.targets[0]];
  }

  std::string targetsOf(const Finding& finding) const {
    std::string names;
    for (const u32 target : finding.targets)
      append(names, names.empty() ? "" : ", ", nameOf(options_.targets[target]));
    return names;
  }

  /// A file of an earlier campaign is never replaced.
  const std::string& pathOf(const Finding& finding) {
    std::string& path = paths_[finding.identity];
    if (!path.empty()) return path;
    const fs::path folder =
        fs::path(arguments_.folder) / (finding.kind == Finding::Kind::Refusal ? "compile-errors" : "");
    makeFolder(folder);
    const std::string stem = cat(nameOf(targetOf(finding)), '-', arguments_.seed, '-', finding.number);
    for (u32 i = 1; path.empty() || fs::exists(path); ++i)
      path = folder / cat(stem, i == 1 ? "" : cat('.', i), ".ll");
    return path;
  }

  void say(const std::string& text) const {
    if (isTerminal_) printError("\r\033[K");
    print(text);
    flushOutput();
  }

  Verdict record(const std::string& path, const std::string& function, Verdict verdict) {
    verdict.source = results_.sources.size();
    ir::Module& module = results_.sources.emplace_back().module;
    module.fileName = results_.paths.emplace_back(path);
    verdict.function = module.addGlobal({.name = function});
    if (arguments_.json) say(jsonLine(results_, verdict));
    junit_.add(results_, verdict);
    return verdict;
  }

  std::string changes(const Tally& tally) {
    std::string text;
    for (const u32 file : tally.fixed) append(text, "fixed: ", paths_[file], '\n');
    return cat(text, "Against the baseline: ", newCauses(tally), " new, ",
               tally.causes.size() - newCauses(tally), " known, ", tally.fixed.size(), " fixed\n");
  }

  std::string summary(const Tally& tally) {
    std::string wrong;
    std::string refused;
    for (const Finding& cause : tally.causes) {
      if (cause.isKnown) continue;
      const std::string& pass = cause.witness.verdict.pass;
      const std::string traits = joined(std::vector(cause.traits.begin(), cause.traits.end()), ", ");
      const std::string what = cause.kind == Finding::Kind::Refusal ? traits
                               : cause.kind == Finding::Kind::Entangled
                                   ? "only beside other functions"
                                   : cat(counted(cause.instructions, "instruction"), " (", traits, ')');
      append(cause.kind == Finding::Kind::Refusal ? refused : wrong, "  ", pathOf(cause), ": ",
             spelling(cause.witness.verdict.kind), " in ", counted(cause.sightings, "function"), ": ", what,
             pass.empty() ? "" : "; pass: ", pass, '\n');
    }
    std::vector<std::string> counts;
    for (u8 kind = 0; kind < Verdict::kKindCount; ++kind) {
      if (tally.verdicts[kind] != 0)
        counts.push_back(cat(tally.verdicts[kind], ' ', spelling(static_cast<Verdict::Kind>(kind))));
    }
    u64 calls = 0;
    for (const u64 some : tally.calls) calls += some;
    return cat(wrong.empty() ? "" : "\nBy cause:\n", wrong,
               refused.empty() ? "" : "\nFailures to compile, by message:\n", refused,
               newCauses(tally) == 0 ? "" : "\n", counted(tally.functions, "function"), " on ",
               counted(options_.targets.size(), "target"), ": ", joined(counts, ", "),
               counts.empty() ? "" : "; ", counted(calls, "call"), " compared\n");
  }

  const FuzzArguments& arguments_;
  compare::CheckOptions options_;
  Findings results_;
  JunitReport junit_{false};
  std::map<u64, std::string> paths_;
  bool isTerminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point nextProgress_ = after(isTerminal_ ? 0 : 10);
};

}  // namespace

int fuzz(const FuzzArguments& arguments) {
  CampaignOptions options{.targets = targetsNamed(arguments.targets),
                          .isForLlc = !arguments.llc.empty(),
                          .bisects = arguments.bisects,
                          .seed = arguments.seed,
                          .first = arguments.shard.number - 1,
                          .stride = arguments.shard.count,
                          .end = arguments.count,
                          .parallel = arguments.jobs};
  if (std::ranges::count(options.targets, nullptr) != 0)
    badInput("fuzz needs targets to hold against the reference, not ref itself");
  if (arguments.json && arguments.junit == "-")
    badInput("--json and --junit cannot both have standard output");
  if (arguments.seconds != 0) {
    constexpr double kGraceSeconds = 15;
    options.end = ~u64{0};
    options.searchEnd = after(arguments.seconds);
    options.reductionEnd = after(arguments.seconds + kGraceSeconds);
  }
  if (!arguments.opt.empty()) options.targets = {nullptr};
  options.toolchain = toolchainFor(arguments, options.targets);
  if (!arguments.opt.empty()) chooseOptimiser(arguments, options);
  options.seeds = readSeeds(arguments);
  makeFolder(arguments.folder);
  options.earlier = readEarlier(arguments.baseline, options.targets);
  requireWritable(arguments.junit);

  Recorder recorder(arguments, options);
  const Tally tally = runCampaign(options, recorder);
  recorder.finish(tally);
  if (newCauses(tally) != 0) return kExitFinding;
  return tally.functions == 0 || !tally.causes.empty() ||
                 tally.verdicts[static_cast<u8>(Verdict::Kind::Ok)] != 0
             ? kExitOk
             : kExitNothingCompared;
}

}  // namespace lockstep::cli
