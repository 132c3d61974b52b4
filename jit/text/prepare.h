#pragma once

#include <string>
#include <string_view>

namespace lockstep::text {

/// The text as the lexer needs it, which is in `copy` if it had to change.
/// Throws a Failure for a file that is plainly something other than textual IR.
std::string_view prepared(std::string_view text, std::string_view fileName, std::string& copy);

}  // namespace lockstep::text
