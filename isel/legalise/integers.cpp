// An integer of an illegal width becomes one or more limbs. The bits of the top limb beyond the width hold
// anything, so arithmetic that carries only upwards needs no care; whatever reads those bits extends first,
// and the folder drops the extensions that known bits make needless.
#include <algorithm>

#include "isel/legalise/legalise.h"
#include "isel/legalise/limbs.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

class IntegerSplitter : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  bool isLegal(Type type) const { return f_.legality().isLegal(type); }
  Type limbType(Type type) const {
    return isLegal(type) ? type : type.bits() <= 32 ? ir::kI32 : f_.legality().registerType();
  }
  std::size_t limbCount(Type type) const {
    return isLegal(type) ? 1 : divideUp(type.bits(), limbType(type).bits());
  }
  bool bigEndian() const { return f_.legality().layout.bigEndian(); }

  void splitType(Type type, std::vector<Type>& parts) override {
    parts.insert(parts.end(), limbCount(type), limbType(type));
  }
  bool splitsIntoPieces(Type /*type*/) override { return true; }

  // An ABI passes limbs in the order of memory.
  void toAbi(Value value, Values& out) override {
    appendParts(value, out);
    if (bigEndian()) std::reverse(out.end() - parts(value).size(), out.end());
  }
  void fromAbi(Value value, Values& pieces) override {
    if (bigEndian()) std::ranges::reverse(pieces);
    define(value, pieces);
  }

  void enterFunction() override {
    wantsSign_.assign(source().insts.size(), false);
    for (const Inst& inst : source().insts) {
      const bool bySign =
          inst.op == Op::SExt || inst.op == Op::AShr || (inst.op == Op::ICmp && isSigned(inst.cond()));
      if (bySign) wantsSign_[index(inst.args[0])] = true;
    }
  }

  /// The limbs with the top one's spare bits defined.
  Values extended(Value value, bool bySign) {
    Values limbs = copyParts(value);
    const unsigned topBits = source().typeOf(value).bits() - (limbs.size() - 1) * f_.bitsOf(limbs[0]);
    limbs.back() = f_.extendInPlace(limbs.back(), topBits, bySign);
    return limbs;
  }

  /// An address, or another operand that the target takes whole.
  Value whole(Value value) {
    const Values limbs = copyParts(value);
    return limbs.size() == 1 ? limbs[0] : limbs::pair(f_, limbs[0], limbs[1]);
  }

  void defineWhole(Value value, Value made) {
    if (made == ir::kNoValue || limbCount(f_.typeOf(made)) == 1) return define(value, made);
    define(value, limbs::halves(f_, made));
  }

  Values constantLimbs(const Inst& inst) {
    const Type limb = limbType(inst.type);
    Values limbs(limbCount(inst.type));
    for (std::size_t i = 0; i < limbs.size(); ++i) {
      const unsigned bit = i * limb.bits();
      limbs[i] = f_.constant(limb, inst.op == Op::Const ? inst.constant() >> std::min(bit, 63U)
                                                        : source().words(inst)[bit / 64] >> bit % 64);
    }
    return limbs;
  }

  Values convert(const Inst& inst) {
    const bool bySign = inst.op == Op::SExt;
    Values limbs = inst.op == Op::Trunc ? copyParts(inst.args[0]) : extended(inst.args[0], bySign);
    limbs[0] = f_.resize(limbs[0], limbType(inst.type), bySign);
    const Value fill = bySign ? f_.signFill(limbs.back()) : f_.constant(limbType(inst.type), 0);
    limbs.resize(limbCount(inst.type), fill);
    return limbs;
  }

  Value compare(const Inst& inst) {
    // Equality holds under either extension, so take the one that is free.
    const auto [a, b, unused] = inst.args;
    const bool bySign = isSigned(inst.cond()) || (source()[a].op == Op::Load && wantsSign_[index(a)]);
    const Values left = extended(a, bySign);
    const Values right = extended(b, bySign);
    return left.size() == 1 ? f_.icmp(inst.cond(), left[0], right[0])
                            : limbs::compare(f_, inst.cond(), left, right);
  }

  /// Shifts by a constant stay apart, where they often fold.
  bool shiftsPairs(const Inst& inst) const {
    return f_.legality().keeps(inst.op, inst.type) && source()[inst.args[1]].op != Op::Const;
  }

  Values shift(const Inst& inst) {
    const Values limbs =
        inst.op == Op::Shl ? copyParts(inst.args[0]) : extended(inst.args[0], inst.op == Op::AShr);
    const Value amount = extended(inst.args[1], false)[0];
    return limbs.size() == 1 ? Values{f_.binary(inst.op, limbs[0], amount)}
                             : limbs::shift(f_, inst.op, limbs, amount);
  }

  Values access(Value value, const Inst& inst) {
    const Type type = inst.op == Op::Load ? inst.type : source().typeOf(inst.args[1]);
    const Type limb = limbType(type);
    const opt::Access start = opt::accessOf(inst, whole(inst.args[0]));
    const bool bySign = inst.has(ir::kSignExtended) || (inst.memoryBits == 0 && wantsSign_[index(value)]);
    const unsigned total = inst.memoryBits != 0 ? inst.memoryBits : type.bits();
    Values limbs = inst.op == Op::Load ? Values(limbCount(type)) : copyParts(inst.args[1]);
    for (unsigned i = 0; i < limbs.size(); ++i) {
      const unsigned first = i * limb.bits();
      const unsigned bits = std::min(limb.bits(), total - first);
      const opt::Access place = start.plus((bigEndian() ? total - first - bits : first) / 8);
      limbs[i] = inst.op == Op::Load ? f_.load(limb, place, bits, bySign) : f_.store(limbs[i], place, bits);
    }
    return limbs;
  }

  Values arithmetic(const Inst& inst) {
    Values a = copyParts(inst.args[inst.op == Op::Select ? 1 : 0]);
    const Values b = copyParts(source().operands(inst).back());
    if (a.size() > 1 && inst.op == Op::Add) return limbs::add(f_, a, b);
    if (a.size() > 1 && inst.op == Op::Sub) return limbs::subtract(f_, a, b);
    if (a.size() > 1 && inst.op == Op::Mul) return limbs::multiply(f_, a, b);
    for (std::size_t i = 0; i < a.size(); ++i) {
      a[i] = inst.op == Op::Select   ? f_.select(get(inst.args[0]), a[i], b[i])
             : inst.op == Op::Freeze ? f_.unary(inst.op, a[i])
                                     : f_.binary(inst.op, a[i], b[i]);
    }
    return a;
  }

  void visit(Value value, const Inst& inst) override {
    const std::span<const Value> operands = source().operands(inst);
    if (isLegal(inst.type) &&
        std::ranges::all_of(operands, [&](Value v) { return isLegal(source().typeOf(v)); })) {
      return Rewriter::visit(value, inst);
    }
    switch (inst.op) {
      case Op::Undef:
      case Op::Param:
      case Op::CallResult:
      case Op::Call:
      case Op::Ret: return Rewriter::visit(value, inst);
      case Op::Const:
      case Op::WideConst: return define(value, constantLimbs(inst));
      case Op::Global:
      case Op::Slot: {
        // An address is split once, so its halves go where every use can see them.
        const BlockId here = f_.builder().currentBlock();
        f_.builder().setBlock(0);
        defineWhole(value, f_.keep(inst));
        return f_.builder().setBlock(here);
      }
      case Op::Trunc:
      case Op::ZExt:
      case Op::SExt: return define(value, convert(inst));
      case Op::ICmp: return define(value, compare(inst));
      case Op::Shl:
      case Op::LShr:
      case Op::AShr:
        if (shiftsPairs(inst)) break;
        return define(value, shift(inst));
      case Op::Load:
      case Op::Store: return define(value, access(value, inst));
      case Op::Add:
      case Op::Sub:
      case Op::Mul:
      case Op::And:
      case Op::Or:
      case Op::Xor:
      case Op::Select:
      case Op::Freeze: return define(value, arithmetic(inst));
      default: break;
    }

    // What is left is kept by the target, on pairs of registers.
    if (limbCount(inst.type) > 2)
      internalError(cat("cannot split ", spelling(inst.op), " on ", ir::spell(inst.type)));
    Values inputs;
    for (const Value operand : operands) inputs.push_back(whole(operand));
    if (info(inst.op).operands == ir::kList) return defineWhole(value, f_.keepList(inst, inputs));
    Inst kept = inst;
    std::ranges::copy(inputs, kept.args.begin());
    defineWhole(value, f_.keep(kept));
  }

  std::vector<bool> wantsSign_;
};

}  // namespace

unsigned splitIntegers(Folder& folder, const ir::Function& from, ir::Function& to) {
  return IntegerSplitter(folder).run(from, to);
}

}  // namespace lockstep::isel
