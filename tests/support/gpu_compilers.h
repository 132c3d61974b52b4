#pragma once

#include <memory>
#include <span>

#include "sim/wave/finding.h"

namespace lockstep::test {

/// What clang 19 with libclc, and then llc 19, make of OpenCL C. Results are kept under ~/.cache, by content.
class OpenClBuild {
 public:
  OpenClBuild(const targets::TargetSpec& gpu, std::string source, std::span<const std::string> options = {},
              bool isOpenCl2 = false);

  Result<std::string> ir() const;
  /// As `launch --check` asks for it.
  Result<std::string> unoptimisedIr() const;
  Result<std::string> object() const;

  /// A simulator that holds llc's code, or Lockstep's.
  Result<std::unique_ptr<sim::Launcher>> loadLlcs() const;
  Result<std::unique_ptr<sim::Launcher>> loadOwn(bool isForChecks = false) const;

 private:
  Result<std::unique_ptr<sim::Launcher>> compile(const Result<std::string>& text, bool instruments) const;
  Result<std::string> cached(std::string_view extension, const std::vector<std::string>& words,
                             const std::string& input) const;

  const targets::TargetSpec& gpu_;
  std::string source_;
  std::vector<std::string> clang_;
  std::string stem_;
};

/// As `launcher.launch`, with all checks. The launcher is one of an OpenClBuild's.
Result<sim::LaunchResult> launchChecked(sim::Launcher& launcher, sim::Launch& launch,
                                        std::vector<sim::wave::Finding>& findings);

}  // namespace lockstep::test
