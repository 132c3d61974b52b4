#pragma once

#include "jit/ir/attribute_set.h"

namespace lockstep::targets::x86 {

/// The registers in which a function passes vectors.
struct VectorRegisters {
  unsigned bits = 128;
  bool hasAvx512Bw = false;
};

/// What LLVM makes of a function's "target-cpu", "target-features" and preferred widths. Without a processor
/// of its own, the function has AVX if the target does.
VectorRegisters vectorRegistersOf(const ir::AttributeSet& attributes, bool targetHasAvx);

}  // namespace lockstep::targets::x86
