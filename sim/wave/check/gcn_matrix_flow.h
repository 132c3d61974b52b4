#pragma once

#include <span>

#include "sim/wave/check/shadow.h"
#include "sim/wave/gcn/step.h"

namespace lockstep::sim::wave::check {

/// The shadows of a matrix product's operands, each from its first register. Null for a constant.
struct MatrixShadows {
  const ShadowRow* a;
  const ShadowRow* b;
  const ShadowRow* accumulator;
  const ShadowRow* indices;  ///< If it is sparse.
};

/// An element of the result is unknown if anything is in its row of A, its column of B, or its accumulator.
void flowThroughMatrices(const gcn::Step& step, gcn::isa::MatrixStyle style, const MatrixShadows& in,
                         std::span<ShadowRow> results);

}  // namespace lockstep::sim::wave::check
