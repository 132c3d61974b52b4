#pragma once

#include "sim/reference/cross_lane.h"

namespace lockstep::reference {

bool isMatrixProduct(ir::Intrinsic id);
/// Runs such a call of `function` for a whole wave. Sums of floats are unspecified unless `settles`.
void multiplyMatrices(const ir::Function& function, const ir::Inst& call, std::span<const Participant> wave,
                      bool settles);

}  // namespace lockstep::reference
