#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// Stores a guard word above the variables, if the function asks for a stack protector. Gives its slot, or
/// kNoValue.
Value addStackGuard(Context& c);
/// Stops the program if the word in `slot` has changed.
void checkStackGuard(Context& c, Value slot);

}  // namespace lockstep::isel::lower
