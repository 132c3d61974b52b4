#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::text {

/// A decimal, `u0x` or `s0x` literal modulo 2^bits or more, least significant word first.
std::optional<std::vector<u64>> parseInteger(std::string_view literal, unsigned bits);

/// The signed decimal form of the low `bits` of `words`.
std::string formatInteger(std::vector<u64> words, unsigned bits);

/// Least significant word first.
using FloatBits = std::array<u64, 2>;

/// Empty if the literal is malformed, or is not exactly a value of the float type that has `bits`.
std::optional<FloatBits> parseFloat(std::string_view literal, unsigned bits);

std::string formatFloat(FloatBits value, unsigned bits);

std::optional<FloatBits> parseBfloat(std::string_view literal);
std::string formatBfloat(u16 value);

}  // namespace lockstep::text
