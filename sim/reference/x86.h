#pragma once

#include <span>

#include "jit/ir/intrinsics.h"
#include "sim/reference/lane.h"

namespace lockstep::reference {

/// An SSE or AVX2 intrinsic, as Intel's manual describes its instruction. `b` is empty if it has one operand.
void runX86(ir::Intrinsic id, std::span<const Lane> a, std::span<const Lane> b, std::span<Lane> out,
            unsigned width);

}  // namespace lockstep::reference
