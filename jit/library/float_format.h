#pragma once

#include "jit/support/bits.h"

namespace lockstep::library {

/// The layout of half, float, double, x86_fp80 or fp128.
struct FloatFormat {
  static constexpr FloatFormat of(unsigned bits) {
    return {bits, bits == 16 ? 11U : bits == 32 ? 24U : bits == 64 ? 53U : bits == 80 ? 64U : 113U};
  }

  /// The significand's bits that are stored. Only x86_fp80 stores the leading one.
  constexpr unsigned fieldBits() const { return bits == 80 ? precision : precision - 1; }
  constexpr int maxField() const { return static_cast<int>(lowMask(bits - 1 - fieldBits())); }
  constexpr int bias() const { return maxField() / 2; }

  unsigned bits;
  unsigned precision;
};

}  // namespace lockstep::library
