#include "isel/legalise/expand.h"

#include <algorithm>

#include "isel/legalise/library_calls.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

constexpr std::initializer_list<Op> kBasic = {Op::Add,   Op::Sub,  Op::Mul,  Op::Shl,  Op::LShr,   Op::AShr,
                                              Op::And,   Op::Or,   Op::Xor,  Op::ICmp, Op::Select, Op::Freeze,
                                              Op::Trunc, Op::ZExt, Op::SExt, Op::Load, Op::Store};

bool readsSigned(const Inst& inst) {
  switch (inst.op) {
    case Op::SDiv:
    case Op::SRem:
    case Op::AShr:
    case Op::SMin:
    case Op::SMax:
    case Op::Abs: return true;
    default: return inst.op == Op::ICmp && isSigned(inst.cond());
  }
}

/// For the operations whose result does not depend on the width.
Value widen(Folder& f, Inst inst, Type wide) {
  const Type type = inst.type;
  for (Value& operand : f.function().operands(inst)) operand = f.resize(operand, wide, readsSigned(inst));
  if (inst.op == Op::ICmp) return f.emit(inst);
  inst.type = wide;
  return f.resize(f.emit(inst), type);
}

Value expandDivision(Folder& f, const Inst& inst) {
  const auto [a, b, unused] = inst.args;
  const bool isSigned = readsSigned(inst);
  const bool wantsRemainder = inst.op == Op::URem || inst.op == Op::SRem;
  const Op quotient = isSigned ? Op::SDiv : Op::UDiv;
  if (const Type wide = widerType(f.legality(), quotient, inst.type); wide != inst.type)
    return widen(f, inst, wide);
  if (f.legality().keeps(quotient, inst.type)) return f.sub(a, f.mul(f.binary(quotient, a, b), b));
  if (isSigned) {
    const Value left = f.unary(Op::Abs, a);
    const Value magnitude = f.binary(wantsRemainder ? Op::URem : Op::UDiv, left, f.unary(Op::Abs, b));
    const Value sign = f.signFill(wantsRemainder ? a : f.bitXor(a, b));
    return f.sub(f.bitXor(magnitude, sign), sign);
  }
  if (const i64 divisor = f.def(b).constant();
      f.def(b).op == Op::Const && divisor > 0 && isPowerOfTwo(divisor)) {
    return wantsRemainder ? f.bitAnd(a, divisor - 1) : f.lshr(a, floorLog2(divisor));
  }
  const Type width = Type::integer(std::bit_ceil(std::max(inst.type.bits(), 32U)));
  // libgcc's routine uses the processor's double-width division, where the library goes bit by bit.
  const ir::GlobalId routine = environmentOf(f).hasLibgcc && width.bits() == 128
                                   ? library::support(wantsRemainder ? "__umodti3" : "__udivti3")
                                   : library::division(wantsRemainder, width.bits());
  Value dividend = f.resize(a, width);
  if (environmentOf(f).checksWideDivisors && width.bits() > f.legality().registerBits &&
      f.def(b).op != Op::Const) {
    // This leaves the dividend as it is, but traps if the divisor is zero, as narrower division does.
    const Value isNonZero = f.resize(f.icmp(ir::Cond::Ne, b, f.constant(inst.type, 0)), ir::kI32);
    const Value one = f.binary(Op::UDiv, f.constant(ir::kI32, 1), isNonZero);
    dividend = f.bitXor(dividend, f.resize(f.bitXor(one, f.constant(ir::kI32, 1)), width));
  }
  return callRoutine(f, routine, inst.type, std::array{dividend, f.resize(b, width)});
}

Value expandMulHi(Folder& f, const Inst& inst) {
  const auto [a, b, unused] = inst.args;
  const opt::Legality& legality = f.legality();
  const unsigned bits = inst.type.bits();
  const bool isSigned = inst.op == Op::MulHiS;
  const bool isWidest =
      legality.isLegal(inst.type) && (inst.type.isVector() ? bits == 64 : bits == legality.registerBits);
  if (!isWidest && 2 * bits <= ir::kMaxIntegerBits) {
    const Type wide = inst.type.withIntBits(2 * bits);
    const Value left = f.resize(a, wide, isSigned);
    return f.resize(f.lshr(f.mul(left, f.resize(b, wide, isSigned)), bits), inst.type);
  }
  if (isSigned) {
    const Value high = f.binary(Op::MulHiU, a, b);
    const Value corrected = f.sub(high, f.bitAnd(f.signFill(a), b));
    return f.sub(corrected, f.bitAnd(f.signFill(b), a));
  }
  if (bits % 2 != 0) {
    const Type even = Type::integer(bits + 1);
    const Value doubled = f.shl(f.resize(a, even), 1);
    return f.resize(f.binary(Op::MulHiU, doubled, f.resize(b, even)), inst.type);
  }
  const unsigned half = bits / 2;
  const auto low = [&](Value value) { return f.extendInPlace(value, half, false); };
  const auto high = [&](Value value) { return f.lshr(value, half); };
  const auto [a0, a1, b0, b1] = std::array{low(a), high(a), low(b), high(b)};
  const Value bottom = high(f.mul(a0, b0));
  const Value first = f.add(f.mul(a1, b0), bottom);
  const Value cross = f.mul(a0, b1);
  const Value carried = high(f.add(cross, low(first)));
  const Value top = f.mul(a1, b1);
  return f.add(f.add(top, high(first)), carried);
}

Value expandSaturating(Folder& f, const Inst& inst) {
  const auto [a, b, unused] = inst.args;
  if (inst.op == Op::UAddSat) return f.add(f.binary(Op::UMin, a, f.bitNot(b)), b);
  if (inst.op == Op::USubSat) return f.sub(f.binary(Op::UMax, a, b), b);
  const Flagged wrapped = f.flagged(inst.op == Op::SAddSat ? Op::SAddOverflow : Op::SSubOverflow, a, b);
  const Value sign = f.signFill(a);
  return f.select(wrapped.flag, f.bitXor(sign, f.signedMaximum(inst.type)), wrapped.value);
}

/// Splits a scalar access that is misaligned, or not a power of two in size, in two.
Value splitAccess(Folder& f, const Inst& inst) {
  const Type type = inst.op == Op::Load ? inst.type : f.typeOf(inst.args[1]);
  const unsigned bits = inst.memoryBits != 0 ? inst.memoryBits : type.bits();
  const unsigned lowBits = std::bit_floor(bits - 1);
  const unsigned highBits = bits - lowBits;
  const opt::Access whole = opt::accessOf(inst, inst.args[0]);
  const bool bigEndian = f.legality().layout.bigEndian();
  const opt::Access lowPlace = whole.plus(bigEndian ? highBits / 8 : 0);
  const opt::Access highPlace = whole.plus(bigEndian ? 0 : lowBits / 8);
  if (inst.op == Op::Store) {
    f.store(inst.args[1], lowPlace, lowBits);
    return f.store(f.lshr(inst.args[1], lowBits), highPlace, highBits);
  }
  const Value low = f.load(type, lowPlace, lowBits);
  return f.bitOr(f.shl(f.load(type, highPlace, highBits, inst.has(ir::kSignExtended)), lowBits), low);
}

/// Booleans, and vectors of them, have only logic.
Value expandBoolean(Folder& f, const Inst& inst, Type type) {
  const auto [a, b, unused] = inst.args;
  switch (inst.op) {
    case Op::Add:
    case Op::Sub: return f.bitXor(a, b);
    case Op::Mul:
    case Op::UMin:
    case Op::SMax: return f.bitAnd(a, b);
    case Op::UMax:
    case Op::SMin:
    case Op::UAddSat:
    case Op::SAddSat: return f.bitOr(a, b);
    case Op::USubSat:
    case Op::SSubSat: return f.bitAnd(a, f.bitNot(b));
    case Op::Ctlz:
    case Op::Cttz: return f.bitNot(a);
    case Op::Fshr: return b;
    case Op::URem:
    case Op::SRem:
    case Op::MulHiS:
    case Op::MulHiU:
    case Op::SBfe:
    case Op::UBfe: return f.constant(type, 0);
    case Op::ICmp:
      if (!isEquality(inst.cond())) return widen(f, inst, type.withIntBits(f.legality().narrowestBits));
      return inst.cond() == Cond::Ne ? f.bitXor(a, b) : f.bitNot(f.bitXor(a, b));
    case Op::Select: {
      if (type.isVector()) return ir::kNoValue;
      const Value chosen = f.bitAnd(a, b);
      return f.bitOr(chosen, f.bitAnd(f.bitNot(a), inst.args[2]));
    }
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Freeze: return ir::kNoValue;
    default: return a;  // Shifts, quotients, counts of one bit and its reversal.
  }
}

}  // namespace

bool hasIllegalVector(const Folder& f, const Inst& inst) {
  const auto isIllegal = [&](Type type) { return type.isVector() && !f.legality().isLegal(type); };
  return isIllegal(inst.type) ||
         std::ranges::any_of(f.body().operands(inst), [&](Value v) { return isIllegal(f.typeOf(v)); });
}

void keepBasicOperations(opt::Legality& legality, unsigned classes) {
  legality.keep(kBasic, classes);
  legality.keep({Op::And, Op::Or, Op::Xor, Op::Freeze}, opt::kI1Class);
}

Type widerType(const opt::Legality& legality, Op op, Type type) {
  if (type.isVector()) return type;
  if (type.bits() > legality.registerBits) return type;
  const Type natural = Type::integer(std::bit_ceil(std::max(type.bits(), 32U)));
  return !legality.keeps(op, natural) && legality.keeps(op, legality.registerType()) ? legality.registerType()
                                                                                     : natural;
}

Value Expansions::expand(Folder& f, const Inst& inst) {
  const auto [a, b, c] = inst.args;
  if (isFloatOperation(inst.op))
    return expandFloat(
        f, {.op = inst.op, .aux = inst.aux, .type = inst.type, .from = f.typeOf(a), .args = inst.args});
  const bool goesByOperand = inst.op == Op::ICmp || inst.op == Op::ExtractElement || inst.op == Op::Reduce ||
                             inst.op == Op::SignBits;
  const Type type = inst.op == Op::Store ? f.typeOf(b) : goesByOperand ? f.typeOf(a) : inst.type;
  if (inst.op == Op::AddrSpaceCast) return f.resize(a, type);
  if (type.bits() == 1 && hasTrait(inst.op, ir::kLanewise)) return expandBoolean(f, inst, type);
  if (hasIllegalVector(f, inst)) return ir::kNoValue;

  const auto choose = [&](Cond cond) { return f.select(f.icmp(cond, a, b), a, b); };
  switch (inst.op) {
    case Op::SMin: return choose(Cond::Slt);
    case Op::SMax: return choose(Cond::Sgt);
    case Op::UMin: return choose(Cond::Ult);
    case Op::UMax: return choose(Cond::Ugt);
    case Op::Abs: {
      if (f.legality().keeps(Op::SMax, type)) return f.binary(Op::SMax, a, f.neg(a));
      const Value sign = f.signFill(a);
      return f.sub(f.bitXor(a, sign), sign);
    }
    case Op::SAddSat:
    case Op::UAddSat:
    case Op::SSubSat:
    case Op::USubSat: return expandSaturating(f, inst);
    case Op::MulHiS:
    case Op::MulHiU: return expandMulHi(f, inst);
    case Op::Ctpop:
    case Op::Ctlz:
    case Op::Cttz:
    case Op::Bswap:
    case Op::BitReverse:
    case Op::Fshl:
    case Op::Fshr:
    case Op::SBfe:
    case Op::UBfe: return expandBits(f, inst);
    default: break;
  }
  if (type.isVector() || inst.op == Op::Bitcast) return expandOnLanes(f, inst);
  if (inst.op >= Op::UDiv && inst.op <= Op::SRem) return expandDivision(f, inst);
  if (!f.legality().isLegal(type)) return ir::kNoValue;
  if (inst.op == Op::Load || inst.op == Op::Store) return splitAccess(f, inst);
  if (const Type wide = widerType(f.legality(), inst.op, type); wide != type) return widen(f, inst, wide);
  internalError(cat("no expansion of ", spelling(inst.op), " on ", ir::spell(type)));
}

Flagged Expansions::expandFlagged(Folder& f, const Inst& inst) {
  const auto [a, b, carry] = inst.args;
  const auto isNegative = [&](Value value) { return f.icmp(Cond::Slt, value, 0); };
  switch (inst.op) {
    case Op::AddCarry: {
      const Value partial = f.add(a, b);
      const Value wrapped = f.icmp(Cond::Ult, partial, a);
      if (f.isZero(carry)) return {partial, wrapped};
      const Value sum = f.add(partial, f.resize(carry, inst.type));
      return {sum, f.bitOr(wrapped, f.icmp(Cond::Ult, sum, partial))};
    }
    case Op::SubBorrow: {
      const Value wrapped = f.icmp(Cond::Ult, a, b);
      const Value partial = f.sub(a, b);
      if (f.isZero(carry)) return {partial, wrapped};
      const Value borrow = f.resize(carry, inst.type);
      return {f.sub(partial, borrow), f.bitOr(wrapped, f.icmp(Cond::Ult, partial, borrow))};
    }
    case Op::SAddOverflow: {
      const Value sum = f.add(a, b);
      const Value left = f.bitXor(sum, a);
      return {sum, isNegative(f.bitAnd(left, f.bitXor(sum, b)))};
    }
    case Op::SSubOverflow: {
      const Value difference = f.sub(a, b);
      const Value left = f.bitXor(a, b);
      return {difference, isNegative(f.bitAnd(left, f.bitXor(a, difference)))};
    }
    default: {
      const bool isSigned = inst.op == Op::SMulOverflow;
      const Value product = f.mul(a, b);
      const Value high = f.binary(isSigned ? Op::MulHiS : Op::MulHiU, a, b);
      return {product, f.icmp(Cond::Ne, high, isSigned ? f.signFill(product) : f.constant(inst.type, 0))};
    }
  }
}

}  // namespace lockstep::isel
