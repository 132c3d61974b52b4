#pragma once

#include "tools/debug/frames.h"
#include "tools/debug/view.h"

/// What is left of variables in an optimised object.
namespace lockstep::debug {

/// Whether a variable of this scope may have changed since it got its first value. An optimiser moves changes
/// across lines and loses track of some, so only the source can say. Nothing if that cannot be read.
std::optional<bool> isChangedInSource(const sim::wave::DebugInfo::Variable& variable, const Replay& replay,
                                      u32 scope);

/// Nothing unless the work-item is active, and has all `bytes` of the variable in registers or as constants.
std::optional<u64> heldValue(const sim::wave::DebugInfo::Variable& variable, u64 bytes, const View& view,
                             const Frame& frame);

}  // namespace lockstep::debug
