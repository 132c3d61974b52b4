#include <algorithm>

#include "isel/legalise/expand.h"
#include "jit/library/library.h"

namespace lockstep::isel {
namespace {

constexpr u64 kDeBruijn32 = 0x077cb531;
constexpr u64 kDeBruijn64 = 0x0218a392cd3d5dbf;

/// Runs of `width` ones and `width` zeros, starting with ones.
constexpr u64 alternating(unsigned width) { return ~u64{0} / (lowMask(width) + 2); }

/// The operation on a narrow integer, done at the width of `wide`.
Value widenBits(Folder& f, const Inst& inst, Type wide) {
  const unsigned bits = inst.type.bits();
  const unsigned spare = wide.bits() - bits;
  Value x = f.resize(inst.args[0], wide);
  if (inst.op == Op::Cttz && inst.aux == 0) x = f.bitOr(x, f.shl(f.constant(wide, 1), bits));
  Value result = f.unary(inst.op, x, inst.op == Op::Cttz ? 1 : inst.aux);
  if (inst.op == Op::Ctlz) result = f.sub(result, spare);
  if (inst.op == Op::Bswap || inst.op == Op::BitReverse) result = f.lshr(result, spare);
  return f.resize(result, inst.type);
}

/// The operation on several registers, from its two halves.
Value splitBits(Folder& f, const Inst& inst) {
  const unsigned bits = inst.type.bits();
  const Type half = Type::integer(bits / 2);
  const Value low = f.resize(inst.args[0], half);
  const Value high = f.resize(f.lshr(inst.args[0], half.bits()), half);
  const auto count = [&](Value part) { return f.resize(f.unary(inst.op, part, inst.aux), ir::kI32); };
  if (inst.op == Op::Ctpop) {
    const Value first = count(low);
    return f.resize(f.add(first, count(high)), inst.type);
  }
  if (inst.op == Op::Bswap || inst.op == Op::BitReverse) {
    const Value top = f.shl(f.resize(f.unary(inst.op, low), inst.type), half.bits());
    return f.bitOr(top, f.resize(f.unary(inst.op, high), inst.type));
  }
  const auto [near, far] = inst.op == Op::Cttz ? std::pair(low, high) : std::pair(high, low);
  const Value isEmpty = f.icmp(Cond::Eq, near, 0);
  const Value counted = count(f.select(isEmpty, far, near));
  return f.resize(f.select(isEmpty, f.add(counted, half.bits()), counted), inst.type);
}

Value countOnes(Folder& f, Value x) {
  const unsigned bits = f.bitsOf(x);
  x = f.sub(x, f.bitAnd(f.lshr(x, 1), alternating(1)));
  const Value pairs = f.bitAnd(x, alternating(2));
  x = f.add(pairs, f.bitAnd(f.lshr(x, 2), alternating(2)));
  x = f.bitAnd(f.add(x, f.lshr(x, 4)), alternating(4));
  if (!f.typeOf(x).isVector()) return f.lshr(f.mul(x, ~u64{0} / 255), bits - 8);
  for (unsigned width = 8; width < bits; width *= 2) x = f.add(x, f.lshr(x, width));
  return f.bitAnd(x, 127);
}

Value countTrailingZeros(Folder& f, const Inst& inst) {
  const Value x = inst.args[0];
  const opt::Legality& legality = f.legality();
  const unsigned bits = inst.type.bits();
  const bool hasPopulation = legality.keeps(Op::Ctpop, inst.type) || inst.type.isVector();
  if (hasPopulation || legality.keeps(Op::Ctlz, inst.type)) {
    const Value less = f.add(x, -1);
    const Value below = f.bitAnd(less, f.bitNot(x));
    return hasPopulation ? f.unary(Op::Ctpop, below) : f.sub(bits, f.unary(Op::Ctlz, below));
  }
  // Multiplying the lowest set bit by a de Bruijn sequence leaves a unique pattern in the top bits.
  const Value lowest = f.bitAnd(x, f.neg(x));
  const Value pattern = f.lshr(f.mul(lowest, bits == 32 ? kDeBruijn32 : kDeBruijn64), bits - floorLog2(bits));
  const Value table =
      f.global(library::support(bits == 32 ? "cttz.i32" : "cttz.i64"), legality.addressType());
  const Value count = f.load(inst.type, {f.add(table, f.resize(pattern, legality.addressType()))}, 8);
  return inst.aux != 0 ? count : f.select(f.icmp(Cond::Eq, x, 0), bits, count);
}

/// Swaps neighbouring groups of each width from `first` up to `last`.
Value swapGroups(Folder& f, Value x, unsigned first, unsigned last) {
  for (unsigned width = first; width <= last; width *= 2) {
    const Value down = f.bitAnd(f.lshr(x, width), alternating(width));
    x = f.bitOr(down, f.shl(f.bitAnd(x, alternating(width)), width));
  }
  return x;
}

Value expandFunnel(Folder& f, const Inst& inst) {
  const auto [high, low, count] = inst.args;
  const unsigned bits = inst.type.bits();
  const Value amount = f.binary(Op::URem, count, bits);
  const Value rest = f.sub(bits - 1, amount);
  // The opposite shift is taken in two steps, since a shift by the whole width is not defined.
  const bool isLeft = inst.op == Op::Fshl;
  const Value upper = isLeft ? f.shl(high, amount) : f.shl(f.shl(high, 1), rest);
  const Value lower = isLeft ? f.lshr(f.lshr(low, 1), rest) : f.lshr(low, amount);
  return f.bitOr(upper, lower);
}

Value expandField(Folder& f, const Inst& inst) {
  const unsigned bits = inst.type.bits();
  const Value offset = f.binary(Op::URem, inst.args[1], bits);
  const Value width = f.binary(Op::URem, inst.args[2], bits);
  if (inst.op == Op::UBfe) {
    const Value shifted = f.lshr(inst.args[0], offset);
    return f.bitAnd(shifted, f.bitNot(f.shl(-1, width)));
  }
  const Value spare = f.sub(bits, width);
  const Value field = f.ashr(f.shl(f.ashr(inst.args[0], offset), spare), spare);
  return f.select(f.icmp(Cond::Eq, width, 0), 0, field);
}

}  // namespace

Value expandBits(Folder& f, const Inst& inst) {
  if (inst.op == Op::Fshl || inst.op == Op::Fshr) return expandFunnel(f, inst);
  if (inst.op == Op::SBfe || inst.op == Op::UBfe) return expandField(f, inst);

  const unsigned bits = inst.type.bits();
  if (!inst.type.isVector() && bits > f.legality().registerBits) {
    return isPowerOfTwo(bits) ? splitBits(f, inst) : widenBits(f, inst, Type::integer(std::bit_ceil(bits)));
  }
  if (const Type wide = widerType(f.legality(), inst.op, inst.type); wide != inst.type)
    return widenBits(f, inst, wide);

  Value x = inst.args[0];
  switch (inst.op) {
    case Op::Ctpop: return countOnes(f, x);
    case Op::Cttz: return countTrailingZeros(f, inst);
    case Op::Ctlz:
      for (unsigned width = 1; width < bits; width *= 2) x = f.bitOr(x, f.lshr(x, width));
      return f.unary(Op::Ctpop, f.bitNot(x));
    case Op::BitReverse: return swapGroups(f, bits == 8 ? x : f.unary(Op::Bswap, x), 1, 4);
    default: {
      if (!inst.type.isVector()) {
        x = swapGroups(f, x, 8, bits / 4);
        return f.funnel(Op::Fshl, x, x, bits / 2);
      }
      const Value bytes = f.bitcast(x, Type::vector(ir::kI8, inst.type.totalBits() / 8));
      std::vector<i32> mask(f.typeOf(bytes).lanes());
      for (std::size_t i = 0; i < mask.size(); ++i) mask[i] = i ^ (bits / 8 - 1);
      return f.bitcast(f.shuffle(bytes, bytes, mask), inst.type);
    }
  }
}

}  // namespace lockstep::isel
