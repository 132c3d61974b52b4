#pragma once

#include "tools/debug/expression.h"

namespace lockstep::debug {

Expression constantOf(u64 bits, Type type);

/// An argument, a variable, a function, an id or a register. `%` before the name says that it is an argument,
/// and `$` that it is not. Throws a Failure if it is none.
Expression meaningOf(std::string_view name, const Replay& replay);
/// One in memory, or null.
const Variable* variableNamed(std::string_view name, const Subject& subject);
Expression expressionOf(const Variable& variable);
Expression argumentAt(u32 index, const Replay& replay);

/// Those that the kernel asked for, and the special ones.
std::vector<std::string> registerNames(const Replay& replay);

}  // namespace lockstep::debug
