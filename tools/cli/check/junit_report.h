#pragma once

#include "lockstep/error.h"
#include "sim/compare/verdict.h"

namespace lockstep::cli {

struct Findings;

class JunitReport {
 public:
  /// With `isStrict`, whatever is not ok fails.
  explicit JunitReport(bool isStrict) : isStrict_(isStrict) {}

  void add(const std::string& file, const std::string& function, std::string_view target,
           const compare::Verdict& verdict, const std::string& evidence, bool isKnown);
  void add(const Findings& findings, const compare::Verdict& verdict);
  void add(const Error& error);
  std::string text() const;
  /// With an error that says that the run has not ended, so that a killed one does not pass.
  std::string textSoFar() const;

 private:
  bool isStrict_;
  std::string cases_;
  u64 tests_ = 0;
  u64 failures_ = 0;
  u64 errors_ = 0;
  u64 skipped_ = 0;
};

}  // namespace lockstep::cli
