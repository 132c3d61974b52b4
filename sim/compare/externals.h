#pragma once

#include "jit/ir/module.h"

namespace lockstep::compare {

/// Gives external variables storage with seeded values, and makes each call of an external function an event.
/// Its stand-in notes the call and its arguments in variables, which are compared like any others, and
/// returns seeded values. `source` is the IR's text, and `optimised` what an optimiser made of it, if that is
/// to be compared. Returns whether anything changed.
bool standInForExternals(ir::Module& module, std::string_view source, ir::Module* optimised = nullptr);

}  // namespace lockstep::compare
