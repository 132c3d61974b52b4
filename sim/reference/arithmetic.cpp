#include "sim/reference/arithmetic.h"

namespace lockstep::reference {

using ir::Cond;
using ir::Op;

namespace {

bool isDivision(Op op) { return op == Op::UDiv || op == Op::SDiv || op == Op::URem || op == Op::SRem; }
bool isShift(Op op) { return op == Op::Shl || op == Op::LShr || op == Op::AShr; }

void checkDivision(Op op, const Lane& a, const Lane& b) {
  if (b.mayEqual(b.bits.with(0))) {
    definite(b, "a divisor");
    undefinedBehaviour("division by zero");
  }
  const unsigned width = a.width();
  const bool isSigned = op == Op::SDiv || op == Op::SRem;
  if (isSigned && b.mayEqual(Integer::ones(width)) && a.mayEqual(Integer::signBit(width))) {
    definite(a, "a dividend");
    definite(b, "a divisor");
    undefinedBehaviour("signed division overflows");
  }
}

Integer compute(Op op, const Integer& a, const Integer& b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::UDiv: return a.udiv(b);
    case Op::SDiv: return a.sdiv(b);
    case Op::URem: return a.urem(b);
    case Op::SRem: return a.srem(b);
    case Op::Shl: return a.shl(b.low());
    case Op::LShr: return a.lshr(b.low());
    case Op::AShr: return a.ashr(b.low());
    case Op::And: return a & b;
    case Op::Or: return a | b;
    default: return a ^ b;
  }
}

bool breaksPromise(Op op, u16 flags, const Integer& a, const Integer& b) {
  const bool nuw = (flags & ir::kNuw) != 0;
  const bool nsw = (flags & ir::kNsw) != 0;
  const bool exact = (flags & ir::kExact) != 0;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return (nuw && overflows(op, false, a, b)) || (nsw && overflows(op, true, a, b));
    case Op::Shl:
      return (nuw && a.shl(b.low()).lshr(b.low()) != a) || (nsw && a.shl(b.low()).ashr(b.low()) != a);
    case Op::LShr:
    case Op::AShr: return exact && a.trailingZeros() < b.low();
    case Op::UDiv: return exact && !a.urem(b).isZero();
    case Op::SDiv: return exact && !a.srem(b).isZero();
    case Op::Or: return (flags & ir::kDisjoint) != 0 && !(a & b).isZero();
    default: return false;
  }
}

/// The smallest and the largest value that the lane may have.
std::array<Integer, 2> bounds(const Lane& lane, bool isSigned) {
  const Integer sign = isSigned ? lane.unknown & Integer::signBit(lane.width()) : lane.bits.with(0);
  const Integer smallest = lane.bits | sign;
  return {lane.nonzero && smallest.isZero() ? smallest.with(1) : smallest, lane.largest() & ~sign};
}

/// Each promise that can be kept at all with unknown bits is broken at a corner if it is broken anywhere.
bool mayBreakPromise(Op op, u16 flags, const Lane& a, const Lane& b) {
  if ((flags & ir::kExact) != 0 && isDivision(op)) return true;
  for (const bool isSigned : {false, true}) {
    for (const Integer& x : bounds(a, isSigned)) {
      for (const Integer& y : bounds(b, isSigned && !isShift(op))) {
        if (!isDivision(op) && breaksPromise(op, flags, x, y)) return true;
      }
    }
  }
  return false;
}

Lane withUnknownBits(Op op, const Lane& a, const Lane& b, Doubt why) {
  const unsigned width = a.width();
  const Integer open = a.unknown | b.unknown;
  const auto between = [&](const Integer& least, const Integer& most, const Integer& also) {
    return Lane(least, (least ^ most) | also, why);
  };
  const Integer zero(width, 0);
  switch (op) {
    // A carry is known where the smallest and the largest operands agree on it.
    case Op::Add: return between(a.bits + b.bits, a.largest() + b.largest(), open);
    case Op::Sub: return between(a.bits - b.largest(), a.largest() - b.bits, open);
    case Op::And: return between(a.bits & b.bits, a.largest() & b.largest(), zero);
    case Op::Or: return between(a.bits | b.bits, a.largest() | b.largest(), zero);
    case Op::Xor: return {a.bits ^ b.bits, open, why};
    case Op::Mul: {
      const unsigned exactBits = std::min(a.unknown.trailingZeros() + b.largest().trailingZeros(),
                                          b.unknown.trailingZeros() + a.largest().trailingZeros());
      return {a.bits * b.bits, Integer::ones(width).shl(exactBits), why};
    }
    case Op::URem:
      if (b.isKnown() && b.bits.popcount() == 1) {
        return withUnknownBits(Op::And, a, Lane(b.bits - zero.with(1)), why);
      }
      break;
    default:
      if (isShift(op) && b.isKnown())
        return {compute(op, a.bits, b.bits), compute(op, a.unknown, b.bits), why};
  }
  return Lane::anything(width, why);
}

Lane less(bool isSigned, const Lane& a, const Lane& b) {
  const auto below = [&](const Integer& x, const Integer& y) { return isSigned ? x.slt(y) : x.ult(y); };
  if (a.isKnown() && b.isKnown()) return Lane::boolean(below(a.bits, b.bits));
  const auto [leastA, mostA] = bounds(a, isSigned);
  const auto [leastB, mostB] = bounds(b, isSigned);
  if (below(mostA, leastB)) return Lane::boolean(true);
  return below(leastA, mostB) ? Lane::anything(1, worse(a.doubt, b.doubt)) : Lane::boolean(false);
}

Lane equal(const Lane& a, const Lane& b) {
  if (a.isKnown() && b.isKnown()) return Lane::boolean(a.bits == b.bits);
  const bool differ = !((a.bits ^ b.bits) & ~(a.unknown | b.unknown)).isZero() ||
                      (a.nonzero && b.largest().isZero()) || (b.nonzero && a.largest().isZero());
  return differ ? Lane::boolean(false) : Lane::anything(1, worse(a.doubt, b.doubt));
}

Lane negation(const Lane& flag) { return {~flag.bits, flag.unknown, flag.doubt}; }

}  // namespace

bool overflows(Op op, bool isSigned, const Integer& a, const Integer& b) {
  const unsigned wide = 2 * a.width() + (a.width() == 1 ? 1 : 0);
  const auto extend = [&](const Integer& x) { return isSigned ? x.sext(wide) : x.zext(wide); };
  return compute(op, extend(a), extend(b)) != extend(compute(op, a, b));
}

Lane binary(Op op, u16 flags, const Lane& a, const Lane& b) {
  const unsigned width = a.width();
  const Doubt why = worse(a.doubt, b.doubt);
  if (isDivision(op)) checkDivision(op, a, b);
  if (a.poison || b.poison) return Lane::poisonous(width, why);
  if (isShift(op) && b.largest().clamped() >= width) return Lane::poisonous(width, b.doubt);
  if (why != Doubt::None) {
    return mayBreakPromise(op, flags, a, b) ? Lane::poisonous(width, why) : withUnknownBits(op, a, b, why);
  }
  if (flags != 0 && breaksPromise(op, flags, a.bits, b.bits)) return Lane::poisonous(width);
  return Lane(compute(op, a.bits, b.bits));
}

Lane compare(Cond cond, u16 flags, const Lane& a, const Lane& b) {
  const bool signsMayDiffer =
      (flags & ir::kSameSign) != 0 && ((a.bits ^ b.bits) | a.unknown | b.unknown).isNegative();
  if (a.poison || b.poison || signsMayDiffer) return Lane::poisonous(1, worse(a.doubt, b.doubt));
  switch (cond) {
    case Cond::Eq: return equal(a, b);
    case Cond::Ne: return negation(equal(a, b));
    case Cond::Ult: return less(false, a, b);
    case Cond::Uge: return negation(less(false, a, b));
    case Cond::Ugt: return less(false, b, a);
    case Cond::Ule: return negation(less(false, b, a));
    case Cond::Slt: return less(true, a, b);
    case Cond::Sge: return negation(less(true, a, b));
    case Cond::Sgt: return less(true, b, a);
    default: return negation(less(true, b, a));
  }
}

Lane convert(Op op, u16 flags, const Lane& a, unsigned width) {
  bool poison = a.poison;
  if (op == Op::ZExt && (flags & ir::kNonNeg) != 0) poison |= a.largest().isNegative();
  if (op == Op::Trunc && (flags & ir::kNuw) != 0) poison |= a.largest().activeBits() > width;
  if (op == Op::Trunc && (flags & ir::kNsw) != 0) {
    poison |= a.unknown.activeBits() >= width || a.bits.zext(width).sext(a.width()) != a.bits;
  }
  if (poison) return Lane::poisonous(width, a.doubt);
  if (op == Op::SExt) return {a.bits.sext(width), a.unknown.sext(width), a.doubt};
  return {a.bits.zext(width), a.unknown.zext(width), a.doubt};
}

Lane either(const Lane& a, const Lane& b, Doubt why) {
  why = worse(why, worse(a.doubt, b.doubt));
  if (a.poison || b.poison) return Lane::poisonous(a.width(), why);
  return {a.bits, (a.bits ^ b.bits) | a.unknown | b.unknown, why};
}

void regroup(std::span<const Lane> from, std::span<Lane> to, unsigned width, bool bigEndian) {
  // Both sides are one long integer, in which a big-endian target puts lane 0 at the top.
  const u64 step = from[0].width();
  for (u64 place = 0; place < to.size(); ++place) {
    const u64 start = place * width;
    Integer bits(width, 0);
    Integer unknown = bits;
    Doubt why = Doubt::None;
    bool poison = false;
    for (u64 source = start / step; source * step < start + width; ++source) {
      const Lane& part = from[bigEndian ? from.size() - 1 - source : source];
      const u64 at = source * step;
      const auto moved = [&](const Integer& value) {
        return at < start ? value.lshr(start - at).zext(width) : value.zext(width).shl(at - start);
      };
      bits = bits | moved(part.bits);
      unknown = unknown | moved(part.unknown);
      why = worse(why, part.doubt);
      poison |= part.poison;
    }
    to[bigEndian ? to.size() - 1 - place : place] =
        poison ? Lane::poisonous(width, why) : Lane(bits, unknown, why);
  }
}

}  // namespace lockstep::reference
