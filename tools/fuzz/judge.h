#pragma once

#include <optional>

#include "sim/compare/plans.h"
#include "sim/toolchains/toolchain.h"

namespace lockstep::fuzz {

using compare::Verdict;
using Arguments = std::vector<std::string>;

/// A function to call, in a module's text.
struct Specimen {
  std::string text;
  std::string function;
  std::optional<Arguments> arguments;  ///< In the value syntax.
};

/// A specimen that has failed in a module of its own.
struct Witness {
  Specimen specimen;
  /// Empty if no such line can say what goes wrong: in a global, say, or in a launch of many work-items.
  std::string runLine;
  Verdict verdict;
};

/// Says whether specimens fail. Text that is not valid IR never does.
class Oracle {
 public:
  virtual ~Oracle() = default;

  /// Judges as `test` would on its arguments, and failing that, if `mayInvent`, as `diff` would.
  virtual std::optional<Witness> examine(Specimen specimen, bool mayInvent) = 0;
  /// Gives the verdict its listing, and with `bisects` its pass.
  virtual void illustrate(Witness& witness, bool bisects) = 0;
  /// Judges many in one run of the compiler, each on its arguments and perhaps on invented ones. Their texts
  /// must suit `merged`.
  virtual std::vector<Verdict> screen(std::span<const Specimen> specimens, bool invents,
                                      bool needsRunLine) = 0;
  /// What the reference returns, if that is certain.
  virtual std::optional<std::string> resultOf(const Specimen& specimen) const = 0;
};

/// One module of texts that may repeat declarations and variables, but define no function twice.
std::string merged(std::span<const Specimen> specimens);

/// Holds specimens against the reference on one target.
class Judge final : public Oracle {
 public:
  Judge(const targets::TargetSpec& target, const sim::Toolchain& toolchain, u32 inputCount)
      : target_(target), toolchain_(toolchain), inputCount_(inputCount) {}

  std::optional<Witness> examine(Specimen specimen, bool mayInvent) override;
  void illustrate(Witness& witness, bool bisects) override;
  std::vector<Verdict> screen(std::span<const Specimen> specimens, bool invents, bool needsRunLine) override;
  std::optional<std::string> resultOf(const Specimen& specimen) const override;

 private:
  class Bench;

  const targets::TargetSpec& target_;
  const sim::Toolchain& toolchain_;
  u32 inputCount_;
  u64 stepLimit_ = 20'000'000;  // Falls, since an edit often makes a loop endless.
};

}  // namespace lockstep::fuzz
