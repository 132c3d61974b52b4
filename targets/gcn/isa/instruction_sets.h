#pragma once

#include "targets/gcn/isa/gfx6.h"
#include "targets/gcn/isa/gfx7.h"
#include "targets/gcn/isa/gfx8.h"
#include "targets/targets.h"

namespace lockstep::targets::gcn {

/// For constant expressions. Other code calls instructionSetOf, and is spared compiling the opcode maps.
constexpr const InstructionSet& describe(GcnIsa isa) {
  switch (isa) {
    case GcnIsa::Gfx6: return kGfx6;
    case GcnIsa::Gfx7: return kGfx7;
    case GcnIsa::Gfx8: return kGfx8;
    case GcnIsa::None: break;
  }
  internalError("the processor has no amdgcn instruction set");
}

}  // namespace lockstep::targets::gcn
