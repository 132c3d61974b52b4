// A constrained operation is the plain one between pins: assembly without instructions, which hides its
// operands and keeps its result. So it runs once, where it was written, in the rounding mode that holds
// there, and raises its exceptions even if nothing uses it. The metadata on rounding only states that mode.
#include "jit/upgrade/calls.h"

namespace lockstep::upgrade {
namespace {

using namespace ir;

Value pinned(Builder& builder, Value value, Type type) {
  Inst pin{.op = Op::Asm, .aux = 1, .flags = kVolatile, .type = type, .imm = 0};
  builder.setOperandList(pin, {&value, 1});
  return builder.append(pin);
}

Value pinned(Builder& builder, Value value) { return pinned(builder, value, builder.body().typeOf(value)); }

Value compared(Builder& builder, FloatCond cond, Value a, Value b) {
  return pinned(builder,
                builder.append({.op = Op::FCmp, .aux = static_cast<u8>(cond), .type = kI1, .args = {a, b}}));
}

/// Lane by lane, since a vector's compares may signal where a scalar's are quiet.
Value compare(Builder& builder, FloatCond cond, bool signals, Value a, Value b) {
  const Type type = builder.body().typeOf(a);
  if (type.isVector()) {
    Value lanes = builder.poison(type.withElement(kI1));
    for (unsigned i = 0; i < type.lanes(); ++i) {
      const Value lane = builder.constant(kI32, i);
      const Value left = builder.extractElement(a, lane);
      const Value right = builder.extractElement(b, lane);
      lanes = builder.insertElement(lanes, compare(builder, cond, signals, left, right), lane);
    }
    return lanes;
  }
  if (signals) {
    // Infinity times zero is invalid.
    const Value zero = builder.constant(kF32, 0);
    const Value isUnordered = compared(builder, FloatCond::Uno, a, b);
    const Value factor =
        pinned(builder, builder.select(isUnordered, builder.constant(kF32, 0x7f800000), zero));
    pinned(builder, builder.binary(Op::FMul, factor, pinned(builder, zero)));
  }
  return compared(builder, cond, a, b);
}

Value zeroIf(Builder& builder, Value condition, Value a) {
  return pinned(builder, builder.select(condition, builder.zero(builder.body().typeOf(a)), a));
}

/// The plain operation converts twice and picks one result, so the other would raise exceptions.
Value toUnsignedWord(Builder& builder, Value a) {
  const Type type = builder.body().typeOf(a);
  const Value top = builder.constant(kI64, INT64_MIN);
  const Value limit = builder.unary(Op::FNeg, type, builder.unary(Op::SIToFP, type, top));
  const Value isLarge = compared(builder, FloatCond::Oge, a, limit);
  const Value excess = pinned(builder, builder.select(isLarge, limit, builder.constant(type, 0)));
  const Value low = builder.unary(Op::FPToSI, kI64, builder.binary(Op::FSub, a, excess));
  return builder.binary(Op::Xor, low, builder.select(isLarge, top, builder.constant(kI64, 0)));
}

/// The plain operation orders its operands, which is invalid for a NaN, so it gets zeros in their place.
Value extreme(Builder& builder, Intrinsic id, Value a, Value b) {
  const Type type = builder.body().typeOf(a);
  const Value hasNan = compare(builder, FloatCond::Uno, false, a, b);
  const Value startsWithNan = compare(builder, FloatCond::Uno, false, a, a);
  const bool spreadsNan = id == Intrinsic::Minimum || id == Intrinsic::Maximum;
  const Value ifNan = builder.select(startsWithNan, spreadsNan ? a : b, spreadsNan ? b : a);
  const std::array numbers{zeroIf(builder, hasNan, a), zeroIf(builder, hasNan, b)};
  return builder.select(hasNan, ifNan, builder.intrinsic(id, type, numbers));
}

/// The plain operation subtracts and adds, which raises nothing only for a number that has a fraction.
Value roundAwayFromZero(Builder& builder, Value a) {
  const Type type = builder.body().typeOf(a);
  const Value whole = builder.intrinsic(Intrinsic::FTrunc, type, {&a, 1});
  const Value isWhole = compare(builder, FloatCond::Ueq, false, a, whole);
  const Value rounded = builder.intrinsic(Intrinsic::Round, type, std::array{zeroIf(builder, isWhole, a)});
  return builder.select(isWhole, whole, rounded);
}

/// Operands that do not suit the intrinsic are left for the verifier.
Value callIntrinsic(const Call& call, Intrinsic id, std::span<const Value> operands) {
  using enum Intrinsic;
  Builder& builder = call.builder;
  const bool isExtreme = id == MinNum || id == MaxNum || id == Minimum || id == Maximum;
  if (isExtreme && call.result.isFloat() && call.types == std::vector{call.result, call.result})
    return extreme(builder, id, operands[0], operands[1]);
  if (operands.size() == 1 && call.types[0].isFloat()) {
    if (id == Round && call.result == call.types[0]) return roundAwayFromZero(builder, operands[0]);
    if (id == LRound || id == LLRound)
      return builder.intrinsic(id == LRound ? LRint : LLRint, call.result,
                               std::array{roundAwayFromZero(builder, operands[0])});
  }
  return builder.intrinsic(id, call.result, operands);
}

}  // namespace

std::optional<Value> respellConstrained(const IntrinsicMeaning& meaning, const Call& call) {
  Builder& builder = call.builder;
  const Op op = meaning.op;
  const auto isNumber = [](Type type) { return type.isInt() || type.isFloat(); };
  if (!isNumber(call.result) || (op != Op::Intrinsic && call.arguments.size() != info(op).operands))
    return {};
  std::vector<Value> operands;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!isNumber(call.types[i])) return {};
    operands.push_back(pinned(builder, call.arguments[i], call.types[i]));
  }
  if (op == Op::Intrinsic) return pinned(builder, callIntrinsic(call, meaning.id, operands));
  const Type type = call.types[0];
  if (op == Op::FCmp) {
    if (call.words.empty() || call.result != type.withElement(kI1) || call.types[1] != type) return {};
    for (u8 cond = 0; cond <= static_cast<u8>(FloatCond::True); ++cond) {
      if (spelling(FloatCond{cond}) == call.words[0])
        return compare(builder, FloatCond{cond}, meaning.respelling == Respelling::SignallingCompare,
                       operands[0], operands[1]);
    }
    return {};
  }
  if (op == Op::FPToUI && call.result == kI64 && (type == kF32 || type == kF64))
    return pinned(builder, toUnsignedWord(builder, operands[0]));
  operands.resize(2);
  return pinned(builder, builder.append({.op = op, .type = call.result, .args = {operands[0], operands[1]}}));
}

}  // namespace lockstep::upgrade
