#pragma once

#include <string_view>

#include "jit/ir/module.h"
#include "lockstep/error.h"

namespace lockstep::text {

/// Reads and verifies LLVM IR in the syntax of LLVM 3.8 to 22. Nothing is folded. A definition that needs
/// something unsupported is kept with the reason, and does not fail the module.
Result<ir::Module> readModule(std::string_view text, std::string_view fileName);

}  // namespace lockstep::text
