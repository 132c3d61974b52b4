#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/report/words.h"

namespace lockstep::report {

/// One line of `test --json` or `diff --json`.
struct Entry {
  compare::Verdict::Kind kind;
  u64 compared = 0;
  std::string detail;
  std::string pass;
  /// Of `input`, `expected`, `actual`, `repeat`, `ir` and `assembly`, those that the line has, in that order.
  std::vector<std::pair<std::string, std::string>> evidence;
  std::string line;  ///< As it was read.

  bool isFailure() const { return compare::Verdict{kind}.isFailure(); }
};

/// The results of any number of runs.
struct Results {
  /// Adds a file of JSON lines, or throws a Failure that names the line. Where a subject and a target come
  /// twice, a failure outweighs all else, and `ok` the rest.
  void add(std::string_view text, const std::string& path);

  /// Such as `12 functions on 3 targets: 35 ok, 1 mismatch; 9216 calls compared`.
  std::string totals() const;

  struct Subject {
    auto operator<=>(const Subject&) const = default;

    std::string file;
    std::string function;
    u32 runLine = 0;  ///< 0 unless the result is of a `RUN:` line.
  };
  using Row = std::map<std::string, Entry>;  ///< By target.
  std::map<Subject, Row> rows;
  std::vector<std::string> targets;
  std::set<std::string> compilers;

  std::array<u64, compare::Verdict::kKindCount> countsOn(const std::string& target) const;
  /// With how many results each has, the commonest first. The names of the user's symbols are left out.
  std::vector<std::pair<u64, std::string>> causesOfUnsupported() const;
};

/// Such as `a.ll: @f on sparc (RUN line 2)`, without control bytes.
std::string nameOf(const Results::Subject& subject, const std::string& target);
std::string printable(std::string text);

/// The counts for each target, and then what is not ok, grouped by its message.
std::string summaryOf(const Results& results);
/// A page that needs no other file and no script.
std::string pageOf(const Results& results);

}  // namespace lockstep::report
