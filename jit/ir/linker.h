#pragma once

#include "jit/ir/module.h"

namespace lockstep::ir {

/// One module with what a linker would keep of them all. Their bodies must have been read. Its globals have
/// no lines, since they come from several texts. Throws a Failure if the modules do not fit together.
Module link(std::vector<Module> parts);

}  // namespace lockstep::ir
