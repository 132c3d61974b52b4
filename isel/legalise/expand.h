#pragma once

#include "jit/opt/rewriter.h"

/// The expansions of operations in terms of simpler ones, each written once for all targets and widths.
namespace lockstep::isel {

using ir::BlockId;
using ir::Cond;
using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using opt::Flagged;
using opt::Folder;
using opt::Values;

/// Expands what the target does not keep. Basic arithmetic on an illegal type is left as it is, for the
/// passes that split vectors and integers. A target overrides `expand` for tricks of its own.
class Expansions : public opt::Expander {
 public:
  Value expand(Folder& f, const Inst& inst) override;
  Flagged expandFlagged(Folder& f, const Inst& inst) override;
};

/// Keeps what every target must select: arithmetic, logic, shifts, compares, casts and memory access.
void keepBasicOperations(opt::Traits& traits, unsigned classes);

/// The width at which to do `op` for a scalar of `type` instead, or `type` itself if there is no better.
Type widerType(const opt::Traits& traits, Op op, Type type);

/// Counts, swaps, funnel shifts and bit fields.
Value expandBits(Folder& f, const Inst& inst);

/// An operation on legal vectors that has no lane-parallel expansion.
Value expandOnLanes(Folder& f, const Inst& inst);
/// A lanewise `inst` on one lane of its operands.
Value applyToLane(Folder& f, Inst inst, const std::array<Value, 3>& operands);
/// The lanes of a legal vector; a scalar is its own.
Values lanesOf(Folder& f, Value value);
/// The same bits in lanes of type `element`, in the target's byte order.
Values regroup(Folder& f, const Values& lanes, Type element);

}  // namespace lockstep::isel
