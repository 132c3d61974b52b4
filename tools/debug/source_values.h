#pragma once

#include "tools/debug/expression.h"

/// Variables as the source declares them, with their members and elements.
namespace lockstep::debug {

/// A Failure with one of these causes is printed as the value.
inline constexpr std::string_view kOptimisedOut = "<optimized out>";
inline constexpr std::string_view kUnset = "<unset>";

/// Indices of the variables in a scope and those around it, from the innermost.
std::vector<u32> variablesIn(const sim::wave::DebugInfo& info, u32 scope);
/// Nothing if the scope has no such variable.
std::optional<Expression> sourceVariable(std::string_view name, const Replay& replay, const Scope& scope);
Expression sourceVariable(u32 variable, const Replay& replay, const Scope& scope);

/// What lies where `pointer` points, if it is of the source's type `type`.
Expression objectAt(const Expression& pointer, u32 type);
/// An array or a vector as a pointer to its first element, and anything else as it is.
Expression decayed(const Expression& whole);
/// Of a struct or a vector.
Expression memberOf(const Expression& whole, std::string_view name);
/// A struct, array or vector for one work-item.
std::string spellWhole(const Expression& whole, const View& view, char format);

}  // namespace lockstep::debug
