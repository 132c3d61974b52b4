#include "sim/reference/x86.h"

#include "jit/ir/x86_intrinsics.h"
#include "jit/support/strings.h"
#include "sim/reference/arithmetic.h"

namespace lockstep::reference {

using ir::Op;
using enum ir::Intrinsic;

namespace {

/// AVX2 treats a register as two of these.
constexpr unsigned kHalfBits = 128;

struct Operands {
  std::span<const Lane> a;
  std::span<const Lane> b;
  unsigned width;  ///< Of the result's elements.
};

Lane number(i64 value) { return Lane(Integer::fromSigned(64, value)); }
Lane widened(const Lane& lane, bool isSigned) { return convert(isSigned ? Op::SExt : Op::ZExt, 0, lane, 64); }
Lane apply(Op op, const Lane& a, const Lane& b) { return binary(op, 0, a, b); }
Lane apply(ir::Intrinsic id, const Lane& a, const Lane& b) {
  return integerIntrinsic(id, std::array{a, b}, 64);
}

// Each of these gives element `i` of the result, in 64 bits.

template <bool kSigned>
Lane pack(const Operands& in, unsigned i) {
  const unsigned count = kHalfBits / in.width / 2;
  const Lane& source = (i / count % 2 == 0 ? in.a : in.b)[i / count / 2 * count + i % count];
  const i64 most = static_cast<i64>(lowMask(kSigned ? in.width - 1 : in.width));
  return apply(SMax, apply(SMin, widened(source, true), number(most)), number(kSigned ? ~most : 0));
}

template <bool kSigned>
Lane product(const Operands& in, unsigned i) {
  return apply(Op::Mul, widened(in.a[i], kSigned), widened(in.b[i], kSigned));
}

Lane multiplyAdd(const Operands& in, unsigned i) {
  return apply(Op::Add, product<true>(in, 2 * i), product<true>(in, 2 * i + 1));
}

template <bool kSigned>
Lane multiplyHigh(const Operands& in, unsigned i) {
  return apply(Op::AShr, product<kSigned>(in, i), number(16));
}

Lane sumOfDifferences(const Operands& in, unsigned i) {
  Lane sum = number(0);
  for (unsigned at = 8 * i; at < 8 * i + 8; ++at) {
    const Lane difference = apply(Op::Sub, widened(in.a[at], false), widened(in.b[at], false));
    sum = apply(Op::Add, sum, apply(Abs, difference, Lane::boolean(false)));
  }
  return sum;
}

Lane average(const Operands& in, unsigned i) {
  const Lane sum = apply(Op::Add, widened(in.a[i], false), widened(in.b[i], false));
  return apply(Op::LShr, apply(Op::Add, sum, number(1)), number(1));
}

Lane shuffleBytes(const Operands& in, unsigned i) {
  const Lane& pick = in.b[i];
  // An open pick may choose an element that is poison.
  if (!pick.isKnown()) return Lane::poisonous(64, pick.doubt);
  return pick.bits.isNegative() ? number(0) : widened(in.a[i / 16 * 16 + pick.bits.low() % 16], false);
}

template <Op kShift>
Lane shift(const Operands& in, unsigned i) {
  const Lane value = widened(in.a[i], kShift == Op::AShr);
  const Lane amount = widened(in.b[0], false);
  if (kShift != Op::AShr && amount.isKnown() && amount.bits.low() >= in.width)
    return apply(Op::And, value, number(0));
  return apply(kShift, value, apply(UMin, amount, number(in.width - 1)));
}

Lane signMask(const Operands& in, unsigned /*i*/) {
  Lane mask = number(0);
  for (unsigned at = 0; at < in.a.size(); ++at) {
    const Lane sign = apply(Op::LShr, widened(in.a[at], false), number(7));
    mask = apply(Op::Or, mask, apply(Op::Shl, sign, number(at)));
  }
  return mask;
}

using Element = Lane (*)(const Operands&, unsigned);

Element elementOf(ir::X86Operation operation) {
  using ir::X86Operation;
  switch (operation) {
    case X86Operation::PackSigned: return pack<true>;
    case X86Operation::PackUnsigned: return pack<false>;
    case X86Operation::SumProducts: return multiplyAdd;
    case X86Operation::SumDistances: return sumOfDifferences;
    case X86Operation::HighProductSigned: return multiplyHigh<true>;
    case X86Operation::HighProductUnsigned: return multiplyHigh<false>;
    case X86Operation::Average: return average;
    case X86Operation::LookUpBytes: return shuffleBytes;
    case X86Operation::ShiftLeft: return shift<Op::Shl>;
    case X86Operation::ShiftRight: return shift<Op::LShr>;
    case X86Operation::ShiftRightSigned: return shift<Op::AShr>;
    case X86Operation::SignBits: return signMask;
  }
  __builtin_unreachable();
}

}  // namespace

void runX86(ir::Intrinsic id, std::span<const Lane> a, std::span<const Lane> b, std::span<Lane> out,
            unsigned width) {
  const ir::X86Intrinsic& row = x86Intrinsic(id);
  if (a[0].width() != row.laneBits || a.size() != row.operandType().lanes() || width != row.resultLaneBits ||
      out.size() != row.resultType().lanes()) {
    notSupported(cat("llvm.", info(id).spelling, " with these types"));
  }
  const Element element = elementOf(row.operation);
  for (unsigned i = 0; i < out.size(); ++i) out[i] = convert(Op::Trunc, 0, element({a, b, width}, i), width);
}

}  // namespace lockstep::reference
