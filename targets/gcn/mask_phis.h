#pragma once

#include "isel/gpu/uniformity.h"

namespace lockstep::targets::gcn {

/// An i1 is a lane mask in scalar registers, which are written whole. So a phi of masks cannot merge lanes
/// that came by different ways. This rewrites those phis, and returns whether there were any: after an if, to
/// a choice by its condition; after a loop, to a trip through a vector register.
bool rewriteMaskPhis(ir::Function& function, const isel::Structure& structure,
                     const isel::Uniformity& uniformity);

}  // namespace lockstep::targets::gcn
