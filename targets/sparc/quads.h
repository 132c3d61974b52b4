#pragma once

#include "isel/risc/expansions.h"

namespace lockstep::targets::sparc {

/// In an object, the operations on fp128 that round call the ABI's routines in the C library, which follow
/// the rounding mode and raise exceptions. A guest in memory can neither set the mode nor read the
/// exceptions.
class QuadExpansions final : public isel::risc::RiscExpansions {
 public:
  using RiscExpansions::RiscExpansions;

 private:
  ir::Value expandFloatOnTarget(opt::Folder& f, const isel::FloatOperation& operation) override;
};

}  // namespace lockstep::targets::sparc
