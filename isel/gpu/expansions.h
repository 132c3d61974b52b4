#pragma once

#include "isel/legalise/expand.h"

namespace lockstep::isel {

/// What the GPUs expand alike: casts between address spaces, and the operations on floats that follow from
/// simpler ones. A generic pointer is a global address, but for a range that stands for local memory.
class GpuExpansions : public Expansions {
 public:
  using Expansions::Expansions;

  Value expand(Folder& f, const Inst& inst) override;
  Value expandIntrinsic(Folder& f, ir::Intrinsic id, Type type,
                        const std::array<Value, 3>& arguments) override {
    return instruction(f, {.id = id, .type = type, .args = arguments});
  }

  /// These work on legal types: a generic pointer may be a Pair.
  virtual Value toGeneric(Folder& f, Value local) = 0;
  virtual Value isLocal(Folder& f, Value generic) = 0;
  /// From the low word of a generic pointer.
  virtual Value toLocal(Folder& f, Value low) = 0;

  /// Whether denormal singles count as zero in the function that is being built.
  virtual bool flushes(const Folder& f) const = 0;

 protected:
  /// The target's instructions for an operation on scalars, or kNoValue. Integers have 32 bits here.
  virtual Value instruction(Folder& f, const FloatOperation& operation) = 0;

 private:
  Value expandFloatOnTarget(Folder& f, const FloatOperation& operation) final;
  Value expandLane(Folder& f, const FloatOperation& operation);
  Value inWiderFormat(Folder& f, FloatOperation operation, Type wider);
  Value castPointer(Folder& f, const Inst& inst);
  Value convert(Folder& f, FloatOperation operation);
  Value divideRoughly(Folder& f, Value a, Value b);
};

/// An operation that the target selects by `code`.
Value native(Folder& f, u32 code, Type type, std::array<Value, 3> operands, u8 aux = 0, u16 flags = 0);
/// The product that `value` is, if it was made by `native` with `code` in the current block, with these
/// flags.
const Inst* productOf(Folder& f, Value value, u32 code, u16 flags);

}  // namespace lockstep::isel
