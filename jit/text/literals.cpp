#include "jit/text/literals.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "jit/support/strings.h"
#include "jit/text/lexer.h"

namespace lockstep::text {
namespace {

using u128 = __uint128_t;

constexpr unsigned kDoubleFraction = 52;
constexpr u64 kDoubleMaxExponent = 0x7ff;
constexpr int kDoubleBias = 1023;

void negate(std::vector<u64>& words) {
  bool carry = true;
  for (u64& word : words) {
    word = ~word + (carry ? 1 : 0);
    carry = carry && word == 0;
  }
}

std::optional<u64> parseHex(std::string_view digits) {
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

std::string hexDigits(u64 value, unsigned count) {
  std::string out;
  while (count-- > 0) out += "0123456789ABCDEF"[(value >> (4 * count)) & 15];
  return out;
}

/// A double as a half or float. It works on bits, since the processor would quieten a signalling NaN.
std::optional<u64> narrow(u64 value, unsigned bits) {
  const unsigned fractionBits = bits == 16 ? 10 : 23;
  const i64 maxExponent = lowMask(bits - 1 - fractionBits);
  const u64 sign = value >> 63 << (bits - 1);
  if (value << 1 == 0) return sign;
  const u64 wideExponent = (value >> kDoubleFraction) & kDoubleMaxExponent;
  i64 exponent = static_cast<i64>(wideExponent) - kDoubleBias + maxExponent / 2;
  u64 fraction = value & lowMask(kDoubleFraction);
  u64 dropped = kDoubleFraction - fractionBits;
  if (wideExponent == kDoubleMaxExponent) {
    exponent = maxExponent;
  } else if (exponent >= maxExponent) {
    return std::nullopt;
  } else if (exponent <= 0) {
    fraction |= u64{1} << kDoubleFraction;
    dropped += 1 - exponent;
    exponent = 0;
  }
  if (dropped > kDoubleFraction || (fraction & lowMask(dropped)) != 0) return std::nullopt;
  return sign | exponent << fractionBits | fraction >> dropped;
}

u64 widenFloat(u32 value) {
  const auto number = std::bit_cast<float>(value);
  if (!std::isnan(number)) return std::bit_cast<u64>(static_cast<double>(number));
  return u64{value} >> 31 << 63 | kDoubleMaxExponent << kDoubleFraction | (value & lowMask(23)) << 29;
}

std::optional<u64> parseDouble(std::string_view literal) {
  if (literal.starts_with("0x")) return parseHex(literal.substr(2));
  if (literal.starts_with('+')) literal.remove_prefix(1);
  double value = 0;
  std::from_chars_result read = std::from_chars(literal.begin(), literal.end(), value);
  // What is too large or too small rounds to an infinity or a zero.
  if (long double wide = 0; read.ec == std::errc::result_out_of_range) {
    read = std::from_chars(literal.begin(), literal.end(), wide);
    value = std::copysign(std::abs(wide) > 1 ? HUGE_VAL : 0.0, wide < 0 ? -1.0 : 1.0);
  }
  if (read.ec != std::errc() || read.ptr != literal.end()) return std::nullopt;
  return std::bit_cast<u64>(value);
}

}  // namespace

std::optional<std::vector<u64>> parseInteger(std::string_view literal, unsigned bits) {
  const char prefix = literal[0];
  const bool hex = prefix == 'u' || prefix == 's';
  literal.remove_prefix(hex ? 3 : prefix == '-' ? 1 : 0);
  if (literal.empty()) return std::nullopt;
  std::vector<u64> words(divideUp(bits, 64));
  u64 activeBits = 0;
  for (const char digit : literal) {
    if (hexDigit(digit) < 0) return std::nullopt;
    u128 carry = hexDigit(digit);
    activeBits = activeBits != 0 ? activeBits + 4 : std::bit_width(static_cast<u64>(carry));
    for (u64& word : words) {
      carry += u128{word} * (hex ? 16 : 10);
      word = carry;
      carry >>= 64;
    }
  }
  if (prefix == '-') negate(words);
  // LLVM takes the highest set bit of an `s0x` literal as its sign.
  for (u64 bit = activeBits; prefix == 's' && activeBits != 0 && bit < bits; ++bit) {
    words[bit / 64] |= u64{1} << (bit % 64);
  }
  return words;
}

std::string formatInteger(std::vector<u64> words, unsigned bits) {
  words.back() = signExtend(words.back(), (bits - 1) % 64 + 1);
  const bool negative = static_cast<i64>(words.back()) < 0;
  if (negative) negate(words);
  std::string out;
  do {
    u128 rest = 0;
    for (std::size_t i = words.size(); i-- > 0;) {
      rest = rest << 64 | words[i];
      words[i] = rest / 10;
      rest %= 10;
    }
    out += static_cast<char>('0' + rest);
    if (words.back() == 0) words.pop_back();
  } while (std::ranges::any_of(words, [](u64 word) { return word != 0; }));
  if (negative) out += '-';
  std::ranges::reverse(out);
  return out;
}

std::optional<FloatBits> parseFloat(std::string_view literal, unsigned bits) {
  std::optional<u64> low;
  std::optional<u64> high = 0;
  if (bits == 16 && literal.starts_with("0xH") && literal.size() <= 7) {
    low = parseHex(literal.substr(3));
  } else if (bits == 80 && literal.starts_with("0xK") && literal.size() == 23) {
    high = parseHex(literal.substr(3, 4));
    low = parseHex(literal.substr(7));
  } else if (bits == 128 && literal.starts_with("0xL") && literal.size() == 35) {
    low = parseHex(literal.substr(3, 16));
    high = parseHex(literal.substr(19));
  } else if (bits == 128 && literal.starts_with("0xL") && literal.size() < 19) {
    low = 0;
    high = parseHex(literal.substr(3));
  } else if (bits <= 64) {
    low = parseDouble(literal);
    if (low && bits < 64) low = narrow(*low, bits);
  }
  if (!low || !high) return std::nullopt;
  return FloatBits{*low, *high};
}

std::optional<FloatBits> parseBfloat(std::string_view literal) {
  if (literal.starts_with("0xR")) return parseFloat(cat("0xH", literal.substr(3)), 16);
  const std::optional<FloatBits> single = parseFloat(literal, 32);
  return single && ((*single)[0] & 0xffff) == 0 ? std::optional(FloatBits{(*single)[0] >> 16}) : std::nullopt;
}

std::string formatBfloat(u16 value) { return cat("0xR", hexDigits(value, 4)); }

std::string formatFloat(FloatBits value, unsigned bits) {
  switch (bits) {
    case 16: return cat("0xH", hexDigits(value[0], 4));
    case 32: return cat("0x", hexDigits(widenFloat(value[0]), 16));
    case 64: return cat("0x", hexDigits(value[0], 16));
    case 80: return cat("0xK", hexDigits(value[1], 4), hexDigits(value[0], 16));
    default: return cat("0xL", hexDigits(value[0], 16), hexDigits(value[1], 16));
  }
}

}  // namespace lockstep::text
