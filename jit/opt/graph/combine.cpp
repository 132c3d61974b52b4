#include "jit/opt/graph/combine.h"

#include "jit/opt/rule_vocabulary.h"

namespace lockstep::opt {
namespace {

/// How far a fold looks along a chain of instructions.
constexpr unsigned kMaxDepth = 4;
constexpr unsigned kMaxInsertions = 16;

/// What combine.rules needs beyond the common vocabulary.
class CombineRules : RuleVocabulary {
 public:
  using RuleVocabulary::RuleVocabulary;

  Value apply() {
#include "jit/opt/graph/combine.rules.inc"
    return kNoValue;
  }

 private:
  static i64 negated(u64 number) { return -number; }
  /// The sum of two such numbers does not overflow.
  bool isSmall(i64 number) const { return bits > 2 && fitsSigned(number, bits - 1); }
  Value flagged(Op op, Value left, i64 right, u16 flags) {
    return f_.emit({.op = op, .flags = flags, .type = type, .args = {left, f_.constant(type, right)}});
  }
  Value compareFloats(unsigned cond, Value left, Value right) {
    return f_.emit({.op = Op::FCmp, .aux = static_cast<u8>(cond), .type = type, .args = {left, right}});
  }
  static Cond asUnsigned(Cond cond) {
    constexpr u8 kDistance = static_cast<u8>(Cond::Slt) - static_cast<u8>(Cond::Ult);
    return isSigned(cond) ? static_cast<Cond>(static_cast<u8>(cond) - kDistance) : cond;
  }

  bool isChoiceOfConstants(Value value) const {
    const Inst& choice = f_.def(value);
    return f_.isConstant(value) ||
           (choice.op == Op::Select && f_.isConstant(choice.args[1]) && f_.isConstant(choice.args[2]));
  }

  /// `x cond y ? x : y`.
  Value extreme(Cond cond, Value x, Value y) {
    using enum Cond;
    if (isEquality(cond)) return cond == Eq ? y : x;
    const bool isLeast = cond == Ult || cond == Ule || cond == Slt || cond == Sle;
    return f_.binary(isSigned(cond) ? (isLeast ? Op::SMin : Op::SMax) : (isLeast ? Op::UMin : Op::UMax), x,
                     y);
  }

  static bool boundsRange(Cond above, i64 low, Cond below, i64 high) {
    using enum Cond;
    const bool areSigned = (above == Sge || above == Sgt) && (below == Sle || below == Slt);
    const bool areUnsigned = (above == Uge || above == Ugt) && (below == Ule || below == Ult) && low >= 0;
    return (areSigned || areUnsigned) && low < high && low + 1 < high;
  }
  Value within(Value x, Cond above, i64 low, Cond below, i64 high) {
    const u64 first = asUnsigned(above) == Cond::Ugt ? low + 1 : low;
    const u64 last = asUnsigned(below) == Cond::Ult ? high - 1 : high;
    return compare(Cond::Ule, f_.sub(x, first), last - first);
  }

  /// Whether shifts by these two in opposite directions make a rotation.
  bool complements(Value derived, Value amount) const {
    const auto unmasked = [&](Value value) {
      const Inst& mask = f_.def(value);
      return mask.op == Op::And && equalsConstant(f_.def(mask.args[1]), bits - 1) ? mask.args[0] : value;
    };
    const auto unwidened = [&](Value value) {
      return f_.def(value).op == Op::ZExt ? f_.def(value).args[0] : value;
    };
    const Value inner = unmasked(unwidened(derived));
    const Inst& difference = f_.def(inner);
    if (difference.op != Op::Sub || !isPowerOfTwo(bits) || bits < 8 || difference.type.bits() < 8)
      return false;
    // Without the mask, a rotation by 0 would shift by the width, which is poison.
    const bool isMasked = inner != unwidened(derived);
    return (equalsConstant(f_.def(difference.args[0]), bits) ||
            (isMasked && f_.isZero(difference.args[0]))) &&
           unmasked(difference.args[1]) == unmasked(unwidened(amount));
  }

  /// Whether the low bits of `value` come from constants and from values that were widened from this type.
  bool isNarrowable(Value value, unsigned depth) const {
    const Inst& wide = f_.def(value);
    switch (wide.op) {
      case Op::Const: return depth != 0 && wide.type.bits() <= 64;
      case Op::ZExt:
      case Op::SExt: return depth != 0 && f_.bitsOf(wide.args[0]) <= bits;
      case Op::Shl:
        if (f_.def(wide.args[1]).op != Op::Const || !f_.fitsIn(wide.args[1], floorLog2(bits))) return false;
        [[fallthrough]];
      case Op::Add:
      case Op::Sub:
      case Op::Mul:
      case Op::And:
      case Op::Or:
      case Op::Xor:
        return depth < kMaxDepth && isNarrowable(wide.args[0], depth + 1) &&
               isNarrowable(wide.args[1], depth + 1);
      case Op::Select:
        return depth < kMaxDepth && isNarrowable(wide.args[1], depth + 1) &&
               isNarrowable(wide.args[2], depth + 1);
      default: return false;
    }
  }
  Value narrowed(Value value) {
    const Inst wide = f_.def(value);
    if (info(wide.op).operands < 2) return f_.resize(value, type);
    const Value second = narrowed(wide.args[1]);
    if (wide.op == Op::Select) return f_.select(wide.args[0], second, narrowed(wide.args[2]));
    return f_.binary(wide.op, narrowed(wide.args[0]), second);
  }
};

/// A member of the result of arithmetic with an overflow flag.
Value memberOfChecked(Folder& f, const Inst& checked, const Inst& member) {
  const Op op = operationOf(intrinsicOf(checked));
  if (!hasFlag(op)) return kNoValue;
  const Value a = f.body().operands(checked)[0];
  const Value b = f.body().operands(checked)[1];
  const unsigned bits = f.bitsOf(a);
  const bool multiplies = op == Op::SMulOverflow || op == Op::UMulOverflow;
  const bool subtracts = op == Op::SubBorrow || op == Op::SSubOverflow;
  const bool bySign = op == Op::SAddOverflow || op == Op::SSubOverflow || op == Op::SMulOverflow;
  if (bits > 64) return kNoValue;
  // The operands' bounds decide it if all four extreme results agree.
  using Wide = __int128_t;
  const auto boundsOf = [&](Value value) -> std::array<Wide, 2> {
    if (f.def(value).op == Op::Const && bySign) return {f.def(value).constant(), f.def(value).constant()};
    if (!bySign || f.isNonNegative(value)) return {f.facts(value).ones, f.facts(value).maximum(bits)};
    const Wide size = Wide{1} << (bits - f.signBits(value));
    return {-size, size - 1};
  };
  unsigned overflows = 0;
  for (const Wide x : boundsOf(a)) {
    for (const Wide y : boundsOf(b)) {
      const Wide exact = multiplies  ? static_cast<Wide>(static_cast<__uint128_t>(x) * y)
                         : subtracts ? x - y
                                     : x + y;
      overflows += exact != (bySign ? Wide{signExtend(exact, bits)} : exact & lowMask(bits)) ? 1 : 0;
    }
  }
  if (overflows != 0 && (f.def(a).op != Op::Const || f.def(b).op != Op::Const)) return kNoValue;
  if (member.imm == 1) return f.constant(member.type, overflows != 0 ? -1 : 0);
  return f.binary(multiplies ? Op::Mul : subtracts ? Op::Sub : Op::Add, a, b);
}

Value extractMember(Folder& f, const Inst& inst) {
  Value whole = inst.args[0];
  for (unsigned step = 0; step < kMaxInsertions && f.def(whole).op == Op::InsertValue; ++step) {
    if (f.def(whole).imm == inst.imm) return f.def(whole).args[1];
    whole = f.def(whole).args[0];
  }
  const Inst source = f.def(whole);
  switch (source.op) {
    case Op::Undef: return f.undef(inst.type);
    case Op::Zero: return f.keep({.op = inst.type.isAggregate() ? Op::Zero : Op::Const, .type = inst.type});
    case Op::Aggregate: return f.body().operands(source)[inst.imm];
    case Op::Intrinsic: return memberOfChecked(f, source, inst);
    default: return kNoValue;
  }
}

}  // namespace

Value combine(Graph& g, const Inst& inst) {
  if (inst.op == Op::ExtractValue) return extractMember(g.f, inst);
  if (info(inst.op).operands == ir::kList) return kNoValue;
  const Type last = g.typeOf(inst.args[info(inst.op).operands - 1]);
  if (inst.type.isInt() && last.isInt()) return CombineRules(g.f, inst).apply();
  if (inst.type.isFloat() || last.isFloat()) return combineFloats(g.f, inst);
  return combinePointers(g, inst);
}

Value reinterpret(Graph& g, Value value, Type type) {
  const Type from = g.typeOf(value);
  if (from == type) return value;
  if (g[value].op == Op::Undef) return g.f.undef(type);
  const auto asNumber = [&](Type it) {
    return it.isPointer() ? it.withElement(g.context.indexType(it)) : it;
  };
  const Type source = asNumber(from);
  const Type target = asNumber(type);
  if (from.isPointer()) value = g.f.cast(Op::PtrToInt, source, value);
  if (source.totalBits() != target.totalBits())
    value =
        g.f.resize(g.f.bitcast(value, Type::integer(source.totalBits())), Type::integer(target.totalBits()));
  value = g.f.bitcast(value, target);
  return type.isPointer() ? g.f.cast(Op::IntToPtr, type, value) : value;
}

}  // namespace lockstep::opt
