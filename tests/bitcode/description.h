#pragma once

#include <string>

#include "jit/ir/module.h"

namespace lockstep::test {

/// All that a reader puts into a module, but for places in its input and the order of shared tables. Values
/// show their ids. Two modules with one description give the same code.
std::string describe(const ir::Module& module);

}  // namespace lockstep::test
