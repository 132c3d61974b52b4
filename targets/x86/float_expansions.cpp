// The float operations that SSE lacks. x86_fp80 has the x87 unit, half is computed as float, and fp128 and
// the conversions of 128-bit integers call the routines that clang's code calls. So all follow the rounding
// mode and raise exceptions.
#include "isel/legalise/carriers.h"
#include "isel/legalise/floats.h"
#include "jit/library/library.h"
#include "jit/support/strings.h"
#include "targets/x86/convention.h"
#include "targets/x86/expansions.h"

namespace lockstep::targets::x86 {
namespace {

using ir::FloatCond;
using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using isel::FloatOperation;
using isel::Floats;
using opt::Folder;

constexpr Type kHalf = Type::floating(16);
constexpr Type kQuad = Type::floating(128);

/// GCC's name for a format.
std::string_view modeOf(Type type) {
  if (type.isInt()) return type.bits() == 64 ? "di" : "ti";
  switch (type.bits()) {
    case 16: return "hf";
    case 32: return "sf";
    case 64: return "df";
    case 80: return "xf";
    default: return "tf";
  }
}

std::string_view mathsName(Op op, u8 aux) {
  switch (op) {
    case Op::FSqrt: return "sqrt";
    case Op::Fma: return "fma";
    case Op::FRem: return "fmod";
    default: return std::array{"roundeven", "floor", "ceil", "trunc", "rint", "nearbyint"}[aux];
  }
}

/// Calls `routine` for each lane. The operands all have the type `from`; both types are as the IR spells
/// them.
Value call(Folder& f, ir::GlobalId routine, Type result, Type from, std::array<Value, 3> operands) {
  const auto lowered = [&](Type type) { return f.legality().loweredNumber(type); };
  const auto carrier = [&](Type type) { return isel::carrierOf(f, type).type; };
  const auto recast = [&](Value value, Type type) {
    if (f.typeOf(value) == type) return value;
    const Value bits = f.bitcast(value, Type::integer(f.typeOf(value).totalBits()));
    return f.bitcast(f.resize(bits, Type::integer(type.totalBits())), type);
  };
  opt::Values lanes(from.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    opt::Values list{f.global(routine, ir::kI64)};
    for (const Value operand : operands) {
      if (operand != ir::kNoValue)
        list.push_back(recast(from.isVector() ? f.extract(operand, lane) : operand, carrier(from.element())));
    }
    f.keepList({.op = Op::Call, .imm = static_cast<u32>(list.size() - 1)}, list,
               std::vector<ir::Attributes>(list.size()));
    lanes[lane] =
        recast(f.keep({.op = Op::CallResult, .type = carrier(result.element())}), lowered(result.element()));
  }
  return from.isVector() ? f.vector(lowered(result), lanes) : lanes[0];
}

Value convertFloat(Folder& f, Type to, Type from, Value a) {
  const bool extends = to.bits() > from.bits();
  if (to.bits() + from.bits() == 16 + 32 && f.legality().keeps(Op::FPTrunc, ir::kI16))
    return f.cast(extends ? Op::FPExt : Op::FPTrunc, Floats(f, to).type(), a);
  return call(f, library::libgcc(cat(extends ? "extend" : "trunc", modeOf(from), modeOf(to), '2')), to, from,
              {a});
}

Value convertInteger(Folder& f, const FloatOperation& operation) {
  const bool makesFloat = operation.type.isFloat();
  const bool isSigned = operation.op == Op::SIToFP || operation.op == Op::FPToSI;
  const Type integer = makesFloat ? operation.from : operation.type;
  if (integer.bits() > 128) return ir::kNoValue;
  const Type wide = integer.withIntBits(integer.bits() <= 64 ? 64 : 128);
  if (makesFloat) {
    const ir::GlobalId routine =
        library::libgcc(cat(isSigned ? "float" : "floatun", modeOf(wide), modeOf(operation.type)));
    return call(f, routine, operation.type, wide, {f.resize(operation.args[0], wide, isSigned)});
  }
  const ir::GlobalId routine =
      library::libgcc(cat(isSigned ? "fix" : "fixuns", modeOf(operation.from), modeOf(wide)));
  return f.resize(call(f, routine, wide, operation.from, operation.args), integer);
}

/// A float has more than twice a half's digits, so rounding to it first changes no sum, product, quotient or
/// root. Nor does rounding an fma to a double: one that is inexact there is far from any tie.
Value computeWithHalves(Folder& f, const FloatOperation& operation) {
  const Type singles = operation.from.withElement(ir::kF32);
  Floats floats(f, singles);
  const auto narrowed = [&](Value single) { return convertFloat(f, operation.type, singles, single); };
  if (operation.op == Op::FPTrunc) return convertFloat(f, operation.type, operation.from, operation.args[0]);
  if (operation.from.isInt())
    return narrowed(floats.fromInteger(operation.args[0], operation.op == Op::SIToFP));

  std::array operands = operation.args;
  for (Value& operand : operands) {
    if (operand != ir::kNoValue) operand = convertFloat(f, singles, operation.from, operand);
  }
  const auto [a, b, c] = operands;
  switch (operation.op) {
    case Op::FCmp: return floats.compare(static_cast<FloatCond>(operation.aux), a, b);
    case Op::FPExt: return operation.type == singles ? a : floats.convertTo(operation.type, a);
    case Op::FPToSI:
    case Op::FPToUI: return floats.toInteger(a, operation.type, operation.op == Op::FPToSI);
    case Op::FRem: return narrowed(call(f, library::maths("fmod", 32), singles, singles, operands));
    case Op::Fma: {
      const Type doubles = singles.withElement(ir::kF64);
      for (Value& operand : operands) operand = floats.convertTo(doubles, operand);
      const Value product = f.binary(Op::FMul, operands[0], operands[1]);
      return convertFloat(f, operation.type, doubles, f.binary(Op::FAdd, product, operands[2]));
    }
    default: return narrowed(floats.operate(operation.op, operands, operation.aux));
  }
}

/// Each routine's result compares with zero as its operands do, and fails that test if they are unordered.
Value compareQuads(Folder& f, const FloatOperation& operation, FloatCond cond) {
  const auto test = [&](std::string_view routine, ir::Cond holds) {
    const Type words = operation.from.withIntBits(32);
    const Value order = call(f, library::libgcc(routine), words, operation.from, operation.args);
    return f.emit({.op = Op::ICmp,
                   .aux = static_cast<u8>(holds),
                   .type = operation.type,
                   .args = {order, f.constant(words, 0)}});
  };
  switch (cond) {
    case FloatCond::Oeq: return test("eqtf2", ir::Cond::Eq);
    case FloatCond::Ogt: return test("gttf2", ir::Cond::Sgt);
    case FloatCond::Oge: return test("getf2", ir::Cond::Sge);
    case FloatCond::Olt: return test("lttf2", ir::Cond::Slt);
    case FloatCond::Ole: return test("letf2", ir::Cond::Sle);
    case FloatCond::Ord: return test("unordtf2", ir::Cond::Eq);
    case FloatCond::One: {
      const Value isOrdered = compareQuads(f, operation, FloatCond::Ord);
      return f.bitAnd(isOrdered, test("eqtf2", ir::Cond::Ne));
    }
    default: return f.bitNot(compareQuads(f, operation, static_cast<FloatCond>(static_cast<u8>(cond) ^ 15)));
  }
}

/// SSE has no predicate for `one` or `ueq`.
Value compareFloatVectors(Folder& f, Inst inst) {
  const auto cond = static_cast<ir::FloatCond>(inst.aux);
  if (cond != ir::FloatCond::One && cond != ir::FloatCond::Ueq) return f.keep(inst);
  const auto with = [&](ir::FloatCond part) {
    inst.aux = static_cast<u8>(part);
    return f.keep(inst);
  };
  const Value equal = with(ir::FloatCond::Oeq);
  const Value either = f.bitOr(equal, with(ir::FloatCond::Uno));
  return cond == ir::FloatCond::Ueq ? either : f.bitNot(either);
}

/// For an instruction that makes or takes a scalar x86_fp80. kNoValue if it has no expansion here.
Value expandExtended(Folder& f, const Inst& inst) {
  const Value a = inst.args[0];
  Floats floats(f, kExtended);
  switch (inst.op) {
    case Op::FRound:
      if (static_cast<isel::Rounding>(inst.aux) == isel::Rounding::Current) return f.keep(inst);
      return call(f, library::maths(mathsName(inst.op, inst.aux), kExtended.bits()), kExtended, kExtended,
                  {a});
    // Every 64-bit integer is exact in this format.
    case Op::UIToFP: {
      const Value wrapped = f.cast(Op::SIToFP, kExtended, a);
      return f.binary(
          Op::FAdd, wrapped,
          f.select(f.icmp(ir::Cond::Slt, a, 0), floats.powerOfTwo(static_cast<int>(f.bitsOf(a))), 0));
    }
    case Op::FPToUI: {
      const Value isLarge = floats.compare(FloatCond::Oge, a, floats.powerOfTwo(63));
      const Value rest = f.binary(Op::FSub, a, f.select(isLarge, floats.powerOfTwo(63), 0));
      const Value low = f.cast(Op::FPToSI, inst.type, rest);
      return f.bitXor(low, f.shl(f.resize(isLarge, inst.type), 63));
    }
    default: return ir::kNoValue;
  }
}

/// For floats that have registers.
Value expandInstruction(Folder& f, const Inst& inst) {
  const Type operand = f.typeOf(inst.args[0]);
  if (inst.op == Op::SIToFP || inst.op == Op::FPToSI) {
    const Type integer = inst.op == Op::SIToFP ? operand : inst.type;
    return !integer.isVector() || integer.bits() == 32 ? f.keep(inst) : ir::kNoValue;
  }
  if (inst.type == kExtended || operand == kExtended) return expandExtended(f, inst);
  const bool comparesVectors =
      inst.op == Op::FCmp && inst.type.isVector() && !isel::hasIllegalVector(f, inst);
  return comparesVectors ? compareFloatVectors(f, inst) : ir::kNoValue;
}

}  // namespace

Value Expansions::expandFloatOnTarget(Folder& f, const FloatOperation& operation) {
  if (operation.op == Op::Intrinsic) return ir::kNoValue;
  if (operation.hasInstructionForm(f.legality())) return expandInstruction(f, operation.asInstruction());
  if (operation.type.element() == kHalf || operation.from.element() == kHalf)
    return computeWithHalves(f, operation);
  switch (operation.op) {
    case Op::FPExt:
    case Op::FPTrunc: return convertFloat(f, operation.type, operation.from, operation.args[0]);
    case Op::SIToFP:
    case Op::UIToFP:
    case Op::FPToSI:
    case Op::FPToUI: return convertInteger(f, operation);
    case Op::FCmp: return compareQuads(f, operation, static_cast<FloatCond>(operation.aux));
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv:
      return call(f, library::libgcc(cat(spelling(operation.op).substr(1), "tf3")), operation.type,
                  operation.from, operation.args);
    default:
      if (operation.type.element() != kQuad) return ir::kNoValue;
      return call(f, library::maths(mathsName(operation.op, operation.aux), kQuad.bits()), operation.type,
                  operation.from, operation.args);
  }
}

}  // namespace lockstep::targets::x86
