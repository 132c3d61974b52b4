#include "jit/support/strings.h"
#include "sim/reference/arithmetic.h"

namespace lockstep::reference {

using ir::Op;
using enum ir::Intrinsic;

namespace {

Integer reversed(const Integer& value, unsigned groupBits) {
  const unsigned width = value.width();
  Integer result(width, 0);
  for (unsigned at = 0; at < width; at += groupBits) {
    result = result.shl(groupBits) | value.with(value.lshr(at).low() & lowMask(groupBits));
  }
  return result;
}

Integer funnel(bool left, const Integer& high, const Integer& low, const Integer& amount) {
  const unsigned width = high.width();
  const unsigned by = amount.urem(amount.with(width)).low();
  return left ? high.shl(by) | low.lshr(width - by) : high.shl(width - by) | low.lshr(by);
}

/// As V_BFE: offset and size wrap at the width, and a field that passes the top is a plain shift.
Integer extractField(bool isSigned, const Integer& source, const Integer& offset, const Integer& size) {
  const unsigned width = source.width();
  const unsigned first = offset.urem(offset.with(width)).low();
  const unsigned count = size.urem(size.with(width)).low();
  if (count == 0) return source.with(0);
  return isSigned ? source.ashr(first).zext(count).sext(width) : source.lshr(first).zext(count).zext(width);
}

Integer signedLimit(unsigned width, bool negative) {
  return negative ? Integer::signBit(width) : ~Integer::signBit(width);
}

/// Intrinsics that only move bits, and so move the unknown ones in the same way.
std::optional<Integer> moveBits(ir::Intrinsic id, std::span<const Lane> in, Integer Lane::* part) {
  switch (id) {
    case Bswap: return reversed(in[0].*part, 8);
    case BitReverse: return reversed(in[0].*part, 1);
    case Fshl:
    case Fshr:
      if (!in[2].isKnown()) return {};
      return funnel(id == Fshl, in[0].*part, in[1].*part, in[2].bits);
    case SBfe:
    case UBfe:
      if (!in[1].isKnown() || !in[2].isKnown()) return {};
      return extractField(id == SBfe, in[0].*part, in[1].bits, in[2].bits);
    default: return {};
  }
}

bool mayBePoison(ir::Intrinsic id, std::span<const Lane> in) {
  const unsigned width = in[0].width();
  switch (id) {
    case Ctlz:
    case Cttz: return !in[1].largest().isZero() && in[0].mayEqual(Integer(width, 0));
    case Abs: return !in[1].largest().isZero() && in[0].mayEqual(Integer::signBit(width));
    case SShlSat:
    case UShlSat: return in[1].largest().clamped() >= width;
    default: return false;
  }
}

Integer compute(ir::Intrinsic id, const Integer& a, const Integer& b, unsigned width) {
  const auto order = [&](bool less) { return Integer::fromSigned(width, less ? -1 : a == b ? 0 : 1); };
  switch (id) {
    case Ctpop: return a.with(a.popcount());
    case Ctlz: return a.with(width - a.activeBits());
    case Cttz: return a.with(a.trailingZeros());
    case Abs: return a.magnitude();
    case SMin: return a.slt(b) ? a : b;
    case SMax: return a.slt(b) ? b : a;
    case UMin: return a.ult(b) ? a : b;
    case UMax: return a.ult(b) ? b : a;
    case SAddSat: return overflows(Op::Add, true, a, b) ? signedLimit(width, a.isNegative()) : a + b;
    case SSubSat: return overflows(Op::Sub, true, a, b) ? signedLimit(width, a.isNegative()) : a - b;
    case UAddSat: return overflows(Op::Add, false, a, b) ? Integer::ones(width) : a + b;
    case USubSat: return a.ult(b) ? a.with(0) : a - b;
    case SShlSat:
      return a.shl(b.low()).ashr(b.low()) == a ? a.shl(b.low()) : signedLimit(width, a.isNegative());
    case UShlSat: return a.shl(b.low()).lshr(b.low()) == a ? a.shl(b.low()) : Integer::ones(width);
    case SAddOverflow:
    case SSubOverflow:
    case SMulOverflow: return {1, overflows(checkedOperation(id), true, a, b)};
    case UAddOverflow:
    case USubOverflow:
    case UMulOverflow: return {1, overflows(checkedOperation(id), false, a, b)};
    case SCmp: return order(a.slt(b));
    case UCmp: return order(a.ult(b));
    default: notSupported(cat("llvm.", info(id).spelling));
  }
}

}  // namespace

Op checkedOperation(ir::Intrinsic id) {
  if (id == SAddOverflow || id == UAddOverflow) return Op::Add;
  if (id == SSubOverflow || id == USubOverflow) return Op::Sub;
  return id == SMulOverflow || id == UMulOverflow ? Op::Mul : Op::None;
}

Lane integerIntrinsic(ir::Intrinsic id, std::span<const Lane> operands, unsigned width) {
  Doubt why = Doubt::None;
  bool poison = false;
  for (const Lane& operand : operands) {
    why = worse(why, operand.doubt);
    poison |= operand.poison;
  }
  if (poison || mayBePoison(id, operands)) return Lane::poisonous(width, why);
  if (const std::optional<Integer> bits = moveBits(id, operands, &Lane::bits)) {
    if (why == Doubt::None) return Lane(*bits);
    return {*bits, moveBits(id, operands, &Lane::unknown).value_or(Integer::ones(width)), why};
  }
  if (why != Doubt::None) return Lane::anything(width, why);
  return Lane(compute(id, operands.front().bits, operands.back().bits, width));
}

Lane reduceStep(ir::Intrinsic id, const Lane& a, const Lane& b) {
  const auto choose = [&](ir::Intrinsic choice) {
    return integerIntrinsic(choice, std::array{a, b}, a.width());
  };
  switch (id) {
    case ReduceAdd: return binary(Op::Add, 0, a, b);
    case ReduceMul: return binary(Op::Mul, 0, a, b);
    case ReduceAnd: return binary(Op::And, 0, a, b);
    case ReduceOr: return binary(Op::Or, 0, a, b);
    case ReduceXor: return binary(Op::Xor, 0, a, b);
    case ReduceSMin: return choose(SMin);
    case ReduceSMax: return choose(SMax);
    case ReduceUMin: return choose(UMin);
    default: return choose(UMax);
  }
}

}  // namespace lockstep::reference
