#include "jit/opt/folder.h"

#include <algorithm>
#include <cstring>

#include "jit/opt/evaluate.h"

namespace lockstep::opt {
namespace {

constexpr std::size_t kMaxFirstTableSize = 4096;
constexpr std::size_t kNumberingWindow = 4096;

// Everything but the block.
constexpr std::size_t kKeyBytes = offsetof(Inst, block);

u64 hashOf(const Inst& inst) {
  const auto words = std::bit_cast<std::array<u64, 4>>(inst);
  constexpr u64 kOdd = 0x9e3779b97f4a7c15;
  return ((words[0] + inst.imm) * kOdd + std::rotl(words[1] * kOdd, 23) + words[2]) * kOdd >> 32;
}

bool isFloating(Op op) { return op < Op::Param || op == Op::Slot; }

const Legality& withoutTarget() {
  static const Legality keepsNothing;
  return keepsNothing;
}

}  // namespace

Folder::Folder(ir::Function& function, Editor& editor)
    : legality_(withoutTarget()), editor_(&editor), function_(&function), builder_(function) {}

void Folder::setFacts(Value value, const Facts& known) {
  if (facts_.size() <= index(value)) facts_.resize(2 * index(value) + 64);
  facts_[index(value)] = known;
}

void Folder::start(ir::Function& function, std::size_t sizeHint) {
  function.clear();
  function.params.clear();
  function.slots.clear();
  function.callsSetjmp = false;
  function_ = &function;
  builder_ = ir::Builder(function);
  builder_.setBlock(builder_.addBlock());
  facts_.reserve(sizeHint + 1);
  facts_.resize(1);
  numbering_.assign(std::min(std::bit_ceil(2 * sizeHint + 32), kMaxFirstTableSize), ir::kNoValue);
  numbered_ = 0;
  needs_ = 0;
  latestCall_ = ir::kNoValue;
}

Value& Folder::numberingEntry(const Inst& inst) {
  const std::size_t mask = numbering_.size() - 1;
  for (std::size_t i = hashOf(inst) & mask;; i = (i + 1) & mask) {
    Value& entry = numbering_[i];
    if (entry == ir::kNoValue || std::memcmp(&def(entry), &inst, kKeyBytes) == 0) return entry;
  }
}

/// Forgets old values and those of other blocks first, so that a huge function's table still fits in the
/// cache.
void Folder::growNumbering() {
  std::vector<Value> kept = std::move(numbering_);
  const std::size_t size = kept.size();
  std::erase_if(kept, [&](Value value) {
    return value == ir::kNoValue || index(value) + kNumberingWindow < body().insts.size() ||
           (def(value).block != kNone && def(value).block != builder_.currentBlock());
  });
  numbered_ = kept.size();
  numbering_.assign(std::max(size, std::bit_ceil(6 * numbered_)), ir::kNoValue);
  for (const Value value : kept) numberingEntry(def(value)) = value;
}

Value Folder::append(const Inst& inst, const Facts& known) {
  if (!legality_.isLegal(inst.type)) {
    if (!inst.type.isVector()) {
      needs_ |= kNeedsIntegers;
    } else {
      needs_ |= kNeedsVectors | (inst.type.bits() == 1 && legality_.vectorBits != 0 ? kNeedsMasks : 0);
    }
  }
  const Value value = isFloating(inst.op) ? builder_.appendFloating(inst) : builder_.append(inst);
  // Terminators come straight from the builder, and have no facts.
  if (facts_.size() != index(value)) facts_.resize(index(value));
  facts_.push_back(known);
  return value;
}

Value Folder::keep(const Inst& inst) {
  if (editor_) return editor_->place(inst);
  if (hasTrait(inst.op, ir::kEffect | ir::kReadsMemory | ir::kPinned)) {
    return append(inst, deriveFacts(body(), inst, facts_.data()));
  }
  if (2 * numbered_ > numbering_.size()) growNumbering();
  Value& entry = numberingEntry(inst);
  // A call may have changed the rounding mode.
  if (entry != ir::kNoValue && (isFloating(inst.op) || def(entry).block == builder_.currentBlock()) &&
      (entry > latestCall_ || !followsRoundingMode(inst.op))) {
    return entry;
  }

  const Facts known = deriveFacts(body(), inst, facts_.data());
  const bool isFixed =
      inst.type.isInt() && inst.type.bits() <= 64 && (known.zeros | known.ones) == lowMask(inst.type.bits());
  if (isFixed && inst.op != Op::Const) return constant(inst.type, known.ones);
  numbered_ += entry == ir::kNoValue ? 1 : 0;
  Inst placed = inst;
  placed.block = kNone;
  return entry = append(placed, known);
}

Flagged Folder::keepFlagged(const Inst& inst) {
  const Value value = keep(inst);
  return {value, keep({.op = Op::Flag, .type = ir::kI1, .args = {value}})};
}

Value Folder::keepList(Inst inst, std::span<const Value> operands,
                       std::span<const ir::Attributes> attributes) {
  inst.flags &= ~ir::kHasAttributes;
  builder_.setOperandList(inst, operands);
  if (!attributes.empty()) builder_.setAttributes(inst, attributes);
  if (inst.op == Op::Call) needs_ |= kHasCalls;
  if (inst.op != Op::Intrinsic) latestCall_ = static_cast<Value>(body().insts.size());
  return append(inst, inst.op == Op::Intrinsic ? deriveFacts(body(), inst, facts_.data()) : Facts());
}

Value Folder::phi(Type type, const Facts& known) { return append({.op = Op::Phi, .type = type}, known); }

Value Folder::parameter(Inst inst, ir::Attributes attributes) {
  inst.op = Op::Param;
  inst.imm = function_->params.size();
  const Value value = keep(inst);
  function_->params.push_back({inst.type, attributes, value});
  return value;
}

Value Folder::evaluateConstant(const Inst& inst) {
  const std::span<const Value> operands = body().operands(inst);
  bool isSplat = true;
  for (const Value operand : operands) {
    if (!isConstant(operand) || bitsOf(operand) > 64) return ir::kNoValue;
    isSplat = isSplat && def(operand).op == Op::Const;
  }
  const auto evaluateLane = [&](unsigned lane) {
    std::array<i64, 3> numbers{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Inst& operand = def(operands[i]);
      numbers[i] = (operand.op == Op::Const ? operand : def(body().operands(operand)[lane])).constant();
    }
    const std::optional<i64> number = evaluate(inst, bitsOf(operands[0]), numbers);
    return number ? constant(isSplat ? inst.type : inst.type.element(), *number) : ir::kNoValue;
  };
  if (isSplat) return evaluateLane(0);

  std::vector<Value> lanes(inst.type.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    lanes[lane] = evaluateLane(lane);
    if (lanes[lane] == ir::kNoValue) return ir::kNoValue;
  }
  return vector(inst.type, lanes);
}

bool Folder::isKept(const Inst& inst) const {
  Type key = inst.type;
  switch (inst.op) {
    case Op::Store: key = typeOf(inst.args[1]); [[fallthrough]];
    case Op::Load: {
      const unsigned bits = inst.memoryBits != 0 ? inst.memoryBits : key.totalBits();
      const unsigned needed = std::min<unsigned>(bits, 8U << legality_.sufficientAlignLog2);
      if (!isPowerOfTwo(bits) || u64{8} << inst.alignLog2 < needed) return false;
      break;
    }
    case Op::ExtractElement:
    case Op::InsertElement:
      if (def(body().operands(inst).back()).op != Op::Const) return false;
      [[fallthrough]];
    case Op::ICmp:
    case Op::FCmp:
    case Op::Reduce:
    case Op::SignBits: key = typeOf(inst.args[0]); break;
    case Op::Pair:
    case Op::Low:
    case Op::High: return true;
    case Op::Bitcast:
      if (!legality_.isLegal(key) || !legality_.isLegal(typeOf(inst.args[0]))) return false;
      break;
    case Op::Select:
      if (key.isVector() != typeOf(inst.args[0]).isVector()) return false;
      break;
    default: break;
  }
  return legality_.keeps(inst.op, key);
}

/// Whether it works on integers and floats alone. The folds know no pointers or aggregates.
bool Folder::isArithmetic(const Inst& inst) const {
  const auto isNumber = [](Type type) { return type.isInt() || type.isFloat(); };
  return isNumber(inst.type) &&
         std::ranges::all_of(body().operands(inst), [&](Value value) { return isNumber(typeOf(value)); });
}

Value Folder::emit(Inst inst) {
  if (editor_ && !isArithmetic(inst)) {
    const Value combined = editor_->combine(inst);
    return combined != ir::kNoValue ? combined : keep(inst);
  }
  const unsigned count = info(inst.op).operands;
  if (hasTrait(inst.op, ir::kLanewise)) {
    // Each use of undef could see another value, which the folds below do not expect.
    for (unsigned i = 0; i < count; ++i) {
      if (def(inst.args[i]).op != Op::Undef) continue;
      if (inst.op == Op::Select && i != 0 && def(inst.args[3 - i]).op != Op::Undef) return inst.args[3 - i];
      inst.args[i] = constant(typeOf(inst.args[i]), 0);
    }
    if (isConstant(inst.args[0])) {
      if (const Value folded = evaluateConstant(inst); folded != ir::kNoValue) return folded;
      if (inst.op == Op::ICmp) inst.aux = static_cast<u8>(swapped(inst.cond()));
      if (inst.op == Op::ICmp || hasTrait(inst.op, ir::kCommutative)) std::swap(inst.args[0], inst.args[1]);
    }
  }
  if (const Value combined = editor_ ? editor_->combine(inst) : ir::kNoValue; combined != ir::kNoValue)
    return combined;
  if (const Value folded = applyRules(inst); folded != ir::kNoValue) return folded;
  if (hasTarget() && !isKept(inst)) {
    if (const Value expanded = expander_->expand(*this, inst); expanded != ir::kNoValue) return expanded;
  }
  return keep(inst);
}

Flagged Folder::emitFlagged(Inst inst) {
  auto& [a, b, carry] = inst.args;
  const bool hasCarry = inst.op == Op::AddCarry || inst.op == Op::SubBorrow;
  for (Value& operand : function_->operands(inst)) {
    if (def(operand).op == Op::Undef) operand = constant(typeOf(operand), 0);
  }
  if (isConstant(a) && hasTrait(inst.op, ir::kCommutative)) std::swap(a, b);
  const auto noFlag = [&] { return constant(inst.type.isVector() ? inst.type : ir::kI1, 0); };
  if (hasCarry && isZero(b) && isZero(carry)) return {a, noFlag()};
  const bool isFixed = isConstant(a) && isConstant(b) && (!hasCarry || isConstant(carry));
  const bool cannotCarry = inst.op == Op::AddCarry && isNonNegative(a) && isNonNegative(b);
  if (cannotCarry && (isZero(carry) || isZero(a) || !legality_.keeps(inst.op, inst.type))) {
    return {isZero(carry) ? add(a, b) : add(add(a, b), resize(carry, inst.type)), noFlag()};
  }
  return legality_.keeps(inst.op, inst.type) && !isFixed ? keepFlagged(inst)
                                                         : expander_->expandFlagged(*this, inst);
}

}  // namespace lockstep::opt
