#include "isel/legalise/soft_floats.h"

#include <algorithm>

#include "isel/legalise/floats.h"
#include "isel/legalise/library_calls.h"
#include "jit/library/library.h"

namespace lockstep::isel {
namespace {

using ir::kF32;
using ir::kF64;
using ir::kI32;
using ir::kI64;

constexpr Type kI128 = Type::integer(128);

/// One lane's operands, as integers.
using Inputs = std::array<Value, 3>;

Value call(Folder& f, std::string_view name, Type format, Type result,
           std::initializer_list<Value> arguments) {
  return callRoutine(f, library::softFloat(name, format.bits()), result, arguments);
}

/// Whether an i64 can be converted as two halves, by instructions on doubles.
bool convertsByHalves(const Folder& f, Type format, Type integer) {
  return f.legality().hasFloat(format.bits()) && f.legality().hasFloat(64) && integer.bits() <= 64;
}

/// Each half converts exactly to a double, so only their sum rounds. For a float, the bits that a double
/// would drop are first gathered in one sticky bit, so that rounding twice does no harm.
Value fromHalves(Folder& f, Type format, Value integer, bool isSigned) {
  Floats doubles(f, kF64);
  if (format == kF32) {
    const Value isLong = f.icmp(Cond::Uge, f.add(integer, isSigned ? i64{1} << 52 : 0), i64{1} << 53);
    const Value gathered = f.bitAnd(f.bitOr(integer, f.add(f.bitAnd(integer, 0x7ff), 0x7ff)), -0x800);
    return doubles.convertTo(format, fromHalves(f, kF64, f.select(isLong, gathered, integer), isSigned));
  }
  const Value high = doubles.fromInteger(f.resize(f.lshr(integer, 32), kI32), isSigned);
  const Value scaled = doubles.operate(Op::FMul, {high, doubles.powerOfTwo(32)});
  return doubles.operate(Op::FAdd, {scaled, doubles.fromInteger(f.resize(integer, kI32), false)});
}

Value toHalves(Folder& f, Type format, Value a, bool isSigned) {
  if (format == kF32) a = Floats(f, kF32).convertTo(kF64, a);
  Floats doubles(f, kF64);
  const auto scaled = [&](Value x, int exponent) {
    return doubles.operate(Op::FMul, {x, doubles.powerOfTwo(exponent)});
  };
  const Value magnitude = isSigned ? doubles.operate(Op::FAbs, {a}) : a;
  const Value high = doubles.toInteger(scaled(magnitude, -32), kI32, false);
  const Value rest = doubles.operate(Op::FSub, {magnitude, scaled(doubles.fromInteger(high, false), 32)});
  const Value low = f.resize(doubles.toInteger(rest, kI32, false), kI64);
  const Value whole = f.bitOr(f.shl(f.resize(high, kI64), 32), low);
  if (!isSigned) return whole;
  const Value negated = f.neg(whole);
  return f.select(doubles.compare(ir::FloatCond::Olt, a, f.constant(kF64, 0)), negated, whole);
}

Value fromInteger(Folder& f, Type format, Value integer, bool isSigned) {
  if (convertsByHalves(f, format, f.typeOf(integer)))
    return fromHalves(f, format, f.resize(integer, kI64, isSigned), isSigned);
  const unsigned bits = f.bitsOf(integer);
  const Value negative = isSigned ? f.icmp(Cond::Slt, integer, 0) : f.constant(ir::kI1, 0);
  Value magnitude = isSigned ? f.unary(Op::Abs, integer) : integer;
  Value dropped = f.constant(kI32, 0);
  if (bits > 128) {
    dropped = f.binary(Op::USubSat, bits - 128, f.resize(f.unary(Op::Ctlz, magnitude), kI32));
    const Value amount = f.resize(dropped, f.typeOf(magnitude));
    const Value kept = f.lshr(magnitude, amount);
    magnitude = f.bitOr(kept, f.resize(f.icmp(Cond::Ne, f.shl(kept, amount), magnitude), f.typeOf(kept)));
  }
  return call(f, "make", format, Type::integer(format.bits()),
              {negative, dropped, f.resize(magnitude, kI128)});
}

Value toInteger(Folder& f, Type format, Value a, Type integer, bool isSigned) {
  if (convertsByHalves(f, format, integer))
    return f.resize(toHalves(f, format, f.bitcast(a, format), isSigned), integer);
  const Type wide = Type::integer(std::max(integer.bits(), 128U));
  const Value exponent = call(f, "exponent", format, kI32, {a});
  const Value digits = call(f, "significand", format, wide, {a});
  const auto limited = [&](Value count) {
    return f.resize(f.binary(Op::UMin, f.binary(Op::SMax, count, 0), wide.bits() - 1), wide);
  };
  const Value raised = f.shl(digits, limited(exponent));
  const Value magnitude = f.resize(f.lshr(raised, limited(f.neg(exponent))), integer);
  const Value negative = f.icmp(Cond::Slt, a, 0);
  return f.select(negative, f.neg(magnitude), magnitude);
}

Value computeLane(Folder& f, const FloatOperation& operation, Inputs inputs) {
  const Type type = operation.type.element();
  const Type from = operation.from.element();
  const Value a = inputs[0];
  switch (operation.op) {
    case Op::FCmp:
      return f.icmp(Cond::Ne, f.bitAnd(call(f, "fcmp", from, kI32, {a, inputs[1]}), operation.aux), 0);
    case Op::FPExt:
    case Op::FPTrunc:
      return call(f, "make", type, Type::integer(type.bits()),
                  {f.icmp(Cond::Slt, a, 0), call(f, "exponent", from, kI32, {a}),
                   call(f, "significand", from, kI128, {a})});
    case Op::SIToFP:
    case Op::UIToFP: return fromInteger(f, type, a, operation.op == Op::SIToFP);
    case Op::FPToSI:
    case Op::FPToUI: return toInteger(f, from, a, type, operation.op == Op::FPToSI);
    default:
      if (operation.op == Op::FRound) inputs[1] = f.constant(kI32, operation.aux);
      return callRoutine(f, library::softFloat(spelling(operation.op), type.bits()),
                         Type::integer(type.bits()),
                         {inputs.begin(), std::ranges::find(inputs, ir::kNoValue)});
  }
}

}  // namespace

Value computeInSoftware(Folder& f, const FloatOperation& operation) {
  const auto [a, b, unused] = operation.args;
  if (operation.op == Op::FAbs || operation.op == Op::FNeg || operation.op == Op::FSub) {
    Floats floats(f, operation.type, operation.flags);
    if (operation.op == Op::FSub) return floats.operate(Op::FAdd, {a, floats.operate(Op::FNeg, {b})});
    if (operation.op == Op::FAbs) return f.bitcast(floats.magnitudeOf(a), floats.type());
    const Value bits = floats.bitsOf(a);
    return f.bitcast(f.bitXor(bits, f.bitNot(f.signedMaximum(floats.bitsType()))), floats.type());
  }

  const Type result = f.legality().loweredNumber(operation.type);
  Values lanes(result.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    Inputs inputs{};
    for (unsigned i = 0; i < 3 && operation.args[i] != ir::kNoValue; ++i) {
      const Value input = result.isVector() ? f.extract(operation.args[i], lane) : operation.args[i];
      inputs[i] = f.bitcast(input, Type::integer(f.bitsOf(input)));
    }
    lanes[lane] = f.bitcast(computeLane(f, operation, inputs), result.element());
  }
  return result.isVector() ? f.vector(result, lanes) : lanes[0];
}

}  // namespace lockstep::isel
