#include <cmath>
#include <optional>

#include "jit/opt/graph/combine.h"

namespace lockstep::opt {
namespace {

/// Numbers of this size neither overflow nor turn denormal in the tests for exactness below.
bool isModerate(double number) {
  return number == 0 || (std::abs(number) > 0x1p-120 && std::abs(number) < 0x1p120);
}

std::optional<double> numberIn(const Inst& inst) {
  if (inst.op != Op::Const || (inst.type.element() != ir::kF32 && inst.type.element() != ir::kF64))
    return std::nullopt;
  const bool isSingle = inst.type.bits() == 32;
  const double number = isSingle ? std::bit_cast<float>(static_cast<u32>(inst.constant()))
                                 : std::bit_cast<double>(inst.constant());
  // The host may take a denormal for zero.
  const bool isDenormal = number == 0 && (inst.constant() & lowMask(inst.type.bits() - 1)) != 0;
  return isModerate(number) && !isDenormal ? std::optional(number) : std::nullopt;
}

/// kNoValue if the type cannot hold it.
Value constantFor(Folder& f, Type type, double number) {
  if (!isModerate(number)) return kNoValue;
  if (type.element() == ir::kF64) return f.constant(type, std::bit_cast<i64>(number));
  const auto single = static_cast<float>(number);
  return type.element() == ir::kF32 && single == number ? f.constant(type, std::bit_cast<u32>(single))
                                                        : kNoValue;
}

std::optional<double> exactResult(Op op, double a, double b) {
  if (op == Op::FSub) return exactResult(Op::FAdd, a, -b);
  if (op == Op::FAdd) {
    // The sign of a sum of zero depends on the rounding mode.
    const double sum = a + b;
    const bool hasSureSign = sum != 0 || std::signbit(a) == std::signbit(b);
    return sum - a == b && sum - b == a && hasSureSign ? std::optional(sum) : std::nullopt;
  }
  // A number with at most 26 bits has an exact square.
  const auto isShort = [](double number) { return (std::bit_cast<u64>(number) & lowMask(27)) == 0; };
  if (op == Op::FMul) return isShort(a) && isShort(b) ? std::optional(a * b) : std::nullopt;
  if (b == 0) return std::nullopt;
  const double quotient = a / b;
  return isShort(quotient) && isShort(b) && quotient * b == a ? std::optional(quotient) : std::nullopt;
}

}  // namespace

Value combineFloats(Folder& f, const Inst& inst) {
  const Inst first = f.def(inst.args[0]);
  const std::optional<double> a = numberIn(first);
  const std::optional<double> b = numberIn(f.def(inst.args[1]));
  switch (inst.op) {
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv: {
      if (const auto exact = a && b ? exactResult(inst.op, *a, *b) : std::nullopt)
        return constantFor(f, inst.type, *exact);
      if ((inst.op == Op::FMul || inst.op == Op::FDiv) && b == 1) return inst.args[0];
      if (inst.op != Op::FDiv || !b || *b == 0 || (std::bit_cast<u64>(*b) & lowMask(52)) != 0)
        return kNoValue;
      return f.emit({.op = Op::FMul,
                     .flags = static_cast<u16>(inst.flags & ~ir::kRelaxed),
                     .type = inst.type,
                     .args = {inst.args[0], constantFor(f, inst.type, 1 / *b)}});
    }
    case Op::FNeg: return a ? constantFor(f, inst.type, -*a) : kNoValue;
    case Op::FPExt:
    case Op::FPTrunc: return a ? constantFor(f, inst.type, *a) : kNoValue;
    case Op::SIToFP:
    case Op::UIToFP: {
      const bool isExact = first.op == Op::Const && fitsSigned(first.constant(), 53) &&
                           (inst.op == Op::SIToFP || first.constant() >= 0);
      if (isExact) return constantFor(f, inst.type, static_cast<double>(first.constant()));
      // Machines convert signed numbers faster.
      const bool hasNoSign = inst.op == Op::UIToFP && f.isNonNegative(inst.args[0]);
      return hasNoSign ? f.cast(Op::SIToFP, inst.type, inst.args[0]) : kNoValue;
    }
    case Op::FPToSI:
      if (!a || std::abs(*a) >= 0x1p62 || !fitsSigned(static_cast<i64>(*a), inst.type.bits()))
        return kNoValue;
      return f.constant(inst.type, static_cast<i64>(*a));
    case Op::FCmp:
      if (!a || !b) return kNoValue;
      return f.constant(inst.type, (inst.aux & (*a == *b ? 1 : *a > *b ? 2 : 4)) != 0 ? -1 : 0);
    default: return kNoValue;
  }
}

}  // namespace lockstep::opt
