#include "isel/lower/float_instructions.h"

#include <algorithm>

#include "isel/legalise/floats.h"
#include "isel/legalise/library_calls.h"
#include "isel/lower/gpu_floats.h"
#include "jit/ir/attributes.h"

namespace lockstep::isel::lower {
namespace {

using ir::Intrinsic;

Value roundInCurrentMode(Folder& f, Type type, Value a, bool raisesInexact) {
  Floats floats(f, type);
  if (f.legality().keeps(Op::FRound, ir::kF64))
    return floats.round(a, raisesInexact ? Rounding::Current : Rounding::CurrentQuietly);
  // Only the C library can change the mode from its default.
  return hasMathsFor(f, type) ? callMaths(f, raisesInexact ? "rint" : "nearbyint", type, {&a, 1})
                              : floats.round(a, Rounding::Nearest);
}

/// Square and multiply, in the order that C compilers' runtimes use.
Value raiseToPower(Folder& f, Type type, Value base, Value power) {
  Floats floats(f, type);
  ir::Builder& builder = f.builder();
  const std::array starts = {f.unary(Op::Abs, power), base, floats.powerOfTwo(0)};
  const std::array blocks = {builder.currentBlock(), builder.addBlock()};
  builder.br(blocks[1]);
  builder.setBlock(blocks[1]);
  const std::array phis = {f.phi(f.typeOf(power)), f.phi(floats.type()), f.phi(floats.type())};
  const Value isOdd = f.resize(phis[0], ir::kI1);
  const std::array next = {f.lshr(phis[0], 1), floats.operate(Op::FMul, {phis[1], phis[1]}),
                           f.select(isOdd, floats.operate(Op::FMul, {phis[2], phis[1]}), phis[2])};
  for (std::size_t i = 0; i < phis.size(); ++i)
    builder.setIncoming(phis[i], std::array{starts[i], next[i]}, blocks);
  const BlockId after = builder.addBlock();
  builder.condBr(f.icmp(Cond::Ne, next[0], 0), blocks[1], after);
  builder.setBlock(after);
  const Value isNegative = f.icmp(Cond::Slt, power, 0);
  return f.select(isNegative, floats.operate(Op::FDiv, {starts[2], next[2]}), next[2]);
}

Value lowerFloatReduction(Folder& f, const Inst& inst, const Values& arguments) {
  const Intrinsic id = intrinsicOf(inst);
  const Value vector = arguments.back();
  Floats floats(f, inst.type);
  const bool hasStart = arguments.size() == 2;
  const Op op = id == Intrinsic::ReduceFAdd ? Op::FAdd : Op::FMul;
  Value result = hasStart ? arguments[0] : f.extract(vector, 0);
  for (unsigned lane = hasStart ? 0 : 1; lane < f.typeOf(vector).lanes(); ++lane) {
    const Value next = f.extract(vector, lane);
    const bool spreadsNan = id == Intrinsic::ReduceFMinimum || id == Intrinsic::ReduceFMaximum;
    const bool isMinimum = id == Intrinsic::ReduceFMin || id == Intrinsic::ReduceFMinimum;
    result = hasStart ? floats.operate(op, {result, next})
                      : floats.extreme(result, next, isMinimum, spreadsNan, spreadsNan);
  }
  return result;
}

}  // namespace

Value lowerFloatOperation(Context& c, const Inst& inst) {
  Folder& f = c.folder();
  const auto [a, b, unused] = c.translated(inst).args;
  const bool makesFloat = inst.op == Op::SIToFP || inst.op == Op::UIToFP;
  Floats floats(f, makesFloat ? inst.type : c.source().typeOf(inst.args[0]), inst.flags);
  switch (inst.op) {
    case Op::FCmp: return floats.compare(static_cast<ir::FloatCond>(inst.aux), a, b);
    case Op::FPExt:
    case Op::FPTrunc: return floats.convertTo(inst.type, a);
    case Op::SIToFP:
    case Op::UIToFP: return floats.fromInteger(a, inst.op == Op::SIToFP);
    case Op::FPToSI:
    case Op::FPToUI: return floats.toInteger(a, inst.type, inst.op == Op::FPToSI);
    default: return floats.operate(inst.op, {a, b});
  }
}

Value lowerMaths(Context& c, Intrinsic id, Type type, const Values& arguments) {
  return c.environment.cLibrary == CLibrary::None ? approximateMaths(c, id, type, arguments)
                                                  : callMaths(c.folder(), info(id).spelling, type, arguments);
}

Value lowerFloatIntrinsic(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const Intrinsic id = intrinsicOf(inst);
  const Type type = c.source().typeOf(c.source().arguments(inst)[0]);
  if ((info(id).traits & ir::kFromLibm) != 0) return lowerMaths(c, id, type, arguments);
  if (info(id).signature[0] == 'e') return lowerFloatReduction(f, inst, arguments);

  Floats floats(f, type, inst.flags);
  std::array<Value, 3> operands{};
  std::ranges::copy(arguments, operands.begin());
  const auto [a, b, addend] = operands;
  const bool fuses = f.legality().keeps(Op::Fma, floats.type());
  switch (id) {
    case Intrinsic::FAbs: return floats.operate(Op::FAbs, operands);
    case Intrinsic::Sqrt: return floats.operate(Op::FSqrt, operands);
    case Intrinsic::Floor: return floats.round(a, Rounding::Down);
    case Intrinsic::Ceil: return floats.round(a, Rounding::Up);
    case Intrinsic::FTrunc: return floats.round(a, Rounding::TowardZero);
    case Intrinsic::Round: return floats.roundAwayFromZero(a);
    case Intrinsic::Canonicalize: return floats.operate(Op::FMul, {a, floats.powerOfTwo(0)});
    case Intrinsic::CopySign: return floats.copySign(a, b);
    case Intrinsic::MinNum:
    case Intrinsic::MaxNum: return floats.extreme(a, b, id == Intrinsic::MinNum, false, false);
    case Intrinsic::Minimum:
    case Intrinsic::Maximum: return floats.extreme(a, b, id == Intrinsic::Minimum, true, true);
    case Intrinsic::MinimumNum:
    case Intrinsic::MaximumNum: return floats.extreme(a, b, id == Intrinsic::MinimumNum, false, true);
    case Intrinsic::FMulAdd:
      if (const Value made = floats.tryIntrinsic(id, type, operands); made != ir::kNoValue) return made;
      return fuses && !lacksFma(c.source().attrs)
                 ? floats.operate(Op::Fma, operands)
                 : floats.operate(Op::FAdd, {floats.operate(Op::FMul, {a, b}), addend});
    case Intrinsic::Fma: return floats.operate(Op::Fma, operands);
    case Intrinsic::LRound:
    case Intrinsic::LLRound: return floats.toInteger(floats.roundAwayFromZero(a), inst.type, true);
    case Intrinsic::Rint:
    case Intrinsic::NearbyInt: return roundInCurrentMode(f, type, a, id == Intrinsic::Rint);
    case Intrinsic::LRint:
    case Intrinsic::LLRint: return floats.toInteger(roundInCurrentMode(f, type, a, true), inst.type, true);
    case Intrinsic::FPToSISat:
    case Intrinsic::FPToUISat: return floats.toIntegerSaturating(a, inst.type, id == Intrinsic::FPToSISat);
    case Intrinsic::IsFPClass: return floats.isInClass(a, f.def(b).constant());
    case Intrinsic::PowI: return raiseToPower(f, type, a, b);
    default: return floats.round(a, Rounding::Nearest);
  }
}

std::array<Value, 2> lowerFloatPair(Context& c, const Inst& inst, const Values& arguments) {
  Folder& f = c.folder();
  const std::vector<Type>& types = c.module.types[inst.type].members;
  const auto part = [&](Intrinsic id, Type type) {
    return Inst{.op = Op::Intrinsic, .type = type, .args = inst.args, .imm = static_cast<u32>(id)};
  };
  if (intrinsicOf(inst) == Intrinsic::SinCos) {
    return {lowerFloatIntrinsic(c, part(Intrinsic::Sin, types[0]), arguments),
            lowerFloatIntrinsic(c, part(Intrinsic::Cos, types[1]), arguments)};
  }
  if (intrinsicOf(inst) == Intrinsic::Frexp) {
    return {lowerGpuFloatIntrinsic(c, part(Intrinsic::FrexpMantissa, types[0]), arguments),
            lowerGpuFloatIntrinsic(c, part(Intrinsic::FrexpExponent, types[1]), arguments)};
  }
  constexpr int kInfinities = 0x204;
  Floats floats(f, types[0]);
  const Value x = arguments[0];
  const Value whole = floats.round(x, Rounding::TowardZero);
  const Value isInfinite = floats.isInClass(x, kInfinities);
  const Value rest = floats.operate(Op::FSub, {x, whole});
  return {floats.copySign(f.select(isInfinite, f.constant(floats.type(), 0), rest), x), whole};
}

}  // namespace lockstep::isel::lower
