#pragma once

#include "jit/ir/inst.h"
#include "sim/reference/memory.h"

/// Operations on lanes that may hold addresses. Each keeps the address symbolic where its result does not
/// depend on where the object lies, and otherwise falls back on the bits that alignment fixes.
namespace lockstep::reference {

Lane binaryOnAddresses(const Memory& memory, ir::Op op, u16 flags, const Lane& a, const Lane& b);
Lane compareAddresses(const Memory& memory, ir::Cond cond, u16 flags, const Lane& a, const Lane& b);
/// PtrToInt and IntToPtr.
Lane resizeAddress(const Memory& memory, const Lane& lane, unsigned width);
Lane castAddressSpace(const Memory& memory, const Lane& pointer, unsigned space);
/// One step of a getelementptr with these flags.
Lane advance(const Memory& memory, const Lane& pointer, const Lane& index, u64 stride, u16 flags);

}  // namespace lockstep::reference
