#pragma once

#include "tools/report/results.h"

namespace lockstep::report {

/// How a result stands to an earlier run's.
enum class Change : u8 { None, Known, New, Fixed };

inline std::string_view spelling(Change change) {
  return std::array<std::string_view, 4>{"", "known", "new", "fixed"}[static_cast<u8>(change)];
}

class Baseline {
 public:
  /// With `isStrict`, whatever is not ok is a failure.
  Baseline(const Results& earlier, bool isStrict);

  Change changeOf(const Results::Subject& subject, const std::string& target,
                  compare::Verdict::Kind kind) const;
  /// Notes a result for the summary.
  void count(const Results::Subject& subject, const std::string& target, compare::Verdict::Kind kind);

  bool hasNew() const { return !new_.empty(); }
  bool hasKnown() const { return known_ != 0; }
  /// Lists what is new and what was fixed.
  std::string summary() const;

 private:
  std::map<std::pair<Results::Subject, std::string>, compare::Verdict::Kind> failures_;
  bool isStrict_;
  std::vector<std::string> new_;
  std::vector<std::string> fixed_;
  u64 known_ = 0;
};

}  // namespace lockstep::report
