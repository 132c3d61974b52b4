#pragma once

#include "jit/opt/graph/graph.h"

namespace lockstep::opt {

/// The optimiser's own folds of one pure instruction. kNoValue if none applies.
Value combine(Graph& g, const Inst& inst);

// The parts of `combine`.
Value combinePointers(Graph& g, const Inst& inst);
/// Folds only what is exact, so the rounding mode cannot matter.
Value combineFloats(Folder& f, const Inst& inst);

/// What a load from a constant global gives. kNoValue if that is not known.
Value loadConstant(Graph& g, Value address, Type type);

/// A pointer as a sum of another and a constant.
struct Displaced {
  Value base;
  i64 offset = 0;
};
inline Displaced splitDisplacement(const Graph& g, Value pointer) {
  const Inst& sum = g[pointer];
  const bool isDisplaced = sum.op == Op::Add && g[sum.args[1]].op == Op::Const;
  return isDisplaced ? Displaced{sum.args[0], g[sum.args[1]].constant()} : Displaced{pointer};
}

/// The same bytes in memory as another type of the same size. Neither is an array or struct.
Value reinterpret(Graph& g, Value value, Type type);

}  // namespace lockstep::opt
