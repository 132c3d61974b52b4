#pragma once

#include "runtime/load/lazy_module.h"

/// In a linked program, what the program exports takes the place of a library's symbol of the same name. Here
/// the libraries are loaded first, so that has to be arranged afterwards.
namespace lockstep::cli {

/// Where a library has a copy of an inline variable, the program shares that one, which may be in use
/// already.
void shareInlineVariables(ir::Module& module, const runtime::Host& host);

/// Points the libraries' references at the program's own definitions. Fails where that cannot be done. The
/// compiler uses those libraries too, so a `lazy` module first compiles what they will call. The first
/// `ownLibraries` are those that were there before `--load`.
void interpose(const ir::Module& module, const runtime::LoadedModule& loaded, std::size_t ownLibraries,
               runtime::LazyModule* lazy = nullptr);
std::size_t countLibraries();

/// Whether the program has its own `operator new` or `delete`. Lockstep shares the C++ library with it, so
/// that library calls them only from `useProgramsOperators` until `useOwnOperators`, or the program's last
/// destructor.
bool replacesOperators(const ir::Module& module);
void useProgramsOperators();
void useOwnOperators();

}  // namespace lockstep::cli
