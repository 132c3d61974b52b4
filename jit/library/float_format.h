#pragma once

#include "jit/ir/type.h"

namespace lockstep::library {

/// The layout of half, bfloat, float, double, x86_fp80 or fp128.
struct FloatFormat {
  static constexpr FloatFormat of(unsigned bits) {
    return {bits, bits == 16 ? 11U : bits == 32 ? 24U : bits == 64 ? 53U : bits == 80 ? 64U : 113U};
  }

  static constexpr FloatFormat of(ir::Type type) {
    return type.isBfloat() ? FloatFormat{16, 8} : of(type.bits());
  }

  /// The significand's bits that are stored. Only x86_fp80 stores the leading one.
  constexpr unsigned fieldBits() const { return bits == 80 ? precision : precision - 1; }
  constexpr int maxField() const { return static_cast<int>(lowMask(bits - 1 - fieldBits())); }
  constexpr int bias() const { return maxField() / 2; }

  unsigned bits;
  unsigned precision;
};

}  // namespace lockstep::library
