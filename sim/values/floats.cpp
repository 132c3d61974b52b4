#include "sim/values/floats.h"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "jit/support/strings.h"
#include "sim/reference/ieee.h"

namespace lockstep::values {

using reference::Integer;
using reference::ieee::Format;

namespace {

mpq_class timesPowerOfTwo(const mpq_class& value, i64 power) {
  return power < 0 ? mpq_class(value >> -power) : mpq_class(value << power);
}

Integer nearest(const mpq_class& value, const Format& format) {
  if (value == 0) return {format.width, 0};
  i64 exponent = static_cast<i64>(mpz_sizeinbase(value.get_num_mpz_t(), 2)) -
                 static_cast<i64>(mpz_sizeinbase(value.get_den_mpz_t(), 2));
  if (timesPowerOfTwo(value, -exponent) < 1) --exponent;
  exponent = std::max(exponent, 1 - format.bias);
  const mpq_class scaled = timesPowerOfTwo(value, format.fractionBits - exponent);
  mpz_class significand = scaled.get_num() / scaled.get_den();
  const int side = cmp(scaled - significand, mpq_class(1, 2));
  if (side > 0 || (side == 0 && mpz_tstbit(significand.get_mpz_t(), 0) != 0)) ++significand;

  // The leading bits are 0 for a subnormal number, and 2 where rounding carried.
  const i64 biased = exponent + format.bias - 1 + mpz_class(significand >> format.fractionBits).get_si();
  if (biased >= static_cast<i64>(format.topExponent())) return format.infinity();
  return format.pack(biased, Integer::parse(format.width, significand.get_str(16), 16).value_or(Integer()));
}

std::optional<Integer> parseMagnitude(std::string_view text, const Format& format) {
  std::string word(text);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  if (word == "inf" || word == "infinity") return format.infinity();
  if (word == "nan") return format.quietNan();
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  const std::size_t marker = text.find_first_of(hex ? "pP" : "eE");
  // Without its exponent, a hexadecimal number could as well be meant as bits.
  if (hex && marker == std::string_view::npos) return {};
  i16 written = 0;
  if (marker != std::string_view::npos) {
    std::string_view tail = text.substr(marker + 1);
    if (tail.starts_with('+')) tail.remove_prefix(1);
    const auto [end, error] = std::from_chars(tail.begin(), tail.end(), written);
    if (error != std::errc() || end != tail.end()) return {};
  }
  std::string digits(text.substr(0, marker));
  i64 exponent = written;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<i64>(digits.size() - point) * (hex ? 4 : 1);
  }
  mpz_class significand;
  if (digits.starts_with('-') || significand.set_str(digits, hex ? 16 : 10) != 0) return {};
  mpz_class scale;
  mpz_ui_pow_ui(scale.get_mpz_t(), hex ? 2 : 10, std::abs(exponent));
  return nearest(exponent < 0 ? mpq_class(mpq_class(significand) / scale) : mpq_class(significand * scale),
                 format);
}

template <class Number>
std::string shortest(Number number) {
  std::array<char, 64> buffer{};
  const std::string text(buffer.begin(), std::to_chars(buffer.begin(), buffer.end(), number).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::optional<Integer> parseFloat(std::string_view text, unsigned width) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Integer> bits = parseMagnitude(text, Format(width));
  return bits && negative ? *bits | Integer::signBit(width) : bits;
}

std::string printFloat(const Integer& bits) {
  if (reference::ieee::isNan(bits)) return "nan";
  const Format format(bits.width());
  const std::string_view sign = bits.isNegative() ? "-" : "";
  if (format.exponentOf(bits) == format.topExponent()) return cat(sign, "inf");
  if (format.width == 32) return shortest(std::bit_cast<float>(static_cast<u32>(bits.low())));
  if (format.width == 64) return shortest(std::bit_cast<double>(bits.low()));

  const Integer significand = format.significandOf(bits);
  if (significand.isZero()) return cat(sign, "0.0");
  const i64 exponent = format.scaleOf(bits);
  if (format.width < 32)
    return cat(sign, shortest(std::ldexp(static_cast<float>(significand.low()), exponent)));
  const unsigned zeros = significand.trailingZeros();
  return cat(sign, "0x", significand.lshr(zeros).digits(16), 'p', exponent + zeros);
}

}  // namespace lockstep::values
