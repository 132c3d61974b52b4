#pragma once

#include <vector>

#include "jit/ir/module.h"

namespace lockstep::isel {

/// Which calls of a module stay calls on a GPU that has them, and what its functions must then agree on.
struct CallGraph {
  explicit CallGraph(const ir::Module& module);

  /// By global: whether it is recursive, or asks not to be inlined.
  std::vector<bool> staysCalled;
  bool hasCalls = false;  ///< Of those, or through pointers.
  bool hasRecursion = false;
  /// DSPControl lives in one frame, so such a module can have no calls.
  bool usesDsp = false;
  bool makesLocalPointersGeneric = false;
  /// Whether a plain function asks for the ids of its work-item, for those of its group, or for a launch
  /// record.
  bool passesLocalIds = false;
  bool passesGroupIds = false;
  bool passesRecords = false;
  /// The local variables that plain functions name.
  std::vector<ir::GlobalId> sharedLocals;
};

}  // namespace lockstep::isel
