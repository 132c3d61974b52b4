#pragma once

#include <vector>

#include "jit/ir/cfg.h"

namespace lockstep::isel {

/// The loops of any control flow, irreducible ones included. A cycle is a strongly connected set of blocks;
/// its children are the cycles that remain without the edges to its entries. So an entry is in no child.
struct Cycles {
  struct Cycle {
    u32 parent = kNone;
    std::vector<ir::BlockId> entries;
    u32 enteringEdges = 0;
  };

  Cycles(const ir::Body& body, const ir::Cfg& cfg);

  std::vector<Cycle> all;
  std::vector<u32> innermost;  ///< By block; kNone outside all cycles.
  std::vector<bool> isEntry;   ///< By block: of its innermost cycle.
};

}  // namespace lockstep::isel
