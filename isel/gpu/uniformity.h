#pragma once

#include <functional>
#include <vector>

#include "isel/gpu/structurize.h"

namespace lockstep::isel {

/// Which values of a structured function may differ between the active lanes of a wave.
///
/// A phi after a divergent region is divergent, since lanes got there by different ways or at different
/// times. The exception has undef for the lanes that skipped an if: they may as well share the others' value.
class Uniformity {
 public:
  /// Work-item ids, atomics, calls, moves between lanes and the parameters of a plain function always
  /// diverge. `diverges` names the target's other sources: loads from a lane's own memory, or all that its
  /// scalar unit cannot do.
  Uniformity(const ir::Function& function, const Structure& structure,
             const std::function<bool(const ir::Inst&)>& diverges);

  bool isDivergent(ir::Value value) const { return divergent_[ir::index(value)]; }
  /// Whether lanes may disagree on the region's condition.
  bool isDivergent(const Region& region) const {
    return isDivergent(function_.terminator(region.decider()).args[0]);
  }

 private:
  bool joinsDivergentLanes(const ir::Inst& phi, const Structure& structure) const;

  const ir::Function& function_;
  std::vector<bool> divergent_;
};

}  // namespace lockstep::isel
