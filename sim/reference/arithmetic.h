#pragma once

#include <span>

#include "jit/ir/intrinsics.h"
#include "sim/reference/lane.h"

/// Integer operations on lanes that hold no address.
namespace lockstep::reference {

/// Add to Xor.
Lane binary(ir::Op op, u16 flags, const Lane& a, const Lane& b);
Lane compare(ir::Cond cond, u16 flags, const Lane& a, const Lane& b);
/// Trunc, ZExt or SExt.
Lane convert(ir::Op op, u16 flags, const Lane& a, unsigned width);
/// One of the two, with no telling which.
Lane either(const Lane& a, const Lane& b, Doubt why);
/// Cuts the bits of `from` into the lanes of `to`, each `width` wide. Both hold the same number of bits.
void regroup(std::span<const Lane> from, std::span<Lane> to, unsigned width, bool bigEndian);

/// Whether the exact result of Add, Sub or Mul does not fit.
bool overflows(ir::Op op, bool isSigned, const Integer& a, const Integer& b);

/// One lane of an integer intrinsic that works lane by lane. For `*.with.overflow`, gives the flag.
Lane integerIntrinsic(ir::Intrinsic id, std::span<const Lane> operands, unsigned width);
/// The operation whose overflow the intrinsic reports, or None.
ir::Op checkedOperation(ir::Intrinsic id);
/// One step of a `vector.reduce.*`.
Lane reduceStep(ir::Intrinsic id, const Lane& a, const Lane& b);

}  // namespace lockstep::reference
