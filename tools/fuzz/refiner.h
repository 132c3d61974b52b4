#pragma once

#include "sim/compare/check.h"
#include "tools/fuzz/judge.h"

namespace lockstep::fuzz {

/// Checks that what an optimiser makes of specimens refines them, as `diff --against` does.
class Refiner final : public Oracle {
 public:
  /// `command` takes IR on its standard input, and prints IR.
  Refiner(std::vector<std::string> command, unsigned seconds, u32 inputCount)
      : command_(std::move(command)), seconds_(seconds), inputCount_(inputCount) {}

  /// A verdict for each exported function.
  std::vector<Verdict> check(const compare::Source& source, bool wantsListings = false) const;

  std::optional<Witness> examine(Specimen specimen, bool mayInvent) override;
  void illustrate(Witness& witness, bool bisects) override;
  std::vector<Verdict> screen(std::span<const Specimen> specimens, bool invents, bool needsRunLine) override;
  std::optional<std::string> resultOf(const Specimen& /*specimen*/) const override { return std::nullopt; }

 private:
  Result<ir::Module> optimise(const std::string& text) const;
  Verdict checkOne(const Specimen& specimen, bool wantsListings) const;

  std::vector<std::string> command_;
  unsigned seconds_;
  u32 inputCount_;
};

}  // namespace lockstep::fuzz
