#pragma once

#include <vector>

#include "jit/ir/module.h"

namespace lockstep::isel {

/// The blocks `first` to `last`, which are entered only from `before()` and left only for `after()`.
///
///   If:    before: br c, first, after       Loop:  before: br first
///          last:   br after                        last:   br c, first, after
///
/// Phis stand only in `after()` and in a loop's `first`. Their incoming blocks are, in this order:
/// `before()` and `last`; but only `last` after a loop.
struct Region {
  enum class Kind : u8 { If, Loop };

  ir::BlockId before() const { return first - 1; }
  ir::BlockId after() const { return last + 1; }
  /// The block whose CondBr decides whether the region runs, or runs again.
  ir::BlockId decider() const { return kind == Kind::If ? before() : last; }

  Kind kind;
  ir::BlockId first;
  ir::BlockId last;
  u32 parent;  ///< kNone at the top.
};

/// Between any block and the next, exactly one region begins or ends.
struct Structure {
  /// The region that begins or ends right after `block`, which is not the function's last.
  u32 boundaryAfter(ir::BlockId block) const {
    const u32 next = regionOf[block + 1];
    return next != kNone && regions[next].first == block + 1 ? next : regionOf[block];
  }

  std::vector<Region> regions;  ///< By `first`.
  std::vector<u32> regionOf;    ///< By block: the innermost region, or kNone.
};

/// Rewrites a sealed function whose terminators are Br, CondBr, Ret and Unreachable into nested regions.
/// Blocks are numbered in the order of the code, and the last holds the only Ret (or Unreachable, if the
/// function never returns). A value leaves its region only through a phi. Values are renumbered, and unused
/// pure instructions are dropped.
Structure structurize(ir::Function& function);

}  // namespace lockstep::isel
