#pragma once

#include "sim/reference/integer.h"

/// Floating-point numbers of 16, 32, 64, 80 and 128 bits, as their bits.
namespace lockstep::values {

/// Reads `1.5`, `-inf`, `NaN` or `0x1p-3`, rounding to the nearest. Empty if the text is none of these.
std::optional<reference::Integer> parseFloat(std::string_view text, unsigned width);
/// Text that reads back as the same number.
std::string printFloat(const reference::Integer& bits);

}  // namespace lockstep::values
