#pragma once

#include "isel/legalise/float_operation.h"
#include "isel/target.h"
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

namespace lower {
class Context;
}

/// Expands what the target does not keep. Basic arithmetic on an illegal type is left as it is, for the
/// passes that split vectors and integers. A target overrides the virtual methods for sequences of its own.
class Expansions : public opt::Expander {
 public:
  explicit Expansions(const Target& target) : target_(target) {}

  const Target& target() const { return target_; }

  /// An override must pass each FloatOperation on to this one, which hands it to `expandFloat`.
  Value expand(Folder& f, const Inst& inst) override;
  Flagged expandFlagged(Folder& f, const Inst& inst) override;
  /// Decides what becomes of any float operation that the target does not keep; see expand_floats.cpp.
  Value expandFloat(Folder& f, const FloatOperation& operation);
  /// The target's instructions for a GPU intrinsic on integers. kNoValue asks for the portable meaning.
  virtual Value expandIntrinsic(Folder& /*f*/, ir::Intrinsic /*id*/, Type /*type*/,
                                const std::array<Value, 3>& /*arguments*/) {
    return ir::kNoValue;
  }
  /// Lowers inline assembly, or an intrinsic that has no portable meaning. False declines.
  virtual bool lowerOnTarget(lower::Context& /*c*/, Value /*value*/, const Inst& /*inst*/) { return false; }
  /// For Environment::hasPairAtomics: a compare and exchange, or without `expected` a load. Gives what it
  /// found.
  virtual Value accessPair(Folder& /*f*/, Value /*address*/, Value /*expected*/, Value /*replacement*/) {
    return ir::kNoValue;
  }
  /// For ThreadLocals::Emulated: this thread's copy of the variable with this control block. kNoValue asks
  /// for a call.
  virtual Value findThreadCopy(Folder& /*f*/, Value /*control*/) { return ir::kNoValue; }

 protected:
  /// The target's instructions or routines for the operation, in any format. kNoValue declines.
  virtual Value expandFloatOnTarget(Folder& f, const FloatOperation& operation) = 0;

 private:
  const Target& target_;
};

/// Every folder in the back end has its target's Expansions, through which any code can reach the target.
inline Expansions& expansionsOf(const Folder& f) { return static_cast<Expansions&>(*f.expander()); }
inline const Abi& abiOf(const Folder& f) { return *expansionsOf(f).target().abi; }
inline const Environment& environmentOf(const Folder& f) { return expansionsOf(f).target().environment; }

/// Keeps what every target must select: arithmetic, logic, shifts, compares, casts and memory access.
void keepBasicOperations(opt::Legality& legality, unsigned classes);

/// The width at which to do `op` for a scalar of `type` instead, or `type` itself if there is no better.
Type widerType(const opt::Legality& legality, Op op, Type type);

/// Whether the result or an operand is a vector that no register holds.
bool hasIllegalVector(const Folder& f, const Inst& inst);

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
