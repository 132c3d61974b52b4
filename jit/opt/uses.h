#pragma once

#include "jit/ir/cfg.h"

namespace lockstep::opt {

/// Whether the instruction must run even if nothing uses its value.
bool mustRun(const ir::Inst& inst);

/// Counts each value's uses by instructions that matter, so dead code and dead cycles count for nothing.
/// An instruction that must run gets one use more.
void countUses(const ir::Body& body, const ir::Cfg& cfg, std::vector<u32>& uses,
               std::vector<ir::Value>& scratch);

}  // namespace lockstep::opt
