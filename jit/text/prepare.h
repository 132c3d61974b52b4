#pragma once

#include <string>
#include <string_view>

#include "lockstep/error.h"

namespace lockstep::text {

inline constexpr std::size_t kMaxFileBytes = std::size_t{512} << 20;
Error tooLarge(std::string_view fileName);

/// The text as the lexer needs it, which is in `copy` if it had to change.
/// Throws a Failure for a file that is plainly not text.
std::string_view prepared(std::string_view text, std::string_view fileName, std::string& copy);

}  // namespace lockstep::text
