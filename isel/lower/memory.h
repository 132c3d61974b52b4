#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// A stack slot for `count` values of `type`, whose address is aligned as asked.
Value newSlot(Context& c, Type type, u64 count, u8 alignLog2, unsigned space);
Value lowerAlloca(Context& c, const Inst& inst);

/// Each `value` is the source's, and may be an array or struct.
void loadValue(Context& c, Value value, Type type, const Access& access);
void storeValue(Context& c, Value value, const Access& access);

/// A copy of a lowered value that hides it from folds, and that orders its definition and its uses.
Value pin(Folder& f, Value value);

}  // namespace lockstep::isel::lower
