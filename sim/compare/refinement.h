#pragma once

#include <map>

#include "sim/compare/constructors.h"
#include "sim/compare/plans.h"

namespace lockstep::compare {

/// Holds a second module, such as an optimised one, to what the first defines.
class Refinement {
 public:
  Refinement(const Setting& original, const Setting& other)
      : original_(original), other_(other), constructors_(other.module) {}

  /// The same cases for the other module's function of the same name. Variables that only one module can
  /// name are left out. Without such a function, the plan says so and has no cases.
  Plan carryOver(Plan plan);
  /// Runs a plan that was carried over in the reference. A result may be more defined than the plan's, but
  /// not less.
  Verdict judge(const Plan& plan);

 private:
  using FirstValues = std::map<ir::GlobalId, std::optional<Contents>>;

  /// The other module's variable that is compared with this one of the original, or kNone.
  ir::GlobalId counterpartOf(ir::GlobalId variable) const;
  bool carryOver(Case& each, std::span<const ir::GlobalId> watched);
  /// `Skipped` if this run decides nothing.
  Verdict judge(const ir::Function& function, const Case& each, reference::Execution execution);

  const Setting& original_;
  const Setting& other_;
  Constructors constructors_;
  FirstValues originalValues_;
  FirstValues otherValues_;
};

}  // namespace lockstep::compare
