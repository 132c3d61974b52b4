#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "jit/support/bits.h"

namespace lockstep::reference {

using u128 = unsigned __int128;
using i128 = __int128;

/// A two's complement integer of a fixed width. Up to 128 bits, which holds the exact product of two
/// machine words, it lives inline; GMP does the rest. Both operands of an operation have the same width.
class Integer {
 public:
  Integer() = default;
  /// Wraps `value` to the width.
  Integer(unsigned width, u128 value) : small_(value & inlineMask(width)), width_(width) {
    if (isWide()) widen();
  }
  static Integer fromSigned(unsigned width, i64 value) { return Integer(64, value).sext(width); }
  /// Least significant word first.
  static Integer fromWords(unsigned width, std::span<const u64> words);
  /// Empty unless `digits` is a number in the base that fits in the width.
  static std::optional<Integer> parse(unsigned width, std::string_view digits, int base);
  static Integer ones(unsigned width) { return ~Integer(width, 0); }
  static Integer signBit(unsigned width) { return Integer(width, 1).shl(width - 1); }

  unsigned width() const { return width_; }
  u64 low() const { return static_cast<u64>(small_); }
  /// The unsigned value, or the largest u64 if it is larger.
  u64 clamped() const { return width_ <= 64 || activeBits() <= 64 ? low() : ~u64{0}; }
  bool isZero() const { return small_ == 0 && (!isWide() || activeBits() == 0); }
  bool bit(unsigned position) const {
    return ((position < kInlineBits ? small_ >> position : lshr(position).small_) & 1) != 0;
  }
  bool isNegative() const { return bit(width_ - 1); }
  unsigned activeBits() const;
  unsigned trailingZeros() const;
  unsigned popcount() const;
  /// Of the unsigned value.
  std::string digits(int base) const;

  Integer operator+(const Integer& b) const { return isWide() ? wide('+', b) : with(small_ + b.small_); }
  Integer operator-(const Integer& b) const { return isWide() ? wide('-', b) : with(small_ - b.small_); }
  Integer operator*(const Integer& b) const { return isWide() ? wide('*', b) : with(small_ * b.small_); }
  Integer operator&(const Integer& b) const { return isWide() ? wide('&', b) : with(small_ & b.small_); }
  Integer operator|(const Integer& b) const { return isWide() ? wide('|', b) : with(small_ | b.small_); }
  Integer operator^(const Integer& b) const { return isWide() ? wide('^', b) : with(small_ ^ b.small_); }
  Integer operator~() const { return isWide() ? wide('~', *this) : with(~small_); }
  Integer operator-() const { return with(0) - *this; }
  Integer udiv(const Integer& b) const { return isWide() ? wide('/', b) : with(small_ / b.small_); }
  Integer urem(const Integer& b) const { return isWide() ? wide('%', b) : with(small_ % b.small_); }
  Integer sdiv(const Integer& b) const;
  Integer srem(const Integer& b) const;
  Integer magnitude() const { return isNegative() ? -*this : *this; }

  /// Shifts take any amount.
  Integer shl(unsigned by) const { return isWide() ? wideShift(by) : with(by < width_ ? small_ << by : 0); }
  Integer lshr(unsigned by) const {
    return isWide() ? wideShift(-i64{by}) : with(by < width_ ? small_ >> by : 0);
  }
  Integer ashr(unsigned by) const { return isNegative() ? ~(~*this).lshr(by) : lshr(by); }
  /// These two also truncate.
  Integer zext(unsigned width) const {
    return isWide() && width > kInlineBits ? wideResize(width) : Integer(width, small_);
  }
  Integer sext(unsigned width) const { return isNegative() ? ~(~*this).zext(width) : zext(width); }

  bool operator==(const Integer& b) const { return isWide() ? wideCompare(b) == 0 : small_ == b.small_; }
  bool ult(const Integer& b) const { return isWide() ? wideCompare(b) < 0 : small_ < b.small_; }
  bool slt(const Integer& b) const { return isNegative() == b.isNegative() ? ult(b) : isNegative(); }

  /// The same width with another value.
  Integer with(u128 value) const { return {width_, value}; }

 private:
  struct Wide;
  static constexpr unsigned kInlineBits = 128;
  static constexpr u128 inlineMask(unsigned width) {
    return width >= kInlineBits ? ~u128{0} : (u128{1} << width) - 1;
  }

  static Integer wrap(unsigned width, Wide value);
  bool isWide() const { return width_ > kInlineBits; }
  void widen();
  Integer wide(char operation, const Integer& b) const;
  Integer wideShift(i64 left) const;
  Integer wideResize(unsigned width) const;
  int wideCompare(const Integer& b) const;

  u128 small_ = 0;  // Of a wide integer, the low bits.
  std::shared_ptr<const Wide> wide_;
  unsigned width_ = 0;
};

}  // namespace lockstep::reference
