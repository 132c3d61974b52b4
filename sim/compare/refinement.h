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
  /// What one module's variables hold when a call starts.
  struct FirstValues {
    explicit FirstValues(const Setting& setting) : interpreter(setting.module, setting.layout) {}
    std::optional<Contents> in(const Call& call, ir::GlobalId id);

    reference::Interpreter interpreter;
    std::map<ir::GlobalId, std::optional<Contents>> known;
  };

  /// The other module's variable that is compared with this one of the original, or kNone.
  ir::GlobalId counterpartOf(ir::GlobalId variable) const;
  bool carryOver(Case& each, std::span<const ir::GlobalId> watched);
  /// `Skipped` if this run decides nothing.
  Verdict judge(const ir::Function& function, const Case& each, reference::Execution execution);

  const Setting& original_;
  const Setting& other_;
  Constructors constructors_;
  FirstValues originalValues_{original_};
  FirstValues otherValues_{other_};
};

}  // namespace lockstep::compare
