#pragma once

#include "isel/legalise/expand.h"
#include "isel/risc/convention.h"

namespace lockstep::isel::risc {

/// For a processor with registers for `float` and `double`, and only signed conversions.
class RiscExpansions : public Expansions {
 public:
  using Expansions::Expansions;

  Value expand(Folder& f, const Inst& inst) override;

 protected:
  Value expandFloatOnTarget(Folder& f, const FloatOperation& operation) override;
};

/// Fills in the environment, and the legality that such processors share: floats, jump tables and a stack
/// that grows.
void describeRisc(Target& target, const Convention& convention, ir::Linking linking);

}  // namespace lockstep::isel::risc
