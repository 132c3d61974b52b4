// Granlund and Montgomery's division by invariant integers. With m = ceil(2^p / d) and the excess
// e = m * d - 2^p, floor(x * m / 2^p) is floor(x / d) for all x below 2^n as long as e <= 2^(p - n).
#include "jit/opt/divide.h"

namespace lockstep::opt {
namespace {

using Wide = __uint128_t;

struct Magic {
  Wide multiplier;
  unsigned shift;  // p, less the type's width
};

/// The smallest multiplier that serves dividends of `dividendBits`. `divisor` is below 2^63.
Magic findMagic(u64 divisor, unsigned bits, unsigned dividendBits) {
  for (unsigned shift = 0;; ++shift) {
    const Wide power = Wide{1} << (bits + shift);
    const Wide multiplier = power / divisor + 1;
    if (multiplier * divisor - power <= power >> dividendBits) return {multiplier, shift};
  }
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration.
u64 inverse(u64 odd) {
  u64 guess = odd;
  for (int i = 0; i < 5; ++i) guess *= 2 - odd * guess;
  return guess;
}

Value divideUnsigned(Folder& f, Value x, u64 divisor) {
  const unsigned bits = f.bitsOf(x);
  if (isPowerOfTwo(divisor)) return f.lshr(x, floorLog2(divisor));
  if (divisor >> (bits - 1) != 0)
    return f.select(f.icmp(Cond::Uge, x, divisor), f.constant(f.typeOf(x), 1), 0);
  const auto [multiplier, shift] = findMagic(divisor, bits, std::bit_width(f.facts(x).maximum(bits)));
  const bool fits = multiplier >> bits == 0;
  if (const int zeros = std::countr_zero(divisor); !fits && zeros != 0)
    return divideUnsigned(f, f.lshr(x, zeros), divisor >> zeros);
  const Value high = f.binary(Op::MulHiU, x, static_cast<u64>(multiplier));
  if (fits) return f.lshr(high, shift);
  // The multiplier's extra top bit adds x once more; halving first avoids the overflow.
  return f.lshr(f.add(f.lshr(f.sub(x, high), 1), high), shift - 1);
}

/// `divisor` is positive.
Value divideSigned(Folder& f, Value x, u64 divisor) {
  const unsigned bits = f.bitsOf(x);
  if (isPowerOfTwo(divisor)) {
    const unsigned shift = floorLog2(divisor);
    const Value roundUp = f.lshr(shift == 1 ? x : f.signFill(x), bits - shift);
    return f.ashr(f.add(roundUp, x), shift);
  }
  const auto [multiplier, shift] = findMagic(divisor, bits, bits - 1);
  Value high = f.binary(Op::MulHiS, x, static_cast<u64>(multiplier));
  if (multiplier >> (bits - 1) != 0) high = f.add(high, x);
  const Value floored = f.ashr(high, shift);
  return f.add(floored, f.lshr(x, bits - 1));
}

}  // namespace

Value divideByConstant(Folder& f, Value dividend, i64 divisor, bool isSigned, bool isExact) {
  const u64 pattern = divisor & lowMask(f.bitsOf(dividend));
  if (isExact) {
    const int zeros = std::countr_zero(pattern);
    if (isSigned) return f.mul(f.ashr(dividend, zeros), inverse(divisor >> zeros));
    return f.mul(f.lshr(dividend, zeros), inverse(pattern >> zeros));
  }
  if (!isSigned) return divideUnsigned(f, dividend, pattern);
  if (divisor > 0) return divideSigned(f, dividend, divisor);
  return f.neg(divideSigned(f, dividend, -static_cast<u64>(divisor)));
}

}  // namespace lockstep::opt
