#include "jit/support/strings.h"
#include "sim/reference/addresses.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/bfloats.h"
#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

namespace {

/// A scalar operand of a vector operation serves every lane.
const Lane& laneAt(ConstLanes lanes, std::size_t i) { return lanes[lanes.size() == 1 ? 0 : i]; }

Lane frozen(const Lane& lane) {
  if (lane.poison) return Lane::anything(lane.width(), Doubt::Choice);
  return lane.doubt == Doubt::Undef ? Lane(lane.bits, lane.unknown, Doubt::Choice) : lane;
}

/// The `sub` that gives the 32 bits at `offset` in the constant `value`, if one does.
const Inst* differenceAt(const ir::Module& module, const ir::TypeLayout& layout, Value value, u64 offset) {
  const ir::Body& body = module.constants;
  const Inst& inst = body[value];
  if (inst.op == Op::Aggregate && inst.type.isAggregate()) {
    const std::span<const Value> members = body.operands(inst);
    for (std::size_t i = members.size(); i-- > 0;) {
      const u64 start = layout.memberOffset(inst.type, i);
      if (start <= offset) return differenceAt(module, layout, members[i], offset - start);
    }
  }
  if (offset != 0 || inst.type != ir::kI32) return nullptr;
  const Inst& wide = inst.op == Op::Trunc ? body[inst.args[0]] : inst;
  return wide.op == Op::Sub ? &wide : nullptr;
}

}  // namespace

u64 Evaluator::firstLaneOf(Type aggregate, u64 member) const {
  const ir::CompositeType& composite = module_.types[aggregate];
  if (composite.kind == Type::Kind::Array) return member * laneCount(composite.members[0]);
  u64 lanes = 0;
  for (u64 i = 0; i < member; ++i) lanes += laneCount(composite.members[i]);
  return lanes;
}

ConstLanes Evaluator::constantOf(Code& code, Value value) {
  std::vector<Lane>& known = code.constants[ir::index(value)];
  if (!known.empty()) return known;
  const Inst& inst = (*code.body)[value];
  if (laneCount(inst.type) > kMaxLanes) notSupported(cat("values of more than ", kMaxLanes, " elements"));
  std::vector<Lane> lanes(laneCount(inst.type));
  if (inst.op <= Op::Aggregate) {
    evaluateLiteral(code, inst, lanes);
  } else {
    evaluate({&code, nullptr}, inst, lanes);
  }
  known = std::move(lanes);
  return known;
}

Lane Evaluator::addressOfGlobal(ir::GlobalId id) {
  const ir::Global& global = module_.globals[id];
  if (global.kind == ir::Global::Kind::Alias) {
    if (!global.unsupported.empty()) notSupported(global.unsupported);
    if (!global.isIfunc) return constantOf(moduleConstants_, global.initializer)[0];
  }
  return Lane::address(isDynamicLocal(global) ? dynamicLocal_ : id + 1, global.addressSpace,
                       Integer(layout_.data().pointerBits(global.addressSpace), 0));
}

void Evaluator::evaluateLiteral(Code& code, const Inst& inst, Lanes out) {
  const ir::Body& body = *code.body;
  auto next = out.begin();
  switch (inst.op) {
    case Op::Const: {
      const unsigned width = layout_.data().scalarBits(inst.type);
      std::ranges::fill(out, Lane(Integer::fromSigned(width, inst.constant())));
      break;
    }
    case Op::WideConst:
      std::ranges::fill(out, Lane(Integer::fromWords(inst.type.bits(), body.words(inst))));
      break;
    case Op::Bytes:
      for (const char byte : body.bytes(inst)) *next++ = Lane(Integer(8, static_cast<u8>(byte)));
      break;
    case Op::Global: out[0] = addressOfGlobal(inst.imm); break;
    case Op::BlockAddress:
      out[0] =
          Lane::address(labels_.at({inst.imm, inst.constant()}), 0, Integer(layout_.data().pointerBits(), 0));
      break;
    case Op::Aggregate:
      for (const Value member : body.operands(inst))
        next = std::ranges::copy(constantOf(code, member), next).out;
      break;
    default:
      forEachPart(inst.type, 0, [&](Type part, u64) {
        const unsigned width = layout_.data().scalarBits(part);
        const Lane lane = inst.op == Op::Zero    ? Lane(Integer(width, 0))
                          : inst.op == Op::Undef ? Lane::anything(width, Doubt::Undef)
                                                 : Lane::poisonous(width);
        next = std::fill_n(next, part.lanes(), lane);
      });
  }
}

Lane Evaluator::choose(const Lane& condition, const Lane& ifTrue, const Lane& ifFalse) const {
  if (condition.isKnown()) return condition.bits.isZero() ? ifFalse : ifTrue;
  if (condition.poison) return Lane::poisonous(ifTrue.width(), condition.doubt);
  return either(memory_.number(ifTrue), memory_.number(ifFalse), memory_.number(condition).doubt);
}

Lane Evaluator::evaluateLane(const Inst& inst, const Lane& a, const Lane& b, const Lane& c) {
  const bool hasAddress = a.object != kNoObject || b.object != kNoObject;
  // Unknown bits that are not undef are the same at each use of one value.
  const bool cancels = &a == &b && !a.poison && a.doubt != Doubt::None && a.doubt != Doubt::Undef;
  switch (inst.op) {
    case Op::Sub:
    case Op::Xor:
      if (cancels) return Lane(a.bits.with(0));
      [[fallthrough]];
    case Op::Add:
    case Op::Mul:
    case Op::UDiv:
    case Op::SDiv:
    case Op::URem:
    case Op::SRem:
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
    case Op::And:
    case Op::Or:
      return hasAddress ? binaryOnAddresses(memory_, inst.op, inst.flags, a, b)
                        : binary(inst.op, inst.flags, a, b);
    case Op::ICmp:
      if (cancels) return compare(inst.cond(), 0, Lane(a.bits), Lane(a.bits));
      // Only a null pointer is a number that a program has reason to compare with an address.
      if (platform_.settlesChoices && hasAddress && isEquality(inst.cond()) && (a.isKnown() || b.isKnown()))
        return Lane::boolean(inst.cond() == ir::Cond::Ne);
      return hasAddress ? compareAddresses(memory_, inst.cond(), inst.flags, a, b)
                        : compare(inst.cond(), inst.flags, a, b);
    case Op::Select: {
      // Versions of LLVM differ on whether the flags also speak of the operand that is not chosen.
      Lane chosen = choose(a, b, c);
      // A compiler may fuse the select and its comparison into a min or max, which flushes denormals.
      if (inst.type.isFloat() && floats_.mayFlush(chosen.bits)) chosen = floats_.orFlushed(chosen);
      chosen = underFastMath(inst.flags, chosen);
      const auto breaksPromise = [&](const Lane& arm) {
        return !arm.poison && underFastMath(inst.flags, arm).poison;
      };
      const bool isOpen =
          (inst.flags & kValueFlags) != 0 && !chosen.poison && (breaksPromise(b) || breaksPromise(c));
      if (isOpen) return Lane::poisonous(b.width(), Doubt::Choice);
      return chosen;
    }
    case Op::FNeg:
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv:
    case Op::FRem:
    case Op::FCmp:
    case Op::FPTrunc:
    case Op::FPExt:
    case Op::FPToUI:
    case Op::FPToSI:
    case Op::UIToFP:
    case Op::SIToFP: return floats_.instruction(inst, memory_.number(a), memory_.number(b));
    case Op::Freeze: return frozen(a);
    case Op::Trunc:
      if (hasAddress && inst.flags == 0) return resizeAddress(memory_, a, inst.type.bits());
      [[fallthrough]];
    case Op::ZExt:
    case Op::SExt: return convert(inst.op, inst.flags, memory_.number(a), inst.type.bits());
    case Op::PtrToInt:
    case Op::IntToPtr: return resizeAddress(memory_, a, layout_.data().scalarBits(inst.type));
    case Op::AddrSpaceCast:
      if (platform_.settlesChoices && a.isKnown())
        return Lane(a.bits.zext(layout_.data().scalarBits(inst.type)));
      return castAddressSpace(memory_, a, inst.type.addressSpace());
    default: notSupported(cat("the instruction ", spelling(inst.op)));
  }
}

void Evaluator::evaluate(Scope scope, const Inst& inst, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const std::span<const Value> operands = body.operands(inst);
  if (hasTrait(inst.op, ir::kLanewise)) {
    const ConstLanes a = valueOf(scope, operands[0]);
    const ConstLanes b = operands.size() > 1 ? valueOf(scope, operands[1]) : a;
    const ConstLanes c = operands.size() > 2 ? valueOf(scope, operands[2]) : a;
    // A constant's value is kept for later runs.
    const auto each = choices_ && scope.lanes ? &Evaluator::evaluateWithChoices : &Evaluator::evaluateLane;
    const Type from = body.typeOf(operands[0]);
    if (!from.isBfloat() && !inst.type.isBfloat()) {
      for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = (this->*each)(inst, laneAt(a, i), laneAt(b, i), laneAt(c, i));
      return;
    }
    Inst onNumbers = inst;
    onNumbers.type = formatOf(inst.type);
    const auto number = [&](ConstLanes lanes, std::size_t position, std::size_t i) {
      return inFormat(position < operands.size() ? body.typeOf(operands[position]) : from,
                      memory_.number(laneAt(lanes, i)));
    };
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] =
          asStored(inst.type, (this->*each)(onNumbers, number(a, 0, i), number(b, 1, i), number(c, 2, i)));
    return;
  }
  switch (inst.op) {
    case Op::Bitcast: {
      const ConstLanes source = valueOf(scope, operands[0]);
      if (source.size() == out.size()) {
        std::ranges::copy(source, out.begin());
        break;
      }
      std::vector<Lane> numbers;
      numbers.reserve(source.size());
      for (const Lane& lane : source) numbers.push_back(memory_.number(lane));
      regroup(numbers, out, inst.type.bits(), layout_.data().bigEndian());
      break;
    }
    case Op::ExtractElement:
    case Op::InsertElement: evaluateElementAccess(scope, inst, out); break;
    case Op::Shuffle: {
      const ConstLanes first = valueOf(scope, operands[0]);
      const ConstLanes second = valueOf(scope, operands[1]);
      const i32 count = first.size();
      std::ranges::transform(body.shuffleMask(inst), out.begin(), [&](i32 pick) {
        return pick < 0       ? Lane::poisonous(first[0].width())
               : pick < count ? first[pick]
                              : second[pick - count];
      });
      break;
    }
    case Op::ExtractValue: {
      const u64 first = firstLaneOf(body.typeOf(operands[0]), inst.imm);
      std::ranges::copy(valueOf(scope, operands[0]).subspan(first, out.size()), out.begin());
      break;
    }
    case Op::InsertValue:
      std::ranges::copy(valueOf(scope, operands[0]), out.begin());
      std::ranges::copy(valueOf(scope, operands[1]), out.begin() + firstLaneOf(inst.type, inst.imm));
      break;
    case Op::Gep: evaluateGep(scope, inst, out); break;
    default: notSupported(cat("the instruction ", spelling(inst.op)));
  }
}

void Evaluator::evaluateElementAccess(Scope scope, const Inst& inst, Lanes out) {
  const bool inserts = inst.op == Op::InsertElement;
  const ConstLanes vector = valueOf(scope, inst.args[0]);
  const Lane position = memory_.number(valueOf(scope, inst.args[inserts ? 2 : 1])[0]);
  if (!position.isKnown() || position.bits.clamped() >= vector.size()) {
    std::ranges::fill(out, Lane::poisonous(vector[0].width(), position.doubt));
  } else if (inserts) {
    std::ranges::copy(vector, out.begin());
    out[position.bits.low()] = valueOf(scope, inst.args[1])[0];
  } else {
    out[0] = vector[position.bits.low()];
  }
}

void Evaluator::evaluateGep(Scope scope, const Inst& inst, Lanes out) {
  const std::span<const Value> operands = scope.code->body->operands(inst);
  // A lane cannot hold the distance between two objects. So for `llvm.load.relative`, which adds a constant
  // table's entry `to - from` to a pointer into the same object as `from`, look at how the entry was written.
  const auto followRelative = [&]() -> std::optional<Lane> {
    if (operands.size() != 2 || inst.immType() != ir::kI8 || inst.flags != 0 || out.size() != 1) return {};
    const Inst& load = (*scope.code->body)[operands[1]];
    if (load.op != Op::Load || load.type != ir::kI32 ||
        valueOf(scope, operands[1])[0].doubt != Doubt::Address)
      return {};
    const Lane& entry = valueOf(scope, load.args[0])[0];
    const Object& table = memory_[entry.object];
    if (table.kind != Object::Kind::Variable || !table.readOnly) return {};
    const Inst* difference =
        differenceAt(module_, layout_, module_.globals[table.index].initializer, entry.bits.low());
    if (!difference) return {};
    const Lane to = constantOf(moduleConstants_, difference->args[0])[0];
    const Lane from = constantOf(moduleConstants_, difference->args[1])[0];
    const Lane& base = valueOf(scope, operands[0])[0];
    if (to.object == kNoObject || from.object == kNoObject || from.object != base.object ||
        from.space != base.space || to.space != base.space)
      return {};
    const i64 offset = signExtend((to.bits - from.bits).low() + base.bits.low(), 32);
    return Lane::address(to.object, to.space, Integer(base.width(), offset));
  };
  if (std::optional<Lane> target = followRelative()) {
    out[0] = std::move(*target);
    return;
  }
  for (std::size_t lane = 0; lane < out.size(); ++lane) {
    Lane pointer = laneAt(valueOf(scope, operands[0]), lane);
    Type type = inst.immType();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const Lane& index = laneAt(valueOf(scope, operands[i]), lane);
      if (i > 1 && type.kind() == Type::Kind::Struct) {
        const u64 field = index.bits.low();
        pointer =
            advance(memory_, pointer, Lane(Integer(64, 1)), layout_.memberOffset(type, field), inst.flags);
        type = module_.types[type].members[field];
        continue;
      }
      if (i > 1) type = type.isVector() ? type.element() : module_.types[type].members[0];
      pointer = advance(memory_, pointer, index, layout_.allocSize(type), inst.flags);
    }
    out[lane] = std::move(pointer);
  }
}

}  // namespace lockstep::reference
