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

/// Holds specimens against the reference on one target. Text that is not valid IR never fails.
class Judge {
 public:
  Judge(const targets::TargetSpec& target, const sim::Toolchain& toolchain, u32 inputCount)
      : target_(target), toolchain_(toolchain), inputCount_(inputCount) {}

  /// Judges as `test` would on its arguments, and failing that, if `mayInvent`, as `diff` would.
  std::optional<Witness> examine(Specimen specimen, bool mayInvent);
  /// Gives the verdict its listing.
  void illustrate(Witness& witness);
  /// Judges many in one run of the compiler, each on its arguments and perhaps on invented ones. Their texts
  /// may repeat declarations and variables, but define no function twice.
  std::vector<Verdict> screen(std::span<const Specimen> specimens, bool invents, bool needsRunLine);
  /// What the reference returns, if that is certain.
  std::optional<std::string> resultOf(const Specimen& specimen) const;

 private:
  class Bench;

  const targets::TargetSpec& target_;
  const sim::Toolchain& toolchain_;
  u32 inputCount_;
  u64 stepLimit_ = 20'000'000;  // Falls, since an edit often makes a loop endless.
};

}  // namespace lockstep::fuzz
