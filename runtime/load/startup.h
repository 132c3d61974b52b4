#pragma once

#include <optional>

#include "isel/image/image.h"
#include "jit/ir/module.h"

namespace lockstep::runtime {

/// The error, placed at the global's definition.
Error errorAt(const ir::Module& module, const ir::Global& global, Error error);

/// Why the module must not start: something that would run before `main`, or after it, is missing.
std::optional<Error> startupError(const ir::Module& module, const isel::Image& image);

/// Why the module cannot be a whole program beside a C library that is loaded already: that library would not
/// call the program's own allocator. With `bindsOperators`, the caller sees to `new` and `delete`.
std::optional<Error> allocatorError(const ir::Module& module, bool bindsOperators = false);

/// Whether it is `malloc`, C++'s global `new` or one of their kin.
bool isAllocator(std::string_view name);

}  // namespace lockstep::runtime
