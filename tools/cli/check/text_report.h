#pragma once

#include <map>
#include <set>

#include "tools/cli/check/findings.h"

namespace lockstep::cli {

/// For each file a table of functions by targets, and the details of all that is not ok. It is made in parts.
class TextReport {
 public:
  /// One function's verdicts.
  using Row = std::span<const compare::Verdict>;

  explicit TextReport(const Findings& findings) : findings_(findings) {}

  /// The text for more rows of one file.
  std::string add(std::span<const Row> rows);
  std::string summary(const std::map<compare::Verdict::Kind, u64>& counts) const;

 private:
  const Findings& findings_;
  u32 openTable_ = kNone;  // The source whose table the last part ended in.
  std::set<u32> seen_;
  bool isBlank_ = true;
  bool usesMarks_ = false;
  u64 functions_ = 0;
  u64 runLines_ = 0;
  u64 calls_ = 0;
};

}  // namespace lockstep::cli
