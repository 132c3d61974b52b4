#pragma once

#include "jit/upgrade/calls.h"

namespace lockstep::upgrade {

/// The callee of a `call` or `callbr`.
struct InlineAssembly {
  std::string text;
  std::string constraints;
  bool hasSideEffects = false;
  u8 options = 0;  ///< ir::AssemblyOptions.
  /// Of a `callbr`: the block that it falls into, then those of its labels.
  std::vector<ir::BlockId> targets;
};

struct AddedAssembly {
  ir::Value result = ir::kNoValue;  ///< kNoValue if the call is void.
  std::string_view fault;           ///< What is wrong with the constraints, if anything.
};

/// Adds the instructions that stand for the call. With targets, the last of them ends the block.
AddedAssembly addAssembly(const InlineAssembly& assembly, const Call& call);

}  // namespace lockstep::upgrade
