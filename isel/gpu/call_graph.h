#pragma once

#include <vector>

#include "jit/ir/module.h"

namespace lockstep::isel {

/// By node: the nodes that it leads to.
using Edges = std::vector<std::vector<u32>>;

/// The strongly connected components of a graph. Each comes after those that it leads to.
std::vector<std::vector<u32>> findComponents(const Edges& edges);
bool isCycle(const Edges& edges, std::span<const u32> component);

/// An exported function has code of its own. So that a long chain of them is not copied into each of its
/// members, calls of them nest only this deep when they are inlined.
inline constexpr u32 kMaxExportedDepth = 32;

/// Which calls of a module stay calls on a GPU that has them, and what its functions must then agree on.
struct CallGraph {
  explicit CallGraph(const ir::Module& module);

  /// By global: whether it is recursive, asks not to be inlined, or is exported and heads a long chain.
  std::vector<bool> staysCalled;
  std::vector<bool> isAddressTaken;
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
  u32 largestGroup = 0;  ///< That a kernel was asked to suit, or 0.
  /// The local variables that plain functions name.
  std::vector<ir::GlobalId> sharedLocals;
};

}  // namespace lockstep::isel
