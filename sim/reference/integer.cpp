#include "sim/reference/integer.h"

#include <gmpxx.h>

#include <algorithm>
#include <cctype>

namespace lockstep::reference {

struct Integer::Wide {
  mpz_class value;
};

namespace {

mpz_class toGmp(u128 value) {
  return mpz_class(static_cast<u64>(value >> 64)) << 64 | static_cast<u64>(value);
}

}  // namespace

Integer Integer::wrap(unsigned width, Wide value) {
  mpz_ptr number = value.value.get_mpz_t();
  mpz_fdiv_r_2exp(number, number, width);
  Integer result;
  result.width_ = width;
  result.small_ = u128{mpz_getlimbn(number, 1)} << 64 | mpz_getlimbn(number, 0);
  if (result.isWide()) result.wide_ = std::make_shared<const Wide>(std::move(value));
  return result;
}

void Integer::widen() {
  // Most wide values carry an empty mask of unknown bits.
  static const auto zero = std::make_shared<const Wide>();
  wide_ = small_ == 0 ? zero : std::make_shared<const Wide>(Wide{toGmp(small_)});
}

Integer Integer::fromWords(unsigned width, std::span<const u64> words) {
  Wide number;
  mpz_import(number.value.get_mpz_t(), words.size(), -1, sizeof(u64), 0, 0, words.data());
  return wrap(width, std::move(number));
}

std::optional<Integer> Integer::parse(unsigned width, std::string_view digits, int base) {
  Wide number;
  if (!std::ranges::all_of(digits, [](unsigned char c) { return std::isxdigit(c) != 0; })) return {};
  if (number.value.set_str(std::string(digits), base) != 0) return {};
  if (mpz_sizeinbase(number.value.get_mpz_t(), 2) > width) return {};
  return wrap(width, std::move(number));
}

unsigned Integer::activeBits() const {
  if (isWide()) return wide_->value == 0 ? 0 : mpz_sizeinbase(wide_->value.get_mpz_t(), 2);
  const u64 high = small_ >> 64;
  return high != 0 ? 64 + std::bit_width(high) : std::bit_width(low());
}

unsigned Integer::trailingZeros() const { return (~*this & (*this - with(1))).activeBits(); }

unsigned Integer::popcount() const {
  if (isWide()) return mpz_popcount(wide_->value.get_mpz_t());
  return std::popcount(low()) + std::popcount(static_cast<u64>(small_ >> 64));
}

std::string Integer::digits(int base) const {
  return (isWide() ? wide_->value : toGmp(small_)).get_str(base);
}

Integer Integer::sdiv(const Integer& b) const {
  const Integer quotient = magnitude().udiv(b.magnitude());
  return isNegative() == b.isNegative() ? quotient : -quotient;
}

Integer Integer::srem(const Integer& b) const {
  const Integer remainder = magnitude().urem(b.magnitude());
  return isNegative() ? -remainder : remainder;
}

Integer Integer::wide(char operation, const Integer& b) const {
  const mpz_class& x = wide_->value;
  const mpz_class& y = b.wide_->value;
  switch (operation) {
    case '+': return wrap(width_, {x + y});
    case '-': return wrap(width_, {x - y});
    case '*': return wrap(width_, {x * y});
    case '/': return wrap(width_, {x / y});
    case '%': return wrap(width_, {x % y});
    case '&': return wrap(width_, {x & y});
    case '|': return wrap(width_, {x | y});
    case '^': return wrap(width_, {x ^ y});
    default: return wrap(width_, {~x});
  }
}

Integer Integer::wideShift(i64 left) const {
  if (left < 0) return wrap(width_, {wide_->value >> -left});
  return wrap(width_, {wide_->value << std::min<i64>(left, width_)});
}

Integer Integer::wideResize(unsigned width) const { return wrap(width, *wide_); }

int Integer::wideCompare(const Integer& b) const { return cmp(wide_->value, b.wide_->value); }

}  // namespace lockstep::reference
