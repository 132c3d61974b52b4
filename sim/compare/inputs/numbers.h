#pragma once

#include <vector>

#include "sim/reference/integer.h"

namespace lockstep::compare {

/// SplitMix64, so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(u64 seed) : state_(seed) {}

  u64 next() {
    u64 z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  u64 below(u64 limit) { return next() % limit; }
  bool oneIn(u64 odds) { return below(odds) == 0; }

 private:
  u64 state_;
};

reference::Integer uniform(Random& random, unsigned width);

/// The kinds of number that an argument draws from. All but the first make defined calls more likely.
enum class Style : u8 {
  Any,
  Tiny,
  Index,
  ShiftAmount,
  Modest,  ///< Far enough from the limits that sums and products fit.
  Aligned,
};
inline constexpr unsigned kStyleCount = 6;
/// Buffers have room for every `Style::Index`.
inline constexpr u64 kIndexLimit = 32;

/// Numbers that tend to find faults: the limits of a type, and a function's own constants.
class Numbers {
 public:
  explicit Numbers(std::vector<reference::Integer> constants) : constants_(std::move(constants)) {}

  static constexpr u64 kLimitCount = 5;
  /// The limits come first, then the constants, then their neighbours and negations.
  reference::Integer notable(u64 position, unsigned width) const;
  u64 notableCount() const { return kLimitCount + 4 * constants_.size(); }
  reference::Integer draw(Random& random, Style style, unsigned width) const;

 private:
  reference::Integer drawAny(Random& random, unsigned width) const;

  std::vector<reference::Integer> constants_;
};

}  // namespace lockstep::compare
