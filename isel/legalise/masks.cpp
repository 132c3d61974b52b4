// A mask's lanes are all ones or all zeros, and as wide as suits the instruction that made it, so a compare
// feeds a select with no conversion. Phis and calls use one width for each length, which fills 128 bits.
#include <algorithm>

#include "isel/legalise/legalise.h"

namespace lockstep::isel {
namespace {

bool isBooleanVector(Type type) { return type.isVector() && type.bits() == 1; }
Type standardMask(Type type) {
  return type.withIntBits(std::clamp(128 / std::bit_ceil(type.lanes()), 8U, 64U));
}

class MaskWidener : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void splitType(Type type, std::vector<Type>& parts) override {
    parts.push_back(isBooleanVector(type) ? standardMask(type) : type);
  }

  void phiInput(Value value, Values& out) override {
    out.push_back(isMask(value) ? maskAs(value, standardMask(source().typeOf(value))) : get(value));
  }

  void fromAbi(Value value, Values& pieces) override {
    define(value, isMask(value) ? f_.extendInPlace(pieces[0], 1, true) : pieces[0]);
  }

  bool isMask(Value value) const { return isBooleanVector(source().typeOf(value)); }
  Value maskAs(Value value, Type like) {
    return f_.resize(get(value), source().typeOf(value).withIntBits(like.bits()), true);
  }
  /// The width in which to combine two masks.
  Type commonType(Value a, Value b) { return f_.typeOf(f_.isConstant(get(a)) ? get(b) : get(a)); }

  Value toBits(Value mask) {
    const unsigned lanes = f_.typeOf(mask).lanes();
    const Type type = Type::integer(lanes);
    Value bits = f_.constant(type, 0);
    for (unsigned first = 0; first < lanes; first += 32) {
      const Value piece =
          f_.cast(Op::SignBits, ir::kI32, f_.slice(mask, first, std::min(32U, lanes - first)));
      bits = f_.bitOr(bits, f_.shl(f_.resize(piece, type), first));
    }
    return bits;
  }

  Value fromBits(Value bits, Type mask) {
    Values lanes(mask.lanes());
    if (lanes.size() > 16) {
      for (unsigned i = 0; i < lanes.size(); ++i)
        lanes[i] = f_.resize(f_.resize(f_.lshr(bits, i), ir::kI1), mask.element(), true);
      return f_.vector(mask, lanes);
    }
    const Type type = mask.withIntBits(std::max(mask.bits(), 16U));
    for (unsigned i = 0; i < lanes.size(); ++i) lanes[i] = f_.constant(type.element(), 1 << i);
    const Value ownBit = f_.vector(type, lanes);
    return f_.icmp(Cond::Eq, f_.bitAnd(f_.splat(type, f_.resize(bits, type.element())), ownBit), ownBit);
  }

  Value reduce(Op op, Value mask) {
    const Value bits = toBits(mask);
    if (op == Op::Add || op == Op::Xor) return f_.resize(f_.unary(Op::Ctpop, bits), ir::kI1);
    const bool isAny = op == Op::Or || op == Op::UMax || op == Op::SMin;
    return isAny ? f_.icmp(Cond::Ne, bits, 0) : f_.icmp(Cond::Eq, bits, -1);
  }

  Value constantMask(const Inst& inst) {
    const Type type = standardMask(inst.type);
    if (inst.op != Op::Aggregate) return f_.constant(type, inst.constant());
    Values lanes;
    for (const Value lane : source().operands(inst))
      lanes.push_back(f_.constant(type.element(), source()[lane].constant()));
    return f_.vector(type, lanes);
  }

  /// kNoValue for an instruction that only passes masks on.
  Value translate(const Inst& inst) {
    const auto [a, b, c] = inst.args;
    if (inst.block == kNone) return constantMask(inst);
    switch (inst.op) {
      case Op::ICmp: return f_.icmp(inst.cond(), get(a), get(b));
      case Op::FCmp: {
        Inst compare = translated(inst);
        compare.type = inst.type.withIntBits(f_.bitsOf(compare.args[0]));
        return f_.emit(compare);
      }
      case Op::SExt: return maskAs(a, inst.type);
      case Op::ZExt: return f_.bitAnd(maskAs(a, inst.type), 1);
      case Op::Freeze: return f_.signFill(f_.unary(Op::Freeze, get(a)));
      case Op::Reduce: return reduce(static_cast<Op>(inst.aux), get(a));
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Shuffle: {
        const Type type = commonType(a, b);
        const auto [left, right] = std::array{maskAs(a, type), maskAs(b, type)};
        return inst.op == Op::Shuffle ? f_.shuffle(left, right, source().shuffleMask(inst))
                                      : f_.binary(inst.op, left, right);
      }
      case Op::Select: {
        const Type type = isMask(b) ? commonType(b, c) : inst.type;
        const auto [condition, left, right] =
            std::array{isMask(a) ? maskAs(a, type) : get(a), maskAs(b, type), maskAs(c, type)};
        return f_.select(condition, left, right);
      }
      case Op::ExtractElement: {
        Inst extract = translated(inst);
        extract.type = f_.typeOf(extract.args[0]).element();
        return f_.icmp(Cond::Slt, f_.emit(extract), 0);
      }
      case Op::InsertElement: {
        Inst insert = translated(inst);
        insert.type = f_.typeOf(insert.args[0]);
        insert.args[1] = f_.resize(insert.args[1], insert.type.element(), true);
        return f_.emit(insert);
      }
      case Op::Bitcast:
        if (isMask(a)) return f_.bitcast(toBits(get(a)), inst.type);
        return fromBits(f_.bitcast(get(a), Type::integer(inst.type.lanes())), standardMask(inst.type));
      default: return ir::kNoValue;
    }
  }

  void visit(Value value, const Inst& inst) override {
    const bool hasMask =
        isMask(value) || std::ranges::any_of(source().operands(inst), [&](Value v) { return isMask(v); });
    const Value made = hasMask ? translate(inst) : ir::kNoValue;
    if (made == ir::kNoValue) return Rewriter::visit(value, inst);
    define(value, made);
  }
};

}  // namespace

unsigned widenMasks(Folder& folder, const ir::Function& from, ir::Function& to) {
  return MaskWidener(folder).run(from, to);
}

}  // namespace lockstep::isel
