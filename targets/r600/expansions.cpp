#include "targets/r600/expansions.h"

#include "isel/legalise/floats.h"
#include "targets/r600/instruction.h"

namespace lockstep::targets::r600 {
namespace {

using ir::FloatCond;
using ir::Intrinsic;
using ir::kF32;
using ir::kI32;
using ir::Op;
using ir::Value;
using opt::Folder;
using enum Opcode;

Value apply(Folder& f, Opcode opcode, std::array<Value, 3> operands, ir::Type type = kI32) {
  return isel::native(f, static_cast<u32>(opcode), type, operands);
}

Value negated(Folder& f, Value a) { return isel::Floats(f, kF32).operate(Op::FNeg, {a}); }

/// MULADD_IEEE rounds its product, so it can always stand for the two.
Value sum(Folder& f, Value a, Value b, bool subtracts) {
  const auto productOf = [&](Value x) { return isel::productOf(f, x, static_cast<u32>(MUL_IEEE), 0); };
  if (const ir::Inst* product = productOf(b); product && !productOf(a)) {
    const auto [x, y, unused] = product->args;
    return apply(f, MULADD_IEEE, {subtracts ? negated(f, x) : x, y, a});
  }
  if (subtracts) b = negated(f, b);
  const ir::Inst* product = productOf(a);
  return product ? apply(f, MULADD_IEEE, {product->args[0], product->args[1], b}) : apply(f, ADD, {a, b});
}

Value compare(Folder& f, FloatCond cond, Value a, Value b) {
  const auto test = [&](Opcode opcode, Value x, Value y) { return apply(f, opcode, {x, y}, ir::kI1); };
  switch (cond) {
    case FloatCond::Oeq: return test(SETE_DX10, a, b);
    case FloatCond::Une: return test(SETNE_DX10, a, b);
    case FloatCond::Ogt: return test(SETGT_DX10, a, b);
    case FloatCond::Oge: return test(SETGE_DX10, a, b);
    case FloatCond::Olt: return test(SETGT_DX10, b, a);
    case FloatCond::Ole: return test(SETGE_DX10, b, a);
    case FloatCond::One: {
      const Value above = test(SETGT_DX10, a, b);
      return f.bitOr(above, test(SETGT_DX10, b, a));
    }
    case FloatCond::Ord: {
      const Value first = test(SETE_DX10, a, a);
      return f.bitAnd(first, test(SETE_DX10, b, b));
    }
    default: return f.bitNot(compare(f, static_cast<FloatCond>(15 - static_cast<u8>(cond)), a, b));
  }
}

Value intrinsic(Folder& f, const isel::FloatOperation& operation) {
  const Value a = operation.args[0];
  switch (operation.id) {
    case Intrinsic::FMulAdd: return apply(f, MULADD_IEEE, operation.args);
    case Intrinsic::MinNum: return apply(f, MIN_DX10, operation.args);
    case Intrinsic::MaxNum: return apply(f, MAX_DX10, operation.args);
    case Intrinsic::MulLegacy: return apply(f, MUL, operation.args);
    case Intrinsic::Reciprocal: return apply(f, RECIP_IEEE, {a});
    case Intrinsic::ReciprocalRoot: return apply(f, RECIPSQRT_IEEE, {a});
    case Intrinsic::ReciprocalRootClamped: return apply(f, RECIPSQRT_CLAMPED, {a});
    case Intrinsic::RoughSqrt: return apply(f, SQRT_IEEE, {a});
    case Intrinsic::RoughLog2: return apply(f, LOG_IEEE, {a});
    case Intrinsic::RoughExp2: return apply(f, EXP_IEEE, {a});
    // These take no more than half a turn either way.
    case Intrinsic::SinTurns:
    case Intrinsic::CosTurns:
      return apply(f, operation.id == Intrinsic::SinTurns ? SIN : COS,
                   {sum(f, a, apply(f, RNDNE, {a}), true)});
    default: return ir::kNoValue;
  }
}

}  // namespace

Value Expansions::toGeneric(Folder& f, Value local) { return f.bitOr(local, kLocalBytes); }
Value Expansions::isLocal(Folder& f, Value generic) {
  return f.icmp(ir::Cond::Ult, generic, 2 * kLocalBytes);
}
Value Expansions::toLocal(Folder& f, Value low) { return f.bitAnd(low, kLocalBytes - 1); }

Value Expansions::instruction(Folder& f, const isel::FloatOperation& operation) {
  const auto [a, b, unused] = operation.args;
  if (operation.op == Op::Intrinsic && operation.id == Intrinsic::IsLocal)
    return f.icmp(ir::Cond::Eq, f.bitAnd(f.resize(a, kI32), -i64{kLocalBytes}), kLocalBytes);
  if (operation.op == Op::SIToFP || operation.op == Op::UIToFP)
    return apply(f, operation.op == Op::SIToFP ? INT_TO_FLT : UINT_TO_FLT, {a});
  if (operation.from != kF32) return ir::kNoValue;
  switch (operation.op) {
    case Op::FAdd:
    case Op::FSub: return sum(f, a, b, operation.op == Op::FSub);
    case Op::FMul: return apply(f, MUL_IEEE, {a, b});
    case Op::FSqrt: return (operation.flags & ir::kRelaxed) != 0 ? apply(f, SQRT_IEEE, {a}) : ir::kNoValue;
    case Op::FRound: return apply(f, std::array{RNDNE, FLOOR, CEIL, TRUNC}[operation.aux], {a});
    case Op::FCmp: return compare(f, static_cast<FloatCond>(operation.aux), a, b);
    case Op::FPToSI:
    case Op::FPToUI:
      return apply(f, operation.op == Op::FPToSI ? FLT_TO_INT : FLT_TO_UINT, {apply(f, TRUNC, {a})});
    case Op::Intrinsic: return intrinsic(f, operation);
    default: return ir::kNoValue;
  }
}

}  // namespace lockstep::targets::r600
