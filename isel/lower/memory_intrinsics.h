#pragma once

#include "isel/lower/context.h"

namespace lockstep::isel::lower {

/// memcpy, memmove or memset.
void lowerMemoryIntrinsic(Context& c, const Inst& inst);
/// The same on lowered operands. For memset, `from.address` is the byte.
void transfer(Folder& f, ir::Intrinsic id, const Access& to, const Access& from, Value size);

/// A masked load, store, gather or scatter.
Value lowerMasked(Context& c, const Inst& inst, const Values& arguments);
/// An expanding load, a compressing store or `vector.compress`.
Value lowerCompressed(Context& c, const Inst& inst, const Values& arguments);

}  // namespace lockstep::isel::lower
