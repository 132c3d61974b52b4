// A campaign goes in rounds: check a batch, confirm what fails, and reduce that, the smallest first. A
// function that fails where a known cause does, and has all of that cause's traits, is counted and not
// reduced.
#include "tools/fuzz/campaign.h"

#include <algorithm>
#include <map>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/inputs/numbers.h"
#include "sim/compare/trial.h"
#include "sim/toolchains/excerpt.h"
#include "tools/fuzz/draft.h"
#include "tools/fuzz/generator.h"
#include "tools/fuzz/mutator.h"

namespace lockstep::fuzz {
namespace {

using compare::Message;

Message encode(const Witness& witness) {
  Message message = toMessage(witness.verdict);
  const Arguments arguments = witness.specimen.arguments.value_or(Arguments());
  message.insert(message.end(), arguments.begin(), arguments.end());
  message.insert(message.end(),
                 {cat(arguments.size()), witness.runLine, witness.specimen.function, witness.specimen.text});
  return message;
}

Witness decode(Message message) {
  const auto take = [&] {
    std::string last = std::move(message.back());
    message.pop_back();
    return last;
  };
  Witness witness{{take(), take()}, take()};
  Arguments arguments(std::stoul(take()));
  std::generate(arguments.rbegin(), arguments.rend(), take);
  if (!witness.runLine.empty()) witness.specimen.arguments = std::move(arguments);
  witness.verdict = compare::verdictFrom(std::move(message));
  return witness;
}

/// One pass selects every instruction, so there its name alone does not tell causes apart.
bool holdsManyFaults(std::string_view pass) {
  return pass == compare::kRequiredPass || pass.find("Instruction Selection") != std::string::npos ||
         pass.ends_with("isel");
}

class Campaign {
 public:
  Campaign(const CampaignOptions& options, Observer& observer)
      : options_(options), observer_(observer), next_(options.first) {
    for (const targets::TargetSpec* target : options.targets)
      dialects_[!target                                     ? Dialect::X86
                : options.isForLlc && options.seeds.empty() ? llcDialectOf(*target)
                                                            : Dialect::Everything]
          .push_back(target);
    tally_.calls.resize(options.targets.size());
  }

  Tally run() {
    for (u32 i = 0; i < options_.earlier.size(); ++i) recall(i);
    while (next_ < options_.end && (tally_.functions == 0 || Clock::now() < options_.searchEnd)) {
      search();
      confirm();
      while (!pending_.empty()) reduceSmallest();
      observer_.progress(tally_);
    }
    return std::move(tally_);
  }

 private:
  bool testsLlvm() const { return options_.isForLlc || options_.optimiser; }

  std::unique_ptr<Oracle> oracleFor(u32 target) const {
    if (options_.optimiser) return std::make_unique<Refiner>(*options_.optimiser);
    return std::make_unique<Judge>(*options_.targets[target], options_.toolchain, kCampaignInputs);
  }

  Finding::Kind kindOf(const Verdict& verdict) const {
    return testsLlvm() && !verdict.hasInput() ? Finding::Kind::Refusal : Finding::Kind::Reducible;
  }

  /// An earlier finding that still fails is a known cause.
  void recall(u32 index) {
    const compare::Source& source = options_.earlier[index];
    const u32 target = std::ranges::find(options_.targets, source.targets[0]) - options_.targets.begin();
    const std::unique_ptr<Oracle> oracle = oracleFor(target);
    std::optional<Witness> witness;
    if (options_.optimiser) {
      for (const Verdict& verdict : options_.optimiser->check(source)) {
        if (verdict.isFailure())
          witness = {{source.text, source.module.globals[verdict.function].name}, "", verdict};
      }
    } else if (Result<Witness> found = findWitness(source,
                                                   {.targets = source.targets,
                                                    .inputCount = kCampaignInputs,
                                                    .toolchain = options_.toolchain},
                                                   *oracle)) {
      witness = *std::move(found);
    }
    if (!witness) return tally_.fixed.push_back(index);
    if (options_.bisects) oracle->illustrate(*witness, true);
    describe(tally_.causes.emplace_back(Finding{.kind = kindOf(witness->verdict),
                                                .identity = index,
                                                .targets = {target},
                                                .witness = *witness,
                                                .sightings = 0,
                                                .isKnown = true}),
             true);
  }

  /// A batch shares its workers and library routines, so batches grow. But each crash of llc costs another
  /// run over the batch.
  u64 batchSize() const {
    return testsLlvm() || !options_.seeds.empty() ? 20 : std::clamp<u64>(tally_.functions, 50, 250);
  }

  void addBatch() {
    std::vector<u64> numbers;
    for (; numbers.size() < batchSize() && next_ < options_.end; next_ += options_.stride)
      numbers.push_back(next_);
    tally_.functions += numbers.size();
    const u64 base = compare::Random(options_.seed).next();
    for (const auto& [dialect, targets] : dialects_) {
      if (!options_.seeds.empty()) return addMutants(numbers, base);
      std::string text;
      for (const u64 number : numbers) text += generate(cat('f', number), base + number, dialect);
      addSource(std::move(text), targets);
    }
  }

  /// Neighbouring numbers vary one seed, so that they can share a module.
  void addMutants(std::span<const u64> numbers, u64 base) {
    constexpr u64 kMutantsInARow = 20;
    std::map<u64, std::vector<Specimen>> bySeed;
    for (const u64 number : numbers) {
      const u64 seed = compare::Random(base + number / kMutantsInARow).below(options_.seeds.size());
      bySeed[seed].push_back(mutate(options_.seeds[seed], cat('f', number), base + number));
    }
    for (const auto& [seed, mutants] : bySeed) {
      if (std::string text = merged(mutants); text::readModule(text, "")) {
        addSource(std::move(text), {});
      } else {
        for (const Specimen& mutant : mutants) addSource(mutant.text, {});
      }
    }
  }

  void addSource(std::string text, const std::vector<const targets::TargetSpec*>& targets) {
    // Without a layout of its own, opt would take another than the reference does.
    if (options_.optimiser && text.find("target datalayout") == std::string::npos)
      text.insert(0, cat("target datalayout = \"", targets::host().layout, "\"\n"));
    ir::Module module = orThrow(text::readModule(text, "<generated>"));
    sources_.push_back({std::move(text), std::move(module), targets});
  }

  std::vector<Verdict> checkSources() const {
    if (!options_.optimiser) {
      compare::Report report = compare::check(sources_, {.targets = options_.targets,
                                                         .inputCount = kCampaignInputs,
                                                         .parallel = options_.parallel,
                                                         .toolchain = options_.toolchain});
      if (!report.errors.empty()) throwError(report.errors[0]);
      return std::move(report.verdicts);
    }
    std::vector<Verdict> verdicts;
    compare::runJobs({.count = sources_.size(),
                      .parallel = options_.parallel,
                      .work =
                          [&](std::size_t job, const compare::Worker& worker) {
                            for (const Verdict& verdict : options_.optimiser->check(sources_[job]))
                              worker.send(toMessage(verdict));
                          },
                      .receive =
                          [&](std::size_t job, Message message) {
                            verdicts.emplace_back(compare::verdictFrom(std::move(message))).source = job;
                          },
                      .end =
                          [](std::size_t, const compare::Ending& ending) {
                            if (ending.kind != compare::Ending::Kind::Finished)
                              internalError("the reference crashed: " + ending.detail);
                          }});
    compare::sortVerdicts(verdicts, sources_);
    return verdicts;
  }

  void search() {
    sources_.clear();
    // With few targets, a batch is too little work to keep several workers busy.
    const u64 batches = options_.parallel == 1 ? 1 : divideUp(8 * options_.parallel, options_.targets.size());
    for (u64 i = 0; i < batches && next_ < options_.end; ++i) addBatch();
    std::map<std::tuple<u32, u32, Verdict::Kind>, Finding> found;
    for (const Verdict& verdict : checkSources()) {
      const ir::Module& module = sources_[verdict.source].module;
      const std::string& name = module.globals[verdict.function].name;
      tally_.calls[verdict.target] += verdict.compared;
      if (name.find('.') == std::string::npos) ++tally_.verdicts[static_cast<u8>(verdict.kind)];
      if (!verdict.isFailure()) continue;
      Finding& finding = found[{verdict.source, verdict.function, verdict.kind}];
      finding.targets.push_back(verdict.target);
      if (finding.targets.size() > 1) continue;
      finding.kind = kindOf(verdict);
      finding.identity = findingCount_++;
      finding.number = std::stoull(name.substr(1));
      finding.witness = {{sim::printExcerpt(module, {&verdict.function, 1}), name}, "", verdict};
      if (verdict.hasInput()) finding.witness.specimen.arguments = verdict.arguments;
      describe(finding, false);
    }
    for (auto& [key, finding] : found) pending_.push_back(std::move(finding));
    pending_.sort([](const Finding& a, const Finding& b) { return a.instructions < b.instructions; });
  }

  static void describe(Finding& finding, bool isReduced) {
    const Draft draft(finding.witness.specimen);
    finding.instructions = instructionCount(draft.module, draft.entry);
    finding.traits = finding.kind == Finding::Kind::Refusal ? Traits{finding.witness.verdict.detail}
                                                            : traitsOf(draft.module, draft.entry, isReduced);
  }

  /// Counts the finding for a known cause, if one explains it.
  bool absorb(const Finding& finding) {
    for (Finding& cause : tally_.causes) {
      const auto familyOf = [&](const Finding& some) { return options_.targets[some.targets[0]]->family; };
      const bool sharesPlace =
          std::ranges::find_first_of(cause.targets, finding.targets) != cause.targets.end() ||
          (familyOf(cause) == familyOf(finding) && cause.traits == finding.traits);
      const Verdict& known = cause.witness.verdict;
      const Verdict& seen = finding.witness.verdict;
      const bool hasTraits =
          known.kind == seen.kind && sharesPlace && std::ranges::includes(finding.traits, cause.traits);
      const bool hasPasses =
          cause.kind == Finding::Kind::Reducible && !known.pass.empty() && !seen.pass.empty();
      const bool isSame = !hasPasses ? hasTraits
                                     : known.pass == seen.pass && familyOf(cause) == familyOf(finding) &&
                                           (hasTraits || !holdsManyFaults(seen.pass));
      if (cause.kind != finding.kind || !isSame) continue;
      cause.sightings += finding.sightings;
      return true;
    }
    return false;
  }

  void settle(Finding finding) {
    observer_.keep(finding);
    observer_.settle(tally_.causes.emplace_back(std::move(finding)));
  }

  /// Runs `work` for the first `count` that are pending, and keeps each witness that it sends. Gives those
  /// that got none.
  std::set<const Finding*> refine(
      std::size_t count, const std::function<void(const Witness&, Oracle&, const compare::Worker&)>& work) {
    std::vector<Finding*> findings;
    for (Finding& finding : pending_) findings.push_back(&finding);
    findings.resize(count);
    std::set<const Finding*> silent(findings.begin(), findings.end());
    compare::runJobs({.count = count,
                      .parallel = options_.parallel,
                      .work =
                          [&](std::size_t job, const compare::Worker& worker) {
                            work(findings[job]->witness, *oracleFor(findings[job]->targets[0]), worker);
                          },
                      .receive =
                          [&](std::size_t job, Message message) {
                            findings[job]->witness = decode(std::move(message));
                            silent.erase(findings[job]);
                            observer_.keep(*findings[job]);
                          },
                      .end = [](std::size_t, const compare::Ending&) {}});
    return silent;
  }

  void confirm() {
    pending_.remove_if([&](const Finding& finding) {
      if (absorb(finding)) return true;
      // Only the smallest with each message is reduced.
      Finding& first = *std::ranges::find(pending_, finding.traits, &Finding::traits);
      if (finding.kind != Finding::Kind::Refusal || &first == &finding) return false;
      ++first.sightings;
      return true;
    });
    const auto unconfirmed =
        refine(pending_.size(), [](const Witness& seen, Oracle& judge, const compare::Worker& worker) {
          if (const std::optional<Witness> witness = judge.examine(seen.specimen, true))
            worker.send(encode(*witness));
        });
    pending_.remove_if([&](Finding& finding) {
      if (!unconfirmed.contains(&finding)) return false;
      if (finding.kind != Finding::Kind::Refusal) {
        finding.kind = Finding::Kind::Entangled;
        finding.traits.clear();
        finding.witness.specimen.text = sources_[finding.witness.verdict.source].text;
      }
      if (!absorb(finding)) settle(finding);
      return true;
    });
  }

  void reduceSmallest() {
    const std::size_t count = std::min<std::size_t>(pending_.size(), options_.parallel);
    refine(count, [&](const Witness& confirmed, Oracle& judge, const compare::Worker& worker) {
      const auto send = [&](const Witness& witness) { worker.send(encode(witness)); };
      if (Clock::now() > options_.reductionEnd) return;
      Witness best = reduce(confirmed, judge, send, options_.reductionEnd);
      judge.illustrate(best, options_.bisects);
      send(best);
    });
    for (std::size_t i = 0; i < count; ++i, pending_.pop_front()) {
      describe(pending_.front(), true);
      absorb(pending_.front()) ? observer_.drop(pending_.front()) : settle(pending_.front());
    }
    pending_.remove_if([&](const Finding& finding) {
      if (!absorb(finding)) return false;
      observer_.drop(finding);
      return true;
    });
  }

  const CampaignOptions& options_;
  Observer& observer_;
  std::map<Dialect, std::vector<const targets::TargetSpec*>> dialects_;
  u64 next_;
  u64 findingCount_ = options_.earlier.size();
  std::vector<compare::Source> sources_;
  std::list<Finding> pending_;
  Tally tally_;
};

}  // namespace

Tally runCampaign(const CampaignOptions& options, Observer& observer) {
  return Campaign(options, observer).run();
}

}  // namespace lockstep::fuzz
