#pragma once

#include "isel/image/image.h"
#include "targets/targets.h"

namespace lockstep::sim::objects {

/// Whether a linker defines this symbol for position-independent code.
bool belongsToOffsetTable(std::string_view name);

/// Gives a CPU's image the global offset table that a linker would, and leaves only relocations that need
/// none.
void addOffsetTable(isel::Image& image, const targets::TargetSpec& target);

}  // namespace lockstep::sim::objects
