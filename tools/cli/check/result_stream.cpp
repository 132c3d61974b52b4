#include "tools/cli/check/result_stream.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "jit/text/spelling.h"
#include "sim/compare/c_freedoms.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/cli/signals.h"

namespace lockstep::cli {

using compare::Verdict;

namespace {

constexpr std::chrono::seconds kLongestWait{3};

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

/// Where C leaves a choice, a compiler need not make clang's.
void excuseFreedom(const Findings& findings, Verdict& verdict) {
  const std::string freedom = compare::freedomIn(findings.sources[verdict.source].module, verdict.function,
                                                 findings.options.targets[verdict.target]->dataLayout());
  if (freedom.empty()) return;
  verdict = {.kind = Verdict::Kind::Skipped,
             .detail = "it differs from clang's reading, but may depend on " + freedom,
             .source = verdict.source,
             .function = verdict.function,
             .target = verdict.target};
}

}  // namespace

ResultStream::ResultStream(const Findings& findings)
    : findings_(findings),
      text_(findings),
      junit_(findings.arguments.strict),
      isFinished_(findings.sources.size()),
      baseline_(findings.baseline) {}

bool ResultStream::printsText() const {
  return !findings_.arguments.json && findings_.arguments.junit != "-";
}

void ResultStream::add(const Error& error) {
  printError(error);
  junit_.add(error);
  hasErrors_ = true;
}

void ResultStream::release(u32 source, bool takesAll) {
  std::vector<Verdict> verdicts = std::move(held_[source]);
  held_.erase(source);
  sortVerdicts(verdicts, findings_.sources);
  std::vector<std::span<const Verdict>> rows;
  for (std::span<const Verdict> rest = verdicts; !rest.empty();) {
    const auto isOther = [&](const Verdict& verdict) { return verdict.function != rest[0].function; };
    const std::span<const Verdict> row(rest.begin(), std::ranges::find_if(rest, isOther));
    rest = rest.subspan(row.size());
    if (takesAll || !printsText() || row.size() == findings_.columnsOf(source)) {
      rows.push_back(row);
    } else {
      std::ranges::copy(row, std::back_inserter(held_[source]));
    }
  }
  if (rows.empty()) return;
  if (isatty(STDERR_FILENO) != 0) printError("\r\033[K");
  if (printsText()) print(text_.add(rows));
  for (const std::span<const Verdict> row : rows) {
    for (const Verdict& verdict : row) {
      ++counts_[verdict.kind];
      if (baseline_)
        baseline_->count(findings_.subjectOf(verdict), std::string(findings_.targetOf(verdict)),
                         verdict.kind);
      if (findings_.arguments.json) print(jsonLine(findings_, verdict));
      if (!findings_.arguments.junit.empty()) junit_.add(findings_, verdict);
    }
  }
  hasUnreported_ = true;
  flushOutput();
}

void ResultStream::tick() {
  const bool isInterrupted = DeferredInterrupt::hasCome();
  for (; due_ < isFinished_.size() && isFinished_[due_]; ++due_) release(due_, true);
  if (isInterrupted || (heldSince_ && Clock::now() - *heldSince_ > kLongestWait)) {
    std::vector<u32> sources;
    sources.reserve(held_.size());
    for (const auto& [source, verdicts] : held_) sources.push_back(source);
    for (const u32 source : sources) release(source, isInterrupted || isFinished_[source]);
    heldSince_.reset();
  }
  if (held_.empty()) heldSince_.reset();

  const std::string& path = findings_.arguments.junit;
  const Clock::time_point start = Clock::now();
  if (!hasUnreported_ || path.empty() || !(isInterrupted || (start >= nextReport_ && isReplaceable(path))))
    return;
  writeOutput(path, junit_.textSoFar());
  hasUnreported_ = false;
  // The report is rewritten whole, so spend at most a twentieth of the time on it.
  nextReport_ = start + 20 * (Clock::now() - start);
}

void ResultStream::follow(const std::function<void(const compare::Listener&)>& check) {
  const auto hold = [&](Verdict verdict) {
    spellOddNames(verdict.detail, findings_.sources[verdict.source].module);
    if (!findings_.arguments.cc.empty() && verdict.hasInput()) excuseFreedom(findings_, verdict);
    held_[verdict.source].push_back(std::move(verdict));
    if (!heldSince_) heldSince_ = Clock::now();
  };
  const auto finish = [&](u32 source, const std::optional<Error>& error) {
    isFinished_[source] = true;
    tick();
    if (error) add(*error);
  };
  std::optional<DeferredInterrupt> interrupt(std::in_place);
  check({hold, finish, [&] {
           const bool isInterrupted = DeferredInterrupt::hasCome();
           tick();
           if (!isInterrupted) return;
           flushOutput();
           interrupt.reset();
         }});
  for (; due_ < isFinished_.size(); ++due_) release(due_, true);
  if (printsText() && hasVerdicts()) print(text_.summary(counts_));
  if (baseline_) printsText() ? print(baseline_->summary()) : printError(baseline_->summary());
  flushOutput();
  // If no file could be read, an earlier report is worth more than this one.
  const std::string& path = findings_.arguments.junit;
  if (!path.empty() && (hasVerdicts() || !hasErrors_ || !holdsData(path))) writeOutput(path, junit_.text());
}

int ResultStream::exitStatus() const {
  if (hasErrors_) return kExitBadInput;
  if (baseline_ && (baseline_->hasNew() || baseline_->hasKnown()))
    return baseline_->hasNew() ? kExitFinding : kExitOk;
  for (const auto& [kind, count] : counts_) {
    if (Verdict{kind}.isFailure() || (findings_.arguments.strict && kind != Verdict::Kind::Ok))
      return kExitFinding;
  }
  return counts_.contains(Verdict::Kind::Ok) ? kExitOk : kExitNothingCompared;
}

}  // namespace lockstep::cli
