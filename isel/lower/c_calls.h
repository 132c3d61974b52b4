#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// Replaces a call of the C library by instructions, or by a call of Lockstep's own routine. False if it
/// stays.
bool replaceLibraryCall(Context& c, Value value, const Inst& call);

}  // namespace lockstep::isel::lower
