#pragma once

#include "jit/ir/module.h"

namespace lockstep::compare {

/// Most reports of wrong code print a value, and nothing here runs `printf`, `puts` or `putchar`. So each
/// call of one is redirected to a new function, which notes its numbers in the variable `@printed`. A call
/// without numbers notes its place among the calls.
void recordPrintedValues(ir::Module& module);

}  // namespace lockstep::compare
