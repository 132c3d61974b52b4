#pragma once

#include <optional>
#include <string>

#include "jit/ir/flow_verifier.h"
#include "jit/ir/module.h"
#include "lockstep/error.h"

namespace lockstep::ir {

/// Checks what the back end and the reference take on trust, in IR that is not yet lowered. Each check
/// gives the first fault that it finds. One verifier keeps its memory from one function to the next.
class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module) {}

  /// A sealed body: types, terminators, phis and dominance.
  std::optional<Complaint> checkFunction(const Function& function);
  /// The module's `constants`.
  std::optional<Complaint> checkConstants();
  /// A signature, an initializer's type or an alias's target. The constants must have passed.
  std::optional<Complaint> checkGlobal(GlobalId id);

 private:
  void noteNewTypes();
  void checkLandingPads(const Function& function);
  void checkAlias(GlobalId id);

  const Module& module_;
  FlowVerifier flow_{FlowVerifier::Stage::AsRead};
  std::vector<bool> sized_;  // For each composite type.
};

/// Checks a whole module. The error names the global at fault.
std::optional<Error> verify(const Module& module);

}  // namespace lockstep::ir
