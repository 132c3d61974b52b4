#include <algorithm>

#include "isel/lower/floats.h"
#include "isel/lower/lowering.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel::lower {

using ir::Intrinsic;

namespace {

/// Whether the C library of SPARC or MIPS has functions that serve this format.
bool isInGuestLibm(const Traits& traits, Type type) {
  return traits.hasLibm && (type.bits() <= 64 || (type.bits() == 128 && traits.quadAbi != QuadAbi::Integer));
}

}  // namespace

/// Calls the C library for each lane. The first argument has the float `type`.
Value Lowering::callMaths(std::string_view name, Type type, const Values& arguments) {
  if (!f_.traits().hasCLibrary && (!f_.traits().hasLibm || type.bits() == 80))
    unsupported(cat("the C library's ", name));
  const Type scalar = type.bits() == 16 ? ir::kF32 : type.element();
  Values lanes;
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    Values inputs;
    std::vector<Type> types;
    for (const Value argument : arguments) {
      Value input = f_.typeOf(argument).isVector() ? f_.extract(argument, lane) : argument;
      const bool isCount = name == "ldexp" && !inputs.empty();
      if (isCount && f_.bitsOf(input) > 32)
        input = f_.binary(Op::SMin, f_.binary(Op::SMax, input, -0x10000), 0x10000);
      if (isCount) input = f_.resize(input, ir::kI32, true);
      inputs.push_back(
          isCount || scalar == type.element() ? input : Floats(f_, type.element()).convertTo(scalar, input));
      types.push_back(isCount ? ir::kI32 : scalar);
    }
    operands_.assign(1, f_.global(library::maths(name, scalar.bits()), f_.traits().addressType()));
    callAttributes_.assign(1, {});
    const bool fits = findResultPieces(scalar, {}, source(), ir::CallConv::C);
    const Value memory = fits ? ir::kNoValue : newSlot(scalar, 1, 3, 0);
    if (memory != ir::kNoValue) {
      operands_.push_back(memory);
      callAttributes_.push_back({.flags = ir::kStructRet, .detail = scalar.bits() / 8});
    }
    for (std::size_t i = 0; i < inputs.size(); ++i)
      appendArgument(inputs[i], types[i], {types[i].isInt() ? u16{ir::kSignExt} : u16{0}});
    f_.keepList({.op = Op::Call, .imm = static_cast<u32>(operands_.size() - 1)}, operands_, callAttributes_);
    const Value result =
        memory != ir::kNoValue ? f_.load(lowered(scalar), {memory, 0, 3}) : receiveResult({scalar});
    lanes.push_back(scalar == type.element() ? result : Floats(f_, scalar).convertTo(type.element(), result));
  }
  return type.isVector() ? f_.vector(lowered(type), lanes) : lanes[0];
}

Value Lowering::roundInCurrentMode(Type type, Value a, bool raisesInexact) {
  const Traits& traits = f_.traits();
  Floats floats(f_, type);
  // A kernel has no way to change the mode.
  if (traits.isGpu) return floats.round(a, Rounding::Nearest);
  if (traits.keeps(Op::FRound, ir::kF64))
    return floats.round(a, raisesInexact ? Rounding::Current : Rounding::CurrentQuietly);
  return isInGuestLibm(traits, type) ? callMaths(raisesInexact ? "rint" : "nearbyint", type, {a})
                                     : floats.round(a, Rounding::Nearest);
}

Value Lowering::lowerFloatOperation(const Inst& inst) {
  const auto [a, b, unused] = translated(inst).args;
  const bool makesFloat = inst.op == Op::SIToFP || inst.op == Op::UIToFP;
  Floats floats(f_, makesFloat ? inst.type : source().typeOf(inst.args[0]), inst.flags);
  switch (inst.op) {
    case Op::FCmp: return floats.compare(static_cast<ir::FloatCond>(inst.aux), a, b);
    case Op::FPExt:
    case Op::FPTrunc: return floats.convertTo(inst.type, a);
    case Op::SIToFP:
    case Op::UIToFP: return floats.fromInteger(a, inst.op == Op::SIToFP);
    case Op::FPToSI:
    case Op::FPToUI: return floats.toInteger(a, inst.type, inst.op == Op::FPToSI);
    case Op::FRem:
      return floats.isNative() && f_.traits().hasCLibrary ? callMaths("fmod", inst.type, {a, b})
                                                          : floats.operateInSoftware(inst.op, {a, b});
    default: return floats.operate(inst.op, {a, b});
  }
}

/// Square and multiply, in the order that C compilers' runtimes use.
Value Lowering::raiseToPower(Type type, Value base, Value power) {
  Floats floats(f_, type);
  ir::Builder& builder = f_.builder();
  const std::array starts = {f_.unary(Op::Abs, power), base, floats.powerOfTwo(0)};
  const std::array blocks = {builder.currentBlock(), builder.addBlock()};
  builder.br(blocks[1]);
  builder.setBlock(blocks[1]);
  const std::array phis = {f_.phi(f_.typeOf(power)), f_.phi(floats.type()), f_.phi(floats.type())};
  const Value isOdd = f_.resize(phis[0], ir::kI1);
  const std::array next = {f_.lshr(phis[0], 1), floats.operate(Op::FMul, {phis[1], phis[1]}),
                           f_.select(isOdd, floats.operate(Op::FMul, {phis[2], phis[1]}), phis[2])};
  for (std::size_t i = 0; i < phis.size(); ++i)
    builder.setIncoming(phis[i], std::array{starts[i], next[i]}, blocks);
  const BlockId after = builder.addBlock();
  builder.condBr(f_.icmp(Cond::Ne, next[0], 0), blocks[1], after);
  builder.setBlock(after);
  const Value isNegative = f_.icmp(Cond::Slt, power, 0);
  return f_.select(isNegative, floats.operate(Op::FDiv, {starts[2], next[2]}), next[2]);
}

Value Lowering::lowerFloatReduction(const Inst& inst, const Values& arguments) {
  const Intrinsic id = intrinsicOf(inst);
  const Value vector = arguments.back();
  Floats floats(f_, inst.type);
  const bool hasStart = arguments.size() == 2;
  const Op op = id == Intrinsic::ReduceFAdd ? Op::FAdd : Op::FMul;
  Value result = hasStart ? arguments[0] : f_.extract(vector, 0);
  for (unsigned lane = hasStart ? 0 : 1; lane < f_.typeOf(vector).lanes(); ++lane) {
    const Value next = f_.extract(vector, lane);
    const bool spreadsNan = id == Intrinsic::ReduceFMinimum || id == Intrinsic::ReduceFMaximum;
    const bool isMinimum = id == Intrinsic::ReduceFMin || id == Intrinsic::ReduceFMinimum;
    result = hasStart ? floats.operate(op, {result, next})
                      : floats.extreme(result, next, isMinimum, spreadsNan, spreadsNan);
  }
  return result;
}

std::array<Value, 2> Lowering::lowerFloatPair(const Inst& inst, const Values& arguments) {
  const std::vector<Type>& types = module_.types[inst.type].members;
  const auto part = [&](Intrinsic id, Type type) {
    return Inst{.op = Op::Intrinsic, .type = type, .args = inst.args, .imm = static_cast<u32>(id)};
  };
  if (intrinsicOf(inst) == Intrinsic::SinCos) {
    return {lowerFloatIntrinsic(part(Intrinsic::Sin, types[0]), arguments),
            lowerFloatIntrinsic(part(Intrinsic::Cos, types[1]), arguments)};
  }
  if (intrinsicOf(inst) == Intrinsic::Frexp) {
    return {lowerGpuFloatIntrinsic(part(Intrinsic::FrexpMantissa, types[0]), arguments),
            lowerGpuFloatIntrinsic(part(Intrinsic::FrexpExponent, types[1]), arguments)};
  }
  constexpr int kInfinities = 0x204;
  Floats floats(f_, types[0]);
  const Value x = arguments[0];
  const Value whole = floats.round(x, Rounding::TowardZero);
  const Value isInfinite = floats.isInClass(x, kInfinities);
  const Value rest = floats.operate(Op::FSub, {x, whole});
  return {floats.copySign(f_.select(isInfinite, f_.constant(floats.type(), 0), rest), x), whole};
}

Value Lowering::lowerFloatIntrinsic(const Inst& inst, const Values& arguments) {
  const Intrinsic id = intrinsicOf(inst);
  const Type type = source().typeOf(source().arguments(inst)[0]);
  if ((info(id).traits & ir::kFromLibm) != 0)
    return f_.traits().isGpu ? lowerMathsOnGpu(id, type, arguments)
                             : callMaths(info(id).spelling, type, arguments);
  if (info(id).signature[0] == 'e') return lowerFloatReduction(inst, arguments);

  Floats floats(f_, type, inst.flags);
  std::array<Value, 3> operands{};
  std::ranges::copy(arguments, operands.begin());
  const auto [a, b, c] = operands;
  const bool fuses = f_.traits().keeps(Op::Fma, floats.type());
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
      if (const Value taken = floats.tryOnTarget({.id = id, .type = type, .from = type, .args = operands});
          taken != ir::kNoValue)
        return taken;
      return fuses && !lacksFma(source().attrs)
                 ? floats.operate(Op::Fma, operands)
                 : floats.operate(Op::FAdd, {floats.operate(Op::FMul, {a, b}), c});
    case Intrinsic::Fma:
      if (fuses) return floats.operate(Op::Fma, operands);
      // The library's follows the rounding mode, which a guest in memory cannot set.
      if (f_.traits().hasCLibrary ? floats.isNative()
                                  : f_.traits().linking != ir::Linking::InMemory && type.bits() > 16 &&
                                        isInGuestLibm(f_.traits(), type))
        return callMaths("fma", type, arguments);
      return floats.operateInSoftware(Op::Fma, operands);
    case Intrinsic::LRound:
    case Intrinsic::LLRound: return floats.toInteger(floats.roundAwayFromZero(a), inst.type, true);
    case Intrinsic::Rint:
    case Intrinsic::NearbyInt: return roundInCurrentMode(type, a, id == Intrinsic::Rint);
    case Intrinsic::LRint:
    case Intrinsic::LLRint: return floats.toInteger(roundInCurrentMode(type, a, true), inst.type, true);
    case Intrinsic::FPToSISat:
    case Intrinsic::FPToUISat: return floats.toIntegerSaturating(a, inst.type, id == Intrinsic::FPToSISat);
    case Intrinsic::IsFPClass: return floats.isInClass(a, f_.def(b).constant());
    case Intrinsic::PowI: return raiseToPower(type, a, b);
    default: return floats.round(a, Rounding::Nearest);
  }
}

}  // namespace lockstep::isel::lower
