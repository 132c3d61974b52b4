#pragma once

#include "sim/compare/inputs/numbers.h"

namespace lockstep::compare {

/// Floating-point numbers that tend to find faults, as their bits. Each can be written in the value syntax,
/// which has one NaN and no x86_fp80 whose leading bit contradicts its exponent.
class FloatNumbers {
 public:
  /// The function's own constants, in any format.
  explicit FloatNumbers(std::vector<reference::Integer> constants) : constants_(std::move(constants)) {}

  /// The zeros, one, infinity and NaN come first.
  static reference::Integer limit(u64 which, unsigned width);
  reference::Integer draw(Random& random, Style style, unsigned width) const;
  /// An integer at or beside the middle between two numbers of some format.
  static reference::Integer hardToConvert(Random& random, unsigned width);
  /// The product of any two of these lies midway between two numbers, as may that of one and a constant.
  reference::Integer factorOfTie(Random& random, unsigned width) const;
  /// Too small to survive being added to such a product in a wider format, yet it decides the rounding.
  static reference::Integer tieBreaker(Random& random, unsigned width);

 private:
  reference::Integer drawMagnitude(Random& random, unsigned width) const;

  std::vector<reference::Integer> constants_;
};

}  // namespace lockstep::compare
