// A vector of bytes or halves has two forms: its words, and the vector itself, which the legaliser will split
// into lanes. An instruction makes the form that suits it and casts that to the other. Each user takes the
// form that suits it in turn, and the casts that nobody took are dead code.
#include "targets/mips/packed.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "jit/ir/intrinsics.h"
#include "jit/opt/rewriter.h"

namespace lockstep::targets::mips {
namespace {

using enum ir::Intrinsic;
using ir::Cond;
using ir::Inst;
using ir::Intrinsic;
using ir::Op;
using ir::Type;
using ir::Value;
using opt::Folder;
using opt::Values;

constexpr unsigned kMaxPackedBits = 512;

struct Packed {
  Op op;
  unsigned laneBits;
  Intrinsic instruction;
  bool needsRevision2 = false;
};

constexpr Packed kPacked[] = {
    {Op::Add, 8, MipsAdduQb},        {Op::Add, 16, MipsAddqPh},
    {Op::Sub, 8, MipsSubuQb},        {Op::Sub, 16, MipsSubqPh},
    {Op::UAddSat, 8, MipsAdduSQb},   {Op::UAddSat, 16, MipsAdduSPh, true},
    {Op::USubSat, 8, MipsSubuSQb},   {Op::USubSat, 16, MipsSubuSPh, true},
    {Op::SAddSat, 16, MipsAddqSPh},  {Op::SAddSat, 32, MipsAddqSW},
    {Op::SSubSat, 16, MipsSubqSPh},  {Op::SSubSat, 32, MipsSubqSW},
    {Op::Shl, 8, MipsShllQb},        {Op::Shl, 16, MipsShllPh},
    {Op::LShr, 8, MipsShrlQb},       {Op::LShr, 16, MipsShrlPh, true},
    {Op::AShr, 8, MipsShraQb, true}, {Op::AShr, 16, MipsShraPh},
    {Op::Mul, 16, MipsMulPh, true},
};

std::optional<Intrinsic> instructionFor(const Inst& inst, const TargetSpec& spec, ControlReads& reads) {
  for (const Packed& row : kPacked) {
    if (row.op != inst.op || row.laneBits != inst.type.bits()) continue;
    if (row.needsRevision2 && !spec.has(kDspR2)) break;
    if ((info(row.instruction).traits & ir::kHasEffect) != 0 && reads.overflows()) break;
    return row.instruction;
  }
  return std::nullopt;
}

Value apply(Folder& f, Intrinsic id, std::initializer_list<Value> operands) {
  const Type type = info(id).signature[0] == 'v' ? ir::kVoid : ir::kI32;
  return f.keepList({.op = Op::Intrinsic, .type = type, .imm = static_cast<u32>(id)}, operands);
}

bool isPackable(Type type) {
  return type.isVector() && type.isInt() && (type.bits() == 8 || type.bits() == 16) &&
         type.totalBits() % 32 == 0 && type.totalBits() <= kMaxPackedBits;
}

class Packer : public opt::Rewriter {
 public:
  Packer(Folder& folder, const TargetSpec& spec, ControlReads& reads)
      : Rewriter(folder), spec_(spec), reads_(reads) {}

 private:
  static unsigned wordCount(Type type) { return type.totalBits() / 32; }
  static Type wordsType(Type type) {
    return wordCount(type) == 1 ? ir::kI32 : Type::vector(ir::kI32, wordCount(type));
  }

  void enterFunction() override { madeAsVector_.assign(source().insts.size(), ir::kNoValue); }
  void splitType(Type type, std::vector<Type>& parts) override {
    parts.insert(parts.end(), isPackable(type) ? wordCount(type) : 1, isPackable(type) ? ir::kI32 : type);
  }

  Values toWords(Value value, Type type) {
    const Value whole = f_.bitcast(value, wordsType(type));
    Values words(wordCount(type), whole);
    for (unsigned i = 0; words.size() > 1 && i < words.size(); ++i) words[i] = f_.extract(whole, i);
    return words;
  }

  Value joined(Value value) {
    const Values words = copyParts(value);
    return words.size() == 1 ? words[0] : f_.vector(wordsType(source().typeOf(value)), words);
  }

  /// The value in its own type.
  Value original(Value value) {
    const Type type = source().typeOf(value);
    if (!isPackable(type)) return get(value);
    if (source()[value].block == kNone) return remake(source()[value]);
    return madeAsVector_[index(value)] != ir::kNoValue ? madeAsVector_[index(value)]
                                                       : f_.bitcast(joined(value), type);
  }

  Value remake(const Inst& inst) {
    Values operands;
    for (const Value operand : source().operands(inst)) operands.push_back(original(operand));
    if (inst.op == Op::Const) return f_.constant(inst.type, inst.constant());
    if (inst.op == Op::Undef) return f_.undef(inst.type);
    if (inst.op == Op::Aggregate) return f_.vector(inst.type, operands);
    if (inst.op == Op::Shuffle) return f_.shuffle(operands[0], operands[1], source().shuffleMask(inst));
    if (inst.op == Op::Load) return f_.load(inst.type, opt::accessOf(inst, operands[0]));
    if (inst.op == Op::Store) return f_.store(operands[1], opt::accessOf(inst, operands[0]));
    Inst copy = inst;
    copy.block = kNone;
    std::ranges::copy(operands, copy.args.begin());
    return f_.emit(copy);
  }

  /// The scalar in every lane, if the vector is evidently such.
  Value splatOf(Value value) {
    const Inst& inst = source()[value];
    if (inst.op == Op::Const) return f_.constant(ir::kI32, inst.constant());
    if (inst.op != Op::Shuffle) return ir::kNoValue;
    const std::span<const i32> mask = source().shuffleMask(inst);
    const Inst& first = source()[inst.args[0]];
    const bool isSplat = std::ranges::all_of(mask, [](i32 lane) { return lane <= 0; }) &&
                         first.op == Op::InsertElement && opt::equalsConstant(source()[first.args[2]], 0);
    return isSplat ? f_.resize(get(first.args[1]), ir::kI32) : ir::kNoValue;
  }

  /// Picks from `x` where `a cond b` holds. Bytes compare without sign and halves with it; flipping the top
  /// bits gives the other order.
  Value pick(Cond cond, unsigned bits, std::array<Value, 2> compared, Value x, Value y) {
    const bool isBytes = bits == 8;
    if (!isEquality(cond) && isSigned(cond) == isBytes) {
      for (Value& word : compared) word = f_.bitXor(word, isBytes ? 0x80808080 : 0x80008000);
    }
    if (static_cast<u8>(cond) % 2 != 0) {
      cond = negated(cond);
      std::swap(x, y);
    }
    if (cond == Cond::Ugt || cond == Cond::Sgt) std::swap(compared[0], compared[1]);
    const Intrinsic equal = isBytes ? MipsCmpuEqQb : MipsCmpEqPh;
    apply(f_, cond == Cond::Eq ? equal : isBytes ? MipsCmpuLtQb : MipsCmpLtPh, {compared[0], compared[1]});
    return apply(f_, isBytes ? MipsPickQb : MipsPickPh, {x, y});
  }

  /// Word `i` of the result, or kNoValue if the lanes had better be worked on apart.
  Value packedWord(Value value, const Inst& inst, unsigned i) {
    const auto word = [&](Value operand) { return parts(operand)[i]; };
    const auto [a, b, c] = inst.args;
    const unsigned bits = inst.type.bits();
    const auto extreme = [&](Cond cond) {
      const std::array words{word(inst.args[0]), word(inst.args[1])};
      return reads_.conditions() ? ir::kNoValue : pick(cond, bits, words, words[0], words[1]);
    };
    switch (inst.op) {
      case Op::And:
      case Op::Or:
      case Op::Xor: return f_.binary(inst.op, word(a), word(b));
      case Op::Freeze: return f_.unary(inst.op, word(a));
      case Op::SMin: return extreme(Cond::Slt);
      case Op::SMax: return extreme(Cond::Sgt);
      case Op::UMin: return extreme(Cond::Ult);
      case Op::UMax: return extreme(Cond::Ugt);
      case Op::Select:
        if (!source().typeOf(a).isVector()) return f_.select(get(a), word(b), word(c));
        return pickByCompare(a, inst.type, i, word(b), word(c));
      case Op::SExt:
        return pickByCompare(a, inst.type, i, f_.constant(ir::kI32, -1), f_.constant(ir::kI32, 0));
      case Op::Shuffle: {
        const Value scalar = splatOf(value);
        return scalar == ir::kNoValue ? scalar : apply(f_, bits == 8 ? MipsReplQb : MipsReplPh, {scalar});
      }
      default: break;
    }
    const std::optional<Intrinsic> id = instructionFor(inst, spec_, reads_);
    if (!id) return ir::kNoValue;
    const Value second = info(*id).signature.back() == 'w' ? splatOf(b) : word(b);
    return second == ir::kNoValue ? second : apply(f_, *id, {word(a), second});
  }

  Value pickByCompare(Value condition, Type type, unsigned i, Value x, Value y) {
    const Inst& compare = source()[condition];
    if (compare.op != Op::ICmp || source().typeOf(compare.args[0]) != type || reads_.conditions())
      return ir::kNoValue;
    return pick(compare.cond(), type.bits(), {parts(compare.args[0])[i], parts(compare.args[1])[i]}, x, y);
  }

  void visitPackable(Value value, const Inst& inst) {
    const Type type = inst.type;
    if (inst.op == Op::Bitcast && madeAsVector_[index(inst.args[0])] == ir::kNoValue) {
      const bool hasWords = isPackable(source().typeOf(inst.args[0]));
      return define(value, hasWords ? copyParts(inst.args[0]) : toWords(get(inst.args[0]), type));
    }
    if (inst.op == Op::Load && !inst.has(ir::kVolatile)) {
      const opt::Access access = opt::accessOf(inst, get(inst.args[0]));
      madeAsVector_[index(value)] = f_.load(type, access);
      return define(value, toWords(f_.load(wordsType(type), access), type));
    }
    Values words;
    while (inst.block != kNone && words.size() < wordCount(type)) {
      const Value word = packedWord(value, inst, words.size());
      if (word == ir::kNoValue) break;
      words.push_back(word);
    }
    if (words.empty())
      words = inst.block == kNone ? constantWords(inst)
                                  : toWords(madeAsVector_[index(value)] = remake(inst), type);
    define(value, words);
  }

  /// Constants belong to no block, so their words may not be left to instructions.
  Values constantWords(const Inst& inst) {
    const unsigned bits = inst.type.bits();
    const unsigned perWord = 32 / bits;
    Values words(wordCount(inst.type));
    for (unsigned i = 0; i < words.size(); ++i) {
      u64 word = 0;
      for (unsigned lane = 0; lane < perWord; ++lane) {
        const Inst& element =
            inst.op == Op::Aggregate ? source()[source().operands(inst)[i * perWord + lane]] : inst;
        const u64 number = element.op == Op::Const ? element.constant() & lowMask(bits) : 0;
        word |= number << bits * (spec_.isBigEndian() ? perWord - 1 - lane : lane);
      }
      words[i] = f_.constant(ir::kI32, word);
    }
    return words;
  }

  void visit(Value value, const Inst& inst) override {
    const auto isPacked = [&](Value operand) { return isPackable(source().typeOf(operand)); };
    if (isPackable(inst.type)) return visitPackable(value, inst);
    if (std::ranges::none_of(source().operands(inst), isPacked)) return Rewriter::visit(value, inst);
    const Value vector = source().operands(inst).back();
    // What was loaded is as good in either form, and words are fewer.
    const bool hasWords = madeAsVector_[index(vector)] == ir::kNoValue || source()[vector].op == Op::Load;
    if (inst.op == Op::Store && hasWords)
      return define(value, f_.store(joined(vector), opt::accessOf(inst, get(inst.args[0]))));
    define(value, inst.op == Op::Bitcast && hasWords ? f_.bitcast(joined(vector), inst.type) : remake(inst));
  }

  const TargetSpec& spec_;
  ControlReads& reads_;
  Values madeAsVector_;
};

}  // namespace

const ControlReads& ControlReads::scanned() {
  if (std::exchange(isScanned_, true)) return *this;
  for (const ir::Function& function : module_.functions) {
    for (const Inst& inst : function.insts) {
      if (inst.op != Op::Intrinsic) continue;
      const Intrinsic id = intrinsicOf(inst);
      overflows_ = overflows_ || id == MipsRddsp;
      conditions_ = conditions_ || id == MipsRddsp || id == MipsPickQb || id == MipsPickPh;
    }
  }
  return *this;
}

Value saturateScalar(Folder& f, const Inst& inst, const TargetSpec& spec, ControlReads& reads) {
  if (inst.op < Op::SAddSat || inst.op > Op::USubSat || inst.type.isVector()) return ir::kNoValue;
  const std::optional<Intrinsic> id = instructionFor(inst, spec, reads);
  if (!id) return ir::kNoValue;
  const Value left = f.resize(inst.args[0], ir::kI32);
  return f.resize(apply(f, *id, {left, f.resize(inst.args[1], ir::kI32)}), inst.type);
}

bool hasPackedVectors(const ir::Function& function) {
  // A vector that the ABI passes by lanes keeps its function out.
  const auto crossesCall = [&](const Inst& inst) {
    if (inst.op == Op::Param || inst.op == Op::CallResult) return isPackable(inst.type);
    return (inst.op == Op::Call || inst.op == Op::Ret) &&
           std::ranges::any_of(function.operands(inst),
                               [&](Value v) { return isPackable(function.typeOf(v)); });
  };
  return std::ranges::any_of(function.insts, isPackable, &Inst::type) &&
         std::ranges::none_of(function.insts, crossesCall);
}

unsigned packVectors(Folder& folder, const ir::Function& from, ir::Function& to, const TargetSpec& spec,
                     ControlReads& reads) {
  return Packer(folder, spec, reads).run(from, to);
}

}  // namespace lockstep::targets::mips
