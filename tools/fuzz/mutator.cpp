// A test was written to reach one pattern of the compiler, so a few small changes stay near that pattern and
// probe its conditions. A change need not keep the IR valid: the reader says whether it did.
#include "tools/fuzz/mutator.h"

#include <algorithm>
#include <utility>

#include "jit/ir/builder.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/compare/inputs/numbers.h"
#include "sim/toolchains/excerpt.h"
#include "tools/fuzz/draft.h"
#include "tools/fuzz/reducer.h"

namespace lockstep::fuzz {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr u64 kMaxSeedInstructions = 300;
constexpr int kAttempts = 40;
constexpr u64 kMaxChanges = 3;

/// Each may stand for another of its range.
constexpr std::pair<Op, Op> kSiblings[] = {{Op::Add, Op::Xor},
                                           {Op::FAdd, Op::FDiv},
                                           {Op::ZExt, Op::SExt},
                                           {Op::FPToUI, Op::FPToSI},
                                           {Op::UIToFP, Op::SIToFP}};

u16 poisonFlagsOf(Op op) {
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Shl: return ir::kNuw | ir::kNsw;
    case Op::UDiv:
    case Op::SDiv:
    case Op::LShr:
    case Op::AShr: return ir::kExact;
    default: return 0;
  }
}

class Mutator {
 public:
  Mutator(ir::Function& function, compare::Random& random) : f_(function), random_(random) {}

  /// Whether it changed something.
  bool change() {
    const Value value = f_.order[random_.below(f_.order.size())];
    switch (random_.below(7)) {
      case 0: return swapOperands(f_[value]);
      case 1: return changeOperation(f_[value]);
      case 2: return changeFlags(f_[value]);
      case 3: return useOtherValue(value);
      default: return changeConstant(value);
    }
  }

 private:
  bool swapOperands(Inst& inst) {
    if (inst.op < Op::Add || inst.op > Op::Select || inst.op == Op::FNeg) return false;
    const std::span<Value> pair = f_.operands(inst).last(2);
    std::swap(pair[0], pair[1]);
    return pair[0] != pair[1];
  }

  bool changeOperation(Inst& inst) {
    const Inst before = inst;
    if (inst.op == Op::ICmp) inst.aux = random_.below(static_cast<u8>(ir::Cond::Sle) + 1);
    if (inst.op == Op::FCmp) inst.aux = random_.below(static_cast<u8>(ir::FloatCond::True) + 1);
    if (inst.op == Op::Shuffle) {
      f_.laneLists[inst.imm + random_.below(inst.type.lanes())] =
          static_cast<i32>(random_.below(u64{2} * f_.typeOf(inst.args[0]).lanes()));
      return true;
    }
    for (const auto& [first, last] : kSiblings) {
      if (before.op < first || before.op > last) continue;
      inst.op = static_cast<Op>(static_cast<u8>(first) +
                                random_.below(static_cast<u8>(last) - static_cast<u8>(first) + 1));
      if (!inst.type.isFloat() || first != Op::FAdd) inst.flags &= poisonFlagsOf(inst.op);
    }
    return inst.op != before.op || inst.aux != before.aux;
  }

  bool changeFlags(Inst& inst) {
    if (inst.op < Op::Add || inst.op > Op::SIToFP) return false;
    const u16 flags = random_.next() & (inst.flags | poisonFlagsOf(inst.op)) &
                      ~(ir::kInexactMath | ir::kReassociates | ir::kUsesReciprocal | ir::kApproximates);
    return std::exchange(inst.flags, flags) != flags;
  }

  /// The position of one of its operands that may be any value of the type, if it has one.
  std::optional<std::size_t> pickOperand(Value user) {
    const Inst& inst = f_[user];
    const std::size_t count = f_.operands(inst).size();
    if (count == 0 || inst.op == Op::Alloca || inst.op == Op::Gep || inst.op == Op::Switch)
      return std::nullopt;
    const std::size_t position = random_.below(count);
    const Type type = f_.typeOf(f_.operands(inst)[position]);
    // An intrinsic's constant may have to be one of a few.
    const bool isImmediate = inst.op == Op::Intrinsic && f_[f_.operands(inst)[position]].block == kNone;
    return (type.isInt() || type.isFloat()) && !isImmediate ? std::optional(position) : std::nullopt;
  }

  bool useOtherValue(Value user) {
    const std::optional<std::size_t> position = pickOperand(user);
    if (!position || f_[user].op == Op::Phi) return false;
    Value& operand = f_.operands(f_[user])[*position];
    std::vector<Value> others;
    for (const Value value : f_.order) {
      if (value == user) break;
      const bool dominates = f_[value].block == 0 || f_[value].block == f_[user].block;
      if (dominates && value != operand && f_.typeOf(value) == f_.typeOf(operand)) others.push_back(value);
    }
    if (!others.empty()) operand = others[random_.below(others.size())];
    return !others.empty();
  }

  i64 numberNear(i64 old, Type type) {
    const u64 bit = u64{1} << random_.below(std::min(type.bits(), 64U));
    const u64 top = u64{1} << (std::min(type.bits(), 64U) - 1);
    const u64 was = old;
    const std::array<u64, 14> choices{was + 1, was - 1, -was,    ~was, was << 1, was ^ bit,       bit,
                                      bit - 1, 0,       ~u64{0}, top,  top - 1,  type.bits() - 1, was ^ top};
    return static_cast<i64>(choices[random_.below(choices.size())]);
  }

  Value variedConstant(Value old, Type type) {
    return ir::Builder(f_).constant(type, numberNear(f_[old].op == Op::Const ? f_[old].constant() : 0, type));
  }

  bool changeConstant(Value user) {
    const std::optional<std::size_t> position = pickOperand(user);
    if (!position) return false;
    const Value old = f_.operands(f_[user])[*position];
    const Type type = f_.typeOf(old);
    if (type.bits() > 64 || (f_[old].block != kNone && !random_.oneIn(6))) return false;
    Value made = ir::kNoValue;
    if (f_[old].op == Op::Aggregate) {
      std::vector lanes(f_.operands(f_[old]).begin(), f_.operands(f_[old]).end());
      Value& lane = lanes[random_.below(lanes.size())];
      lane = variedConstant(lane, type.element());
      if (random_.oneIn(2)) std::ranges::fill(lanes, Value(lane));
      made = ir::Builder(f_).constantAggregate(type, lanes);
    } else {
      made = variedConstant(old, type);
    }
    f_.operands(f_[user])[*position] = made;
    return true;
  }

  ir::Function& f_;
  compare::Random& random_;
};

Specimen named(Draft draft, const std::string& name) {
  for (ir::Global& global : draft.module.globals) {
    if (global.defined) global.name.insert(0, name + '.');
    global.comdat.clear();
  }
  draft.module.globals[draft.entry].name = name;
  draft.module.globals[draft.entry].linkage = ir::Linkage::External;
  return print(std::move(draft)).specimen;
}

}  // namespace

std::vector<Specimen> seedsIn(const ir::Module& module) {
  std::vector<Specimen> seeds;
  for (const ir::Function& function : module.functions) {
    if (!function.hasBody() || module.globals[function.global].linkage == ir::Linkage::AvailableExternally ||
        function.order.size() > kMaxSeedInstructions)
      continue;
    const std::vector<bool> reached = sim::reachedFrom(module, {&function.global, 1});
    const auto isRefused = [&](const ir::Global& it) {
      return reached[&it - module.globals.data()] && !it.unsupported.empty();
    };
    if (std::ranges::any_of(module.globals, isRefused) ||
        instructionCount(module, function.global) > kMaxSeedInstructions)
      continue;
    Specimen seed{sim::printExcerpt(module, {&function.global, 1}), module.nameOf(function)};
    const Result<ir::Module> again = text::readModule(seed.text, "");
    if (again && again->find(seed.function) != kNone) seeds.push_back(std::move(seed));
  }
  return seeds;
}

Specimen mutate(const Specimen& seed, const std::string& name, u64 randomSeed) {
  compare::Random random(randomSeed);
  const Draft original(seed);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Draft draft = original;
    Mutator mutator(draft.functionOf(draft.entry), random);
    u64 wanted = 1 + random.below(kMaxChanges);
    for (int tries = 0; wanted != 0 && tries < kAttempts; ++tries) wanted -= mutator.change() ? 1 : 0;
    Specimen mutant = named(std::move(draft), name);
    if (text::readModule(mutant.text, "")) return mutant;
  }
  return named(original, name);
}

}  // namespace lockstep::fuzz
