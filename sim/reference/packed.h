#pragma once

#include <span>

#include "jit/ir/intrinsics.h"
#include "sim/reference/lane.h"

namespace lockstep::reference {

/// The formats of the elements of dot and matrix products.
enum class Element : u8 { I4, I8, I32, Fp8, Bf8, F16, Bf16, Xf32, F32, F64 };

unsigned widthOf(Element element);
/// Of a float format. `isOcp` chooses between the two kinds of 8-bit floats.
double valueOf(u64 bits, Element element, bool isOcp);
/// Rounds to the nearest, ties to even.
u64 bitsOf(double value, Element element, bool isOcp);

/// A dot product, or a conversion of 8-bit floats. Sums of floats are unspecified unless `settles`.
void runPackedIntrinsic(ir::Intrinsic id, std::span<const Lane> in, std::span<Lane> out, bool isOcp,
                        bool settles);

}  // namespace lockstep::reference
