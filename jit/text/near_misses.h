#pragma once

#include <string_view>

#include "lockstep/error.h"

namespace lockstep::text {

/// What to say of a file whose first bytes show that it is not UTF-8 text. Empty for any other.
std::string_view binaryNearMiss(std::string_view text);

/// The reader's error, with a better cause if the text is something other than IR, or was harmed on its way.
Error withNearMiss(Error error, std::string_view text);

}  // namespace lockstep::text
