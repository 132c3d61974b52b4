#pragma once

#include "tools/debug/expression.h"

/// The types of expressions, as the source spells them.
namespace lockstep::debug {

/// With `expands`, a struct lists its members and an enumeration its constants.
std::string typeOf(const Expression& expression, bool expands = false);
u64 sizeOf(const Expression& expression);
/// A value of the expression's type: by name if it is one of an enumeration's, and else as a number.
std::string spellAs(const Expression& expression, u64 bits, char format);

}  // namespace lockstep::debug
