#pragma once

#include "isel/risc/expansions.h"

namespace lockstep::targets::sparc {

/// In an object, the operations on fp128 that round call the ABI's routines in the C library, which follow
/// the rounding mode and raise exceptions. A guest in memory has no way to set the one or read the others.
class QuadExpansions final : public isel::risc::RiscExpansions {
 public:
  using RiscExpansions::RiscExpansions;
  ir::Value take(opt::Folder& f, const isel::lower::FloatOperation& operation) override;
};

}  // namespace lockstep::targets::sparc
