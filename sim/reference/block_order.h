#pragma once

#include <vector>

#include "jit/ir/body.h"

namespace lockstep::reference {

/// The order in which a wave's lanes reconverge: reverse post-order, but with the blocks of each natural loop
/// together. It uses none of the compiler's analyses, so that a fault in those cannot hide here too.
struct BlockOrder {
  BlockOrder() = default;
  explicit BlockOrder(const ir::Body& body);

  std::vector<u32> numbers;   ///< By block. kNone for one that the entry does not reach.
  std::vector<u32> loopEnds;  ///< By the number of a loop's header: the first number after the loop. Else 0.
};

}  // namespace lockstep::reference
