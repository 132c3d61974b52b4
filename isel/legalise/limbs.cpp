#include "isel/legalise/limbs.h"

#include <algorithm>

namespace lockstep::isel::limbs {
namespace {

Type pairType(const Folder& f) { return Type::integer(2 * f.legality().registerBits); }

Values chain(Folder& f, Op op, const Values& a, const Values& b) {
  Values result(a.size());
  Value carry = ir::kNoValue;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Flagged step = f.flagged(op, a[i], b[i], carry);
    result[i] = step.value;
    carry = step.flag;
  }
  return result;
}

Values multiplyAdd(Folder& f, Op op, Value a, Value b, Value addend, u8 subtracts = 0) {
  return halves(f, f.emit({.op = op, .aux = subtracts, .type = pairType(f), .args = {a, b, addend}}));
}

/// Both halves of the product of two limbs.
Values fullProduct(Folder& f, Value a, Value b, bool isSigned) {
  const Op fused = isSigned ? Op::MulAddS : Op::MulAddU;
  if (f.legality().keeps(fused, pairType(f)) && !f.isZero(a) && !f.isZero(b) &&
      !(f.isConstant(a) && f.isConstant(b))) {
    const Value zero = f.constant(f.typeOf(a), 0);
    return multiplyAdd(f, fused, a, b, pair(f, zero, zero));
  }
  return {f.mul(a, b), f.binary(isSigned ? Op::MulHiS : Op::MulHiU, a, b)};
}

/// The multiply-add of zero whose halves these are, if there is one.
Value bareProduct(const Folder& f, const Values& a) {
  if (a.size() != 2 || f.def(a[0]).op != Op::Low || f.def(a[1]).op != Op::High) return ir::kNoValue;
  const Value whole = f.def(a[0]).args[0];
  const Inst& product = f.def(whole);
  if (whole != f.def(a[1]).args[0] || (product.op != Op::MulAddS && product.op != Op::MulAddU) ||
      product.aux != 0)
    return ir::kNoValue;
  const Inst& addend = f.def(product.args[2]);
  return addend.op == Op::Pair && f.isZero(addend.args[0]) && f.isZero(addend.args[1]) ? whole : ir::kNoValue;
}

bool isSignedLimb(const Folder& f, const Values& a) {
  return std::all_of(a.begin() + 1, a.end(), [&](Value limb) { return f.isSignFillOf(limb, a[0]); });
}

bool isUnsignedLimb(const Folder& f, const Values& a) {
  return std::all_of(a.begin() + 1, a.end(), [&](Value limb) { return f.isZero(limb); });
}

}  // namespace

Value pair(Folder& f, Value low, Value high) {
  return f.emit({.op = Op::Pair, .type = pairType(f), .args = {low, high}});
}

Values halves(Folder& f, Value pair) {
  return {f.cast(Op::Low, f.legality().registerType(), pair),
          f.cast(Op::High, f.legality().registerType(), pair)};
}

Values add(Folder& f, const Values& a, const Values& b) {
  for (const auto& [term, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (const Value whole = bareProduct(f, *term); whole != ir::kNoValue) {
      const Inst product = f.def(whole);
      return multiplyAdd(f, product.op, product.args[0], product.args[1], pair(f, (*other)[0], (*other)[1]));
    }
  }
  return chain(f, Op::AddCarry, a, b);
}

Values subtract(Folder& f, const Values& a, const Values& b) {
  const Value whole = f.legality().hasMultiplySubtract ? bareProduct(f, b) : ir::kNoValue;
  if (whole == ir::kNoValue) return chain(f, Op::SubBorrow, a, b);
  const Inst product = f.def(whole);
  return multiplyAdd(f, product.op, product.args[0], product.args[1], pair(f, a[0], a[1]), 1);
}

Values multiply(Folder& f, const Values& a, const Values& b) {
  const std::size_t count = a.size();
  if (isSignedLimb(f, a) && isSignedLimb(f, b) && !(isUnsignedLimb(f, a) && isUnsignedLimb(f, b))) {
    Values product = fullProduct(f, a[0], b[0], true);
    product.resize(count, f.signFill(product[1]));
    return product;
  }

  // By rows. A limb product plus two limbs always fits in two limbs.
  const Value zero = f.constant(f.typeOf(a[0]), 0);
  Values result(count, zero);
  for (std::size_t i = 0; i < count; ++i) {
    Value carry = zero;
    for (std::size_t j = 0; i + j + 1 < count; ++j) {
      Values sum = fullProduct(f, a[j], b[i], false);
      for (const Value addend : {result[i + j], carry}) {
        if (!f.isZero(addend)) sum = add(f, sum, {addend, zero});
      }
      result[i + j] = sum[0];
      carry = sum[1];
    }
    const Value top = f.add(f.mul(a[count - 1 - i], b[i]), carry);
    result.back() = f.add(result.back(), top);
  }
  return result;
}

Values shift(Folder& f, Op op, Values a, Value amount) {
  const std::size_t count = a.size();
  const unsigned bits = f.bitsOf(a[0]);
  const Value fill = op == Op::AShr ? f.signFill(a.back()) : f.constant(f.typeOf(a[0]), 0);
  // In this order a limb takes its new bits from the limbs after it.
  if (op == Op::Shl) std::ranges::reverse(a);
  const auto limbAt = [&](std::size_t i) { return i < count ? a[i] : fill; };

  const Value within = f.bitAnd(amount, bits - 1);
  for (std::size_t i = 0; i + 1 < count; ++i) {
    a[i] = op == Op::Shl ? f.funnel(Op::Fshl, a[i], a[i + 1], within)
                         : f.funnel(Op::Fshr, a[i + 1], a[i], within);
  }
  a.back() = f.binary(op, a.back(), within);
  for (std::size_t step = 1; step < count; step *= 2) {
    const Value moves = f.icmp(Cond::Ne, f.bitAnd(amount, step * bits), 0);
    for (std::size_t i = 0; i < count; ++i) a[i] = f.select(moves, limbAt(i + step), a[i]);
  }
  if (op == Op::Shl) std::ranges::reverse(a);
  return a;
}

Value compare(Folder& f, Cond cond, const Values& a, const Values& b) {
  if (isEquality(cond)) {
    Value difference = f.bitXor(a[0], b[0]);
    for (std::size_t i = 1; i < a.size(); ++i) difference = f.bitOr(difference, f.bitXor(a[i], b[i]));
    return f.icmp(cond, difference, 0);
  }
  if ((static_cast<u8>(cond) & 1) != 0) return f.bitNot(compare(f, negated(cond), a, b));
  if (cond == Cond::Ugt || cond == Cond::Sgt) return compare(f, swapped(cond), b, a);

  const bool hasBorrow = f.legality().keeps(Op::SubBorrow, f.typeOf(a[0]));
  Value less = f.constant(ir::kI1, 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Cond order = i + 1 == a.size() ? cond : Cond::Ult;
    if (hasBorrow && order == Cond::Ult) {
      less = f.flagged(Op::SubBorrow, a[i], b[i], less).flag;
    } else {
      const Value tied = f.bitAnd(f.icmp(Cond::Eq, a[i], b[i]), less);
      less = f.bitOr(f.icmp(order, a[i], b[i]), tied);
    }
  }
  return less;
}

}  // namespace lockstep::isel::limbs
