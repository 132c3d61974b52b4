#include "sim/reference/x86.h"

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

struct Instruction {
  std::string_view name;
  unsigned sourceWidth;
  unsigned width;
  Lane (*element)(const Operands&, unsigned);
};

constexpr Instruction kInstructions[] = {
    {"packsswb", 16, 8, pack<true>},
    {"packssdw", 32, 16, pack<true>},
    {"packuswb", 16, 8, pack<false>},
    {"packusdw", 32, 16, pack<false>},
    {"pmadd.wd", 16, 32, multiplyAdd},
    {"psad.bw", 8, 64, sumOfDifferences},
    {"pmulh.w", 16, 16, multiplyHigh<true>},
    {"pmulhu.w", 16, 16, multiplyHigh<false>},
    {"pavg.b", 8, 8, average},
    {"pavg.w", 16, 16, average},
    {"pshuf.b", 8, 8, shuffleBytes},
    {"pslli.w", 16, 16, shift<Op::Shl>},
    {"pslli.d", 32, 32, shift<Op::Shl>},
    {"pslli.q", 64, 64, shift<Op::Shl>},
    {"psrli.w", 16, 16, shift<Op::LShr>},
    {"psrli.d", 32, 32, shift<Op::LShr>},
    {"psrli.q", 64, 64, shift<Op::LShr>},
    {"psrai.w", 16, 16, shift<Op::AShr>},
    {"psrai.d", 32, 32, shift<Op::AShr>},
    {"pmovmskb", 8, 32, signMask},
};

}  // namespace

void runX86(ir::Intrinsic id, std::span<const Lane> a, std::span<const Lane> b, std::span<Lane> out,
            unsigned width) {
  const std::string_view spelling = info(id).spelling;
  const std::size_t bits = a.size() * a[0].width();
  for (const Instruction& instruction : kInstructions) {
    if (spelling.find(instruction.name) == std::string_view::npos) continue;
    if (a[0].width() != instruction.sourceWidth || width != instruction.width || bits % kHalfBits != 0 ||
        (!b.empty() && out.size() * width != bits)) {
      break;
    }
    for (unsigned i = 0; i < out.size(); ++i)
      out[i] = convert(Op::Trunc, 0, instruction.element({a, b, width}, i), width);
    return;
  }
  notSupported(cat("llvm.", spelling, " with these types"));
}

}  // namespace lockstep::reference
