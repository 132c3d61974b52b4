#pragma once

#include "sim/objects/dwarf_variables.h"
#include "sim/objects/elf.h"

namespace lockstep::sim::objects {

/// Fills the image's `lines` from the DWARF in `bytes`, which `object` was just read from. Code that was
/// inlined from a system header gets the line that called it. What cannot be read has no line; that is never
/// an error. Also returns the variables.
std::vector<FunctionVariables> readLines(std::string_view bytes, Object& object);

}  // namespace lockstep::sim::objects
