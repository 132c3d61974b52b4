#include "tools/report/baseline.h"

#include <filesystem>

namespace lockstep::report {
namespace {

using compare::Verdict;

/// `./a.ll` is `a.ll`.
Results::Subject normalised(Results::Subject subject) {
  subject.file = std::filesystem::path(subject.file).lexically_normal();
  return subject;
}

bool fails(Verdict::Kind kind, bool isStrict) {
  return isStrict ? kind != Verdict::Kind::Ok : Verdict{kind}.isFailure();
}

}  // namespace

Baseline::Baseline(const Results& earlier, bool isStrict) : isStrict_(isStrict) {
  for (const auto& [subject, row] : earlier.rows) {
    for (const auto& [target, entry] : row) {
      if (fails(entry.kind, isStrict)) failures_[{normalised(subject), target}] = entry.kind;
    }
  }
}

Change Baseline::changeOf(const Results::Subject& subject, const std::string& target,
                          Verdict::Kind kind) const {
  const auto earlier = failures_.find({normalised(subject), target});
  if (earlier == failures_.end()) return fails(kind, isStrict_) ? Change::New : Change::None;
  if (!fails(kind, isStrict_)) return kind == Verdict::Kind::Ok ? Change::Fixed : Change::None;
  // The same wrong code may trap on one night and give a wrong result on the next.
  const bool isAlike =
      kind == earlier->second || (Verdict{kind}.hasInput() && Verdict{earlier->second}.hasInput());
  return isAlike ? Change::Known : Change::New;
}

void Baseline::count(const Results::Subject& subject, const std::string& target, Verdict::Kind kind) {
  const Change change = changeOf(subject, target, kind);
  if (change == Change::Known) ++known_;
  if (change == Change::New) new_.push_back(cat(nameOf(subject, target), ": ", spelling(kind)));
  if (change == Change::Fixed) fixed_.push_back(nameOf(subject, target));
}

std::string Baseline::summary() const {
  std::string text;
  for (const std::string& line : new_) append(text, "new: ", line, '\n');
  for (const std::string& line : fixed_) append(text, "fixed: ", line, '\n');
  return cat(text, "Against the baseline: ", new_.size(), " new, ", known_, " known, ", fixed_.size(),
             " fixed\n");
}

}  // namespace lockstep::report
