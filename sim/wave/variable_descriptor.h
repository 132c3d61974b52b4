#pragma once

#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::sim::wave {

/// What the checks know of one variable in instrumented code.
///
/// The image has two words of zero at `symbol`, and the checks give each word a tag when it is loaded. To
/// declare the variable, the code reads a byte at its address plus the first word. All other accesses add
/// the second word to the address, and so carry the variable's tag.
struct VariableDescriptor {
  static constexpr u64 kBytes = 8;

  std::string symbol;
  std::string name;           ///< As the source has it.
  u64 size = 0;               ///< 0 for the local memory whose size the launch gives.
  std::vector<bool> padding;  ///< For each byte of an element. Empty if it has none.
  bool isUndef = false;       ///< It is no variable: the code loads its words in place of `undef`.
};

/// The data that travels beside an instrumented image.
using Instrumentation = std::vector<VariableDescriptor>;

}  // namespace lockstep::sim::wave
