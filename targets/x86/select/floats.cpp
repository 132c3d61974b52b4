#include "isel/legalise/float_operation.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

using ir::FloatCond;

// Bits of a rounding instruction's immediate. The two below them are a fixed mode.
constexpr int kCurrentRounding = 4;
constexpr int kQuietRounding = 8;

int roundingControl(const Inst& round) {
  const auto mode = static_cast<isel::Rounding>(round.aux);
  if (mode == isel::Rounding::Current) return kCurrentRounding;
  return kQuietRounding | (mode == isel::Rounding::CurrentQuietly ? kCurrentRounding : round.aux);
}

FloatCond condOf(const Inst& compare) { return static_cast<FloatCond>(compare.aux); }

}  // namespace

void Selector::selectFloat(const Inst& inst) {
  const auto is = [&](Value compare, FloatCond cond) { return condOf(def(compare)) == cond; };
#include "targets/x86/select/floats.rules.inc"
  const bool hasVector =
      inst.type.isVector() || typeOf(inst.args[0]).isVector() || typeOf(inst.args[1]).isVector();
  hasVector ? selectVector(inst) : selectScalar(inst);
}

/// Rows for float, double, and vectors of each follow one another.
Opcode Selector::byType(Opcode first, Value like) const {
  const Type type = typeOf(like != ir::kNoValue ? like : root());
  return static_cast<Opcode>(first + (type.bits() == 64 ? 1 : 0) + (type.isVector() ? 2 : 0));
}

VReg Selector::zeroVector() { return constantReg(VectorConstant, isel::imm(0), kXmm, Details{16}.packed()); }

/// Combines each lane with its sign bit plus `adjustment`.
VReg Selector::withSignMask(Opcode opcode, Value value, int adjustment) {
  Inst mask{.op = Op::Const, .type = typeOf(value)};
  mask.setConstant((u64{1} << (mask.type.bits() - 1)) + adjustment);
  return make({opcode, registerSize(mask.type)}, reg(value), Address{poolConstant(mask)});
}

/// Any condition but `one` and `ueq`.
VReg Selector::compareIntoMask(const Inst& compare) {
  // The processor's predicates by condition, plus 8 where the operands change places.
  constexpr std::array kPredicates = {0, 0, 8 + 1, 8 + 2, 1, 2, 0, 7, 3, 0, 6, 5, 8 + 6, 8 + 5, 4};
  const int predicate = kPredicates[compare.aux];
  const Value left = compare.args[predicate / 8];
  return make({byType(Cmpss, left), operationSize(typeOf(left))}, left, compare.args[1 - predicate / 8],
              predicate % 8);
}

Condition Selector::compareFloats(const Inst& compare) {
  const FloatCond cond = condOf(compare);
  const bool isExtended = typeOf(compare.args[0]) == kExtended;
  // No one condition code tells equal from unordered.
  const bool testsEquality = cond == FloatCond::Oeq || cond == FloatCond::Une;
  if (testsEquality && !isExtended) {
    make({Test, 1}, make({MovdOut, 16}, compareIntoMask(compare)), 1);
    return Condition::Ne;
  }
  const bool swaps =
      cond == FloatCond::Olt || cond == FloatCond::Ole || cond == FloatCond::Ugt || cond == FloatCond::Uge;
  const Value left = compare.args[swaps ? 1 : 0];
  make({isExtended ? Fucomi : byType(Ucomiss, left), bytesOf(typeOf(left))}, left,
       compare.args[swaps ? 0 : 1]);
  using enum Condition;
  if (testsEquality) {
    const VReg isOrdered = make({Set, 1, 0, Np});
    make({Test, 1}, isOrdered, make({Set, 1, 0, E}));
    return cond == FloatCond::Oeq ? Ne : E;
  }
  return std::array{O, O, A, Ae, A, Ae, Ne, Np, P, E, B, Be, B, Be}[compare.aux];
}

/// A register whose low lane, of the root's width, is all ones if `boolean` holds.
VReg Selector::maskOf(Value boolean) {
  const Inst& compare = def(boolean);
  if (compare.op == Op::FCmp && typeOf(compare.args[0]) != kExtended &&
      typeOf(compare.args[0]).bits() >= typeOf(root()).bits() && condOf(compare) != FloatCond::One &&
      condOf(compare) != FloatCond::Ueq) {
    return compareIntoMask(compare);
  }
  return make({Movq, 16}, make({Neg, 8}, make({Movzx, 4, 1}, reg(boolean))));
}

VReg Selector::extractFloat(Value vector, unsigned lane) {
  const unsigned dword = lane * typeOf(vector).bits() / 32;
  const VReg source = half(reg(vector), dword / 4);
  if (dword % 4 != 0) return make({Pshufd, 16}, source, dword % 4 | (dword + 1) % 4 << 2);
  return isel::Selector::classOf(source) == kXmm ? source : make({Recast, 16}, source);
}

// These convert four lanes at least, so a scalar gets zeros beside it, which raise no exception.
VReg Selector::extendHalves(Value halves) {
  const VReg source = typeOf(halves).isVector() ? reg(halves) : make({Movd, 16}, make({Movzx, 4, 2}, halves));
  return make({Vcvtph2ps, registerSize(typeOf(root()))}, source);
}

VReg Selector::truncateToHalves(Value singles) {
  const Type type = typeOf(singles);
  if (type.isVector()) return make({Vcvtps2ph, registerSize(type)}, singles, kCurrentRounding);
  constexpr int kClearUpperLanes = 0x0e;
  const VReg alone = make({Insertps, 16}, reg(singles), reg(singles), kClearUpperLanes);
  return make({MovdOut, 16}, make({Vcvtps2ph, 16}, alone, kCurrentRounding));
}

}  // namespace lockstep::targets::x86
