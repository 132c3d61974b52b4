#include "sim/reference/float_unit.h"

#include "sim/reference/arithmetic.h"
#include "sim/reference/ieee.h"

namespace lockstep::reference {

using ieee::Format;
using ieee::isNan;
using ieee::Rounding;
using ir::Op;
using enum ir::Intrinsic;

namespace {

constexpr unsigned kMaxOpenBits = 2;
constexpr u64 kRelaxedUnits = 3;
constexpr std::size_t kMaxRemembered = 1 << 16;
constexpr std::size_t kMaxProductsAlike = 8;

/// The same in every format, so that it survives fpext.
u128 magnitudeOf(const Integer& number) {
  const Integer wide = ieee::convert(ieee::absolute(number), 128);
  return u128{wide.lshr(64).low()} << 64 | wide.low();
}

/// Values that stand for all that the lane may have; none if there are too many. Of a NaN, only whether it
/// signals can matter.
std::vector<Integer> candidatesOf(const Lane& lane) {
  std::vector<Integer> values{lane.bits};
  Integer open = lane.unknown;
  if (isNan(lane.bits)) open = open & Format(lane.width()).quietBit();
  if (open.popcount() > kMaxOpenBits) return {};
  for (; !open.isZero(); open = open & (open - open.with(1))) {
    for (std::size_t i = values.size(); i-- > 0;) values.push_back(values[i] | (open & -open));
  }
  if (!std::ranges::all_of(values, ieee::isCanonical)) return {};
  return values;
}

Lane eitherOf(const Lane& a, const Lane& b) {
  return a.poison && b.poison && a.doubt == b.doubt ? a : either(a, b, Doubt::Choice);
}

Lane withSign(const Lane& magnitude, const Lane& sign, u16 flags) {
  const Lane top(Integer::signBit(sign.width()));
  const Lane value = underFastMath(flags, magnitude);
  if (value.width() == 80 && candidatesOf(value).empty())
    return unspecified(flags, std::array{value, sign}, 80);
  return underFastMath(flags, binary(Op::Or, 0, binary(Op::And, 0, value, Lane(~top.bits)),
                                     binary(Op::And, 0, underFastMath(flags, sign), top)));
}

/// One bit of a `FloatCond`.
unsigned relation(const Integer& a, const Integer& b) {
  if (isNan(a) || isNan(b)) return static_cast<u8>(ir::FloatCond::Uno);
  if (a == b || (ieee::isZero(a) && ieee::isZero(b))) return static_cast<u8>(ir::FloatCond::Oeq);
  return static_cast<u8>(ieee::precedes(a, b) ? ir::FloatCond::Olt : ir::FloatCond::Ogt);
}

/// Its bit in the mask of `is.fpclass`: two kinds of NaN, and then the numbers in ascending order.
unsigned classOf(const Integer& a) {
  if (isNan(a)) return ieee::isSignalling(a) ? 0 : 1;
  const unsigned size = ieee::isZero(a)                        ? 0
                        : Format(a.width()).exponentOf(a) == 0 ? 1
                        : ieee::isInfinite(a)                  ? 3
                                                               : 2;
  return a.isNegative() ? 5 - size : 6 + size;
}

Lane extremum(ir::Intrinsic id, std::span<const Integer> in) {
  const bool isLax = id == MinNum || id == MaxNum;
  const Integer& a = in[0];
  const Integer& b = in[1];
  if (isNan(a) || isNan(b)) {
    Lane nan = resultOf(isNan(a) ? a : b, in);
    if (id == Minimum || id == Maximum || (isNan(a) && isNan(b))) return nan;
    const Lane number(isNan(a) ? b : a);
    return isLax && std::ranges::any_of(in, ieee::isSignalling) ? eitherOf(nan, number) : number;
  }
  if (isLax && ieee::isZero(a) && ieee::isZero(b)) return eitherOf(Lane(a), Lane(b));
  const bool wantsLess = id == MinNum || id == Minimum || id == MinimumNum;
  return Lane(ieee::precedes(a, b) == wantsLess ? a : b);
}

Integer saturated(const Integer& a, bool isSigned, unsigned width) {
  if (isNan(a)) return {width, 0};
  const Integer least = isSigned ? Integer::signBit(width) : Integer(width, 0);
  return ieee::toInteger(a, Rounding::ToZero, isSigned, width).value_or(a.isNegative() ? least : ~least);
}

Rounding roundingOf(ir::Intrinsic id) {
  switch (id) {
    case Floor: return Rounding::Down;
    case Ceil: return Rounding::Up;
    case FTrunc: return Rounding::ToZero;
    case Round:
    case LRound:
    case LLRound: return Rounding::TiesAway;
    default: return Rounding::TiesToEven;
  }
}

/// Whether a sum or product is exact in every order, as it is for small integers.
bool ignoresOrder(Op op, std::span<const Lane> lanes) {
  const Format format(lanes[0].width());
  const u128 limit = u128{1} << std::min(format.fractionBits, 32U);
  u128 bound = 1;
  return std::ranges::all_of(lanes, [&](const Lane& lane) {
    if (!lane.isKnown() || !ieee::isCanonical(lane.bits)) return false;
    const Integer size = ieee::absolute(lane.bits);
    const std::optional<Integer> whole = ieee::toInteger(size, Rounding::ToZero, false, 64);
    if (!whole || ieee::fromInteger(*whole, false, format.width) != size) return false;
    bound = op == Op::FAdd ? bound + whole->low() : bound * std::max<u64>(whole->low(), 1);
    return bound <= limit;
  });
}

}  // namespace

// A NaN's sign and payload are free. It is quiet, unless an operand that signals is passed on.
Lane resultOf(const Integer& number, std::span<const Integer> operands) {
  if (!isNan(number)) return Lane(number);
  const Format format(number.width());
  const Integer fixed =
      std::ranges::any_of(operands, ieee::isSignalling) ? format.infinity() : format.quietNan();
  return {fixed, ~fixed, Doubt::Choice};
}

Lane unspecified(u16 flags, std::span<const Lane> operands, unsigned width) {
  Doubt why = Doubt::None;
  bool poison = false;
  for (const Lane& operand : operands) {
    why = worse(why, operand.doubt);
    poison |= operand.poison;
  }
  if (poison) return Lane::poisonous(width, why);
  why = worse(why, Doubt::Choice);
  return (flags & (ir::kNoNans | ir::kNoInfs)) != 0 ? Lane::poisonous(width, why)
                                                    : Lane::anything(width, why);
}

Lane underFastMath(u16 flags, const Lane& lane) {
  if ((flags & kValueFlags) == 0 || lane.poison) return lane;
  const std::vector<Integer> values = candidatesOf(lane);
  const auto breaksPromise = [&](const Integer& value) {
    return ((flags & ir::kNoNans) != 0 && isNan(value)) ||
           ((flags & ir::kNoInfs) != 0 && ieee::isInfinite(value));
  };
  if (values.empty()) return unspecified(flags, {&lane, 1}, lane.width());
  if (std::ranges::all_of(values, breaksPromise)) return Lane::poisonous(lane.width());
  if (std::ranges::any_of(values, breaksPromise)) return Lane::poisonous(lane.width(), lane.doubt);
  if ((flags & ir::kNoSignedZeros) == 0 || std::ranges::none_of(values, ieee::isZero)) return lane;
  return {lane.bits, lane.unknown | Integer::signBit(lane.width()), worse(lane.doubt, Doubt::Choice)};
}

Lane withoutClasses(u16 excluded, const Lane& lane) {
  if (lane.poison) return lane;
  const std::vector<Integer> values = candidatesOf(lane);
  const auto isExcluded = [&](const Integer& value) { return (excluded >> classOf(value) & 1) != 0; };
  if (values.empty()) return Lane::poisonous(lane.width(), worse(lane.doubt, Doubt::Choice));
  if (std::ranges::all_of(values, isExcluded)) return Lane::poisonous(lane.width());
  return std::ranges::any_of(values, isExcluded) ? Lane::poisonous(lane.width(), lane.doubt) : lane;
}

bool FloatUnit::mayBeRewritten(u16 flags, const Integer& operand) const {
  return (flags & ir::kInexactMath) != 0 && (forgotSome_ || rewritable_.contains(magnitudeOf(operand)));
}

bool FloatUnit::mayFlush(const Integer& number) const {
  return flushes(number.width()) && Format(number.width()).exponentOf(number) == 0 && !ieee::isZero(number);
}

/// What rounds up to the least normal number may have been flushed before.
Lane FloatUnit::orFlushed(const Lane& result) const {
  if (!flushes(result.width()) || result.poison) return result;
  const Integer size = ieee::absolute(result.bits);
  if (Format(size.width()).pack(1, size.with(0)).ult(size)) return result;
  const Lane either = eitherOf(result, Lane(result.bits ^ size));
  return flushesAny_ && !size.isZero() ? eitherOf(either, Lane(size.with(0))) : either;
}

Lane FloatUnit::forAll(u16 flags, std::span<const Lane> operands, unsigned width,
                       const Operation& operation) {
  std::array<Integer, 3> chosen;
  const Numbers numbers = std::span(chosen).first(operands.size());
  const auto isPlain = [&](const Lane& lane) {
    return lane.isKnown() && ieee::isCanonical(lane.bits) && !mayFlush(lane.bits);
  };
  if ((flags & (kValueFlags | ir::kInexactMath)) == 0 && std::ranges::all_of(operands, isPlain)) {
    std::ranges::transform(operands, chosen.begin(), &Lane::bits);
    return operation(numbers);
  }

  std::vector<Lane> given;
  std::vector<std::vector<Integer>> choices;
  std::size_t combinations = 1;
  Doubt why = Doubt::Choice;
  for (const Lane& operand : operands) {
    const Lane& lane = given.emplace_back(underFastMath(flags, operand));
    std::vector<Integer>& values = choices.emplace_back(candidatesOf(lane));
    for (std::size_t i = values.size(); i-- > 0;) {
      if (!mayFlush(values[i])) continue;
      values.push_back(values[i] & Integer::signBit(lane.width()));
      if (flushesAny_ && values[i].isNegative()) values.emplace_back(lane.width(), 0);
    }
    const auto isLoose = [&](const Integer& value) { return mayBeRewritten(flags, value); };
    combinations *= lane.poison || std::ranges::any_of(values, isLoose) ? 0 : values.size();
    why = worse(why, lane.doubt);
  }
  if (combinations == 0) return unspecified(flags, given, width);
  Lane merged;
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    for (std::size_t i = 0, rest = combination; i < choices.size(); rest /= choices[i++].size())
      chosen[i] = choices[i][rest % choices[i].size()];
    merged = combination == 0 ? operation(numbers) : eitherOf(merged, operation(numbers));
  }
  if (merged.doubt != Doubt::None) merged.doubt = why;
  return merged;
}

Lane FloatUnit::compute(u16 flags, std::span<const Lane> operands, unsigned width,
                        const Operation& operation) {
  Lane result = underFastMath(flags, orFlushed(forAll(flags, operands, width, operation)));
  if (invertsQuietBit_ && !result.poison && !result.isKnown() && isNan(result.bits))
    result = eitherOf(result, Lane(result.bits & ~Format(width).quietBit()));
  if ((flags & ir::kInexactMath) == 0 || result.poison) return result;
  forgotSome_ |= rewritable_.size() > kMaxRemembered;
  if (forgotSome_) return result;
  for (const Integer& value : candidatesOf(result)) rewritable_.insert(magnitudeOf(value));
  return result;
}

void FloatUnit::noteProduct(const Integer& a, const Integer& b, const Integer& rounded) {
  const auto isSpecial = [](const Integer& x) { return isNan(x) || ieee::isInfinite(x) || ieee::isZero(x); };
  forgotSome_ |= products_.size() > kMaxRemembered;
  if (forgotSome_ || isSpecial(a) || isSpecial(b)) return;
  std::vector<Product>& alike = products_[magnitudeOf(rounded)];
  const Product product{ieee::absolute(a), ieee::absolute(b)};
  if (alike.size() <= kMaxProductsAlike && std::ranges::find(alike, product) == alike.end())
    alike.push_back(product);
}

Lane FloatUnit::add(const Integer& a, const Integer& b, bool mayFuse) const {
  const std::array operands{a, b};
  Lane sum = resultOf(ieee::arithmetic(Op::FAdd, a, b), operands);
  if (!mayFuse || isNan(a) || isNan(b)) return sum;
  if (forgotSome_) return Lane::anything(a.width(), Doubt::Choice);
  for (const unsigned i : {0, 1}) {
    const auto alike = products_.find(magnitudeOf(operands[i]));
    if (alike == products_.end()) continue;
    if (alike->second.size() > kMaxProductsAlike) return Lane::anything(a.width(), Doubt::Choice);
    for (const auto& [left, right] : alike->second) {
      const Integer factor = operands[i].isNegative() ? ieee::negated(left) : left;
      sum = eitherOf(sum, resultOf(ieee::fusedMultiplyAdd(factor, right, operands[1 - i]), operands));
    }
  }
  return sum;
}

Lane FloatUnit::arithmetic(Op op, u16 flags, const Lane& a, const Lane& b) {
  const std::array operands{a, b};
  if ((flags & ir::kInexactMath) != 0 && (op == Op::FDiv || op == Op::FRem))
    return unspecified(flags, operands, a.width());
  const bool contracts = (flags & ir::kContract) != 0;
  return compute(flags, operands, a.width(), [&](Numbers in) {
    if (op == Op::FAdd || op == Op::FSub)
      return add(in[0], op == Op::FSub ? ieee::negated(in[1]) : in[1], contracts);
    const Integer result = ieee::arithmetic(op, in[0], in[1]);
    if (op == Op::FMul && contracts) noteProduct(in[0], in[1], result);
    if ((flags & ir::kRelaxed) != 0 && !isNan(result)) return approximately(result, kRelaxedUnits);
    return resultOf(result, in);
  });
}

Lane FloatUnit::multiplyAdd(bool mustFuse, u16 flags, std::span<const Lane> operands) {
  return compute(flags, operands, operands[0].width(), [&](Numbers in) {
    Lane fused = resultOf(ieee::fusedMultiplyAdd(in[0], in[1], in[2]), in);
    if (mustFuse || std::ranges::any_of(in, isNan)) return fused;
    const Integer product = ieee::arithmetic(Op::FMul, in[0], in[1]);
    if (underFastMath(flags, Lane(product)).poison) return Lane::poisonous(product.width(), Doubt::Choice);
    if (mayFlush(product) || mayFlush(product - product.with(1)))
      fused = eitherOf(fused, add(product & Integer::signBit(product.width()), in[2], false));
    return eitherOf(fused, add(product, in[2], (flags & ir::kContract) != 0));
  });
}

Lane FloatUnit::instruction(const ir::Inst& inst, const Lane& a, const Lane& b) {
  const unsigned width = inst.type.bits();
  switch (inst.op) {
    case Op::FNeg: return withSign(a, binary(Op::Xor, 0, a, Lane(Integer::signBit(width))), inst.flags);
    case Op::FCmp:
      return forAll(inst.flags, std::array{a, b}, 1,
                    [&](Numbers in) { return Lane::boolean((inst.aux & relation(in[0], in[1])) != 0); });
    case Op::FPTrunc:
    case Op::FPExt:
      return compute(inst.flags, {&a, 1}, width, [&](Numbers in) {
        Lane exact = resultOf(ieee::convert(in[0], width), in);
        if (!inst.has(ir::kInexactMath) || width >= 32) return exact;
        // It may go by way of a float, and so be rounded twice.
        return eitherOf(exact, resultOf(ieee::convert(ieee::convert(in[0], 32), width), in));
      });
    case Op::FPToUI:
    case Op::FPToSI:
      // What is not known may be out of range.
      return forAll(ir::kNoNans, {&a, 1}, width, [&](Numbers in) {
        const std::optional<Integer> value =
            ieee::toInteger(in[0], Rounding::ToZero, inst.op == Op::FPToSI, width);
        return value ? Lane(*value) : Lane::poisonous(width);
      });
    case Op::UIToFP:
    case Op::SIToFP:
      if (inst.has(ir::kNonNeg) && a.largest().isNegative()) return Lane::poisonous(width, a.doubt);
      if (!a.isKnown()) return unspecified(inst.flags, {&a, 1}, width);
      return underFastMath(inst.flags, Lane(ieee::fromInteger(a.bits, inst.op == Op::SIToFP, width)));
    default: return arithmetic(inst.op, inst.flags, a, b);
  }
}

Lane FloatUnit::intrinsic(ir::Intrinsic id, u16 flags, std::span<const Lane> operands, unsigned width) {
  if ((info(id).traits & ir::kGpu) != 0) return gpuIntrinsic(id, flags, operands, width);
  if ((info(id).traits & ir::kFromLibm) != 0 || id == PowI)
    return libraryFunction(id, flags, operands, width);
  const bool approximates = (flags & ir::kInexactMath) != 0;
  switch (id) {
    case FAbs: return withSign(operands[0], Lane(Integer(width, 0)), flags);
    case CopySign: return withSign(operands[0], operands[1], flags);
    case Sqrt:
      if (approximates) break;
      return compute(flags, operands, width, [&](Numbers in) {
        const Integer exact = ieee::squareRoot(in[0]);
        return (flags & ir::kRelaxed) != 0 && !isNan(exact) ? approximately(exact, kRelaxedUnits)
                                                            : resultOf(exact, in);
      });
    case Canonicalize: return compute(flags, operands, width, [](Numbers in) { return resultOf(in[0], in); });
    case Floor:
    case Ceil:
    case FTrunc:
    case Rint:
    case NearbyInt:
    case Round:
    case RoundEven:
      return compute(flags, operands, width,
                     [&](Numbers in) { return resultOf(ieee::roundToIntegral(in[0], roundingOf(id)), in); });
    case MinNum:
    case MaxNum:
    case Minimum:
    case Maximum:
    case MinimumNum:
    case MaximumNum: return compute(flags, operands, width, [&](Numbers in) { return extremum(id, in); });
    case Fma:
    case FMulAdd: return multiplyAdd(id == Fma && !approximates, flags, operands);
    case LRound:
    case LLRound:
    case LRint:
    case LLRint:
      return forAll(flags, operands, width, [&](Numbers in) {
        const std::optional<Integer> value = ieee::toInteger(in[0], roundingOf(id), true, width);
        return value ? Lane(*value) : Lane::anything(width, Doubt::Choice);
      });
    case FPToSISat:
    case FPToUISat:
      return forAll(flags, operands, width,
                    [&](Numbers in) { return Lane(saturated(in[0], id == FPToSISat, width)); });
    case IsFPClass: {
      const Integer& mask = definite(operands[1], "a class mask");
      return forAll(flags, operands.first(1), 1,
                    [&](Numbers in) { return Lane::boolean(mask.bit(classOf(in[0]))); });
    }
    default: break;
  }
  return unspecified(flags, operands, width);
}

std::pair<Lane, Lane> FloatUnit::pair(ir::Intrinsic id, u16 flags, const Lane& operand, unsigned width) {
  const auto apply = [&](ir::Intrinsic part, unsigned bits) {
    return intrinsic(part, flags, {&operand, 1}, bits);
  };
  if (id == SinCos) return {apply(Sin, width), apply(Cos, width)};
  if (id == Frexp) return {apply(FrexpMantissa, operand.width()), apply(FrexpExponent, width)};
  const Lane fraction = compute(flags, {&operand, 1}, width, [&](Numbers in) {
    if (isNan(in[0])) return resultOf(in[0], in);
    const Integer size = ieee::absolute(in[0]);
    const Integer rest =
        ieee::isInfinite(size)
            ? size.with(0)
            : ieee::arithmetic(Op::FSub, size, ieee::roundToIntegral(size, Rounding::ToZero));
    return resultOf(in[0].isNegative() ? ieee::negated(rest) : rest, in);
  });
  return {fraction, apply(FTrunc, width)};
}

Lane FloatUnit::reduce(ir::Intrinsic id, u16 flags, std::span<const Lane> lanes) {
  const unsigned width = lanes[0].width();
  const Op op = id == ReduceFAdd ? Op::FAdd : id == ReduceFMul ? Op::FMul : Op::None;
  const ir::Intrinsic choice = id == ReduceFMin       ? MinNum
                               : id == ReduceFMax     ? MaxNum
                               : id == ReduceFMinimum ? Minimum
                                                      : Maximum;
  // The order is free for reassoc and for the extrema. A NaN that signals may take any one operand with it.
  const auto maySignal = [](const Lane& lane) {
    return std::ranges::any_of(candidatesOf(lane), ieee::isSignalling);
  };
  const auto isLoose = [&](const Lane& lane) { return mayBeRewritten(flags, lane.bits); };
  const bool isOpen = op == Op::None
                          ? (id == ReduceFMin || id == ReduceFMax) && std::ranges::any_of(lanes, maySignal)
                          : (flags & ir::kInexactMath) != 0 &&
                                (!ignoresOrder(op, lanes) || std::ranges::any_of(lanes, isLoose));
  if (isOpen) return unspecified(flags, lanes, width);

  const u16 stepFlags = flags & ~ir::kInexactMath;
  Lane total = intrinsic(Canonicalize, stepFlags, lanes.first(1), width);
  for (const Lane& lane : lanes.subspan(1)) {
    total = op == Op::None ? intrinsic(choice, stepFlags, std::array{total, lane}, width)
                           : arithmetic(op, stepFlags, total, lane);
  }
  return intrinsic(Canonicalize, flags, {&total, 1}, width);
}

}  // namespace lockstep::reference
