#pragma once

#include "runtime/load/lazy_module.h"

/// In a linked program, what the program exports takes the place of a library's symbol of the same name. Here
/// the libraries are loaded first, so that has to be arranged afterwards.
namespace lockstep::cli {

/// Where a library has a copy of an inline variable, the program shares that one, which may be in use
/// already.
void shareInlineVariables(ir::Module& module, const runtime::Host& host);

/// Points the libraries' references at the program's own definitions. Fails where that cannot be done. The
/// compiler uses those libraries too, so a `lazy` module first compiles what they will call.
void interpose(const ir::Module& module, const runtime::LoadedModule& loaded,
               runtime::LazyModule* lazy = nullptr);

}  // namespace lockstep::cli
