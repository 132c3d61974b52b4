#pragma once

#include "isel/legalise/expand.h"

/// The calls that the compiler itself adds.
namespace lockstep::isel {

/// Calls a routine of jit/library, resizing integers to fit its signature and `result`.
Value callRoutine(Folder& f, ir::GlobalId routine, Type result, std::span<const Value> arguments);

/// Whether the C library has maths functions that serve the floats of `type`.
bool hasMathsFor(const Folder& f, Type type);

/// Calls the C library's function for each lane. The result and the first argument have the float `type`.
Value callMaths(Folder& f, std::string_view name, Type type, std::span<const Value> arguments);

}  // namespace lockstep::isel
