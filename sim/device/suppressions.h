#pragma once

#include "lockstep/finding.h"

namespace lockstep::sim::device {

/// The findings that a user has said are meant. Each line of the file is a kind, which `function:GLOB` and
/// `file:GLOB` may follow.
class Suppressions {
 public:
  Suppressions() = default;
  /// Throws a Failure that names the line at fault.
  explicit Suppressions(const std::string& path);

  /// Whether a rule's kind is the finding's, and one frame of any side has the rule's function and file.
  bool hides(const Finding& finding) const;

 private:
  struct Rule {
    std::string kind;
    std::string function = "*";
    std::string file = "*";
  };

  std::vector<Rule> rules_;
};

}  // namespace lockstep::sim::device
