#include "jit/opt/facts.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"

namespace lockstep::opt {
namespace {

using ir::Op;

Facts atMost(u64 maximum) { return {.zeros = ~lowMask(std::bit_width(maximum))}; }
unsigned trailingZeros(const Facts& facts) { return std::countr_one(facts.zeros); }
u16 atLeastOne(int count) { return std::max(count, 1); }

Facts extended(const Facts& from, unsigned fromBits, unsigned bits, bool bySign) {
  if (!bySign) return {from.zeros | ~lowMask(fromBits), from.ones};
  return {static_cast<u64>(signExtend(from.zeros, fromBits)),
          static_cast<u64>(signExtend(from.ones, fromBits)),
          static_cast<u16>(from.signBits + bits - fromBits)};
}

Facts shifted(Op op, const Facts& a, unsigned amount, unsigned bits) {
  if (op == Op::Shl)
    return {a.zeros << amount | lowMask(amount), a.ones << amount,
            atLeastOne(a.signBits - static_cast<int>(amount))};
  if (op == Op::LShr) return {a.zeros >> amount | ~lowMask(bits - amount), a.ones >> amount};
  return {static_cast<u64>(signExtend(a.zeros, bits) >> amount),
          static_cast<u64>(signExtend(a.ones, bits) >> amount),
          static_cast<u16>(std::min(bits, a.signBits + amount))};
}

Facts sum(const Facts& a, const Facts& b, unsigned bits) {
  u64 maximum = 0;
  Facts facts =
      __builtin_add_overflow(a.maximum(bits), b.maximum(bits), &maximum) ? Facts() : atMost(maximum);
  facts.zeros |= lowMask(std::min(trailingZeros(a), trailingZeros(b)));
  facts.signBits = atLeastOne(std::min(a.signBits, b.signBits) - 1);
  return facts;
}

Facts product(const Facts& a, const Facts& b, unsigned bits) {
  u64 maximum = 0;
  Facts facts =
      __builtin_mul_overflow(a.maximum(bits), b.maximum(bits), &maximum) ? Facts() : atMost(maximum);
  facts.zeros |= lowMask(trailingZeros(a) + trailingZeros(b));
  facts.signBits = atLeastOne(a.signBits + b.signBits - static_cast<int>(bits) - 1);
  return facts;
}

Facts derive(const ir::Body& body, const ir::Inst& inst, const Facts* known) {
  const unsigned bits = inst.type.bits();
  const auto of = [&](int operand) -> const Facts& { return known[index(inst.args[operand])]; };
  const auto leastSignBits = [&] { return std::min(of(0).signBits, of(1).signBits); };
  switch (inst.op) {
    case Op::Const: return {~static_cast<u64>(inst.constant()), static_cast<u64>(inst.constant())};
    case Op::Aggregate: {
      Facts facts = known[index(body.operands(inst)[0])];
      for (const ir::Value lane : body.operands(inst)) facts = meet(facts, known[index(lane)]);
      return facts;
    }
    case Op::Intrinsic: {
      constexpr u64 kLastWorkItem = 1023;
      const ir::Intrinsic id = intrinsicOf(inst);
      return id >= ir::Intrinsic::WorkItemX && id <= ir::Intrinsic::WorkItemZ ? atMost(kLastWorkItem)
                                                                              : Facts();
    }
    case Op::Param:
    case Op::Load:
      return inst.memoryBits == 0 ? Facts()
                                  : extended({}, inst.memoryBits, bits, inst.has(ir::kSignExtended));
    case Op::And: return {of(0).zeros | of(1).zeros, of(0).ones & of(1).ones, leastSignBits()};
    case Op::Or: return {of(0).zeros & of(1).zeros, of(0).ones | of(1).ones, leastSignBits()};
    case Op::Xor:
      return {(of(0).zeros & of(1).zeros) | (of(0).ones & of(1).ones),
              (of(0).zeros & of(1).ones) | (of(0).ones & of(1).zeros), leastSignBits()};
    case Op::Add: return sum(of(0), of(1), bits);
    case Op::Sub:
      return {lowMask(std::min(trailingZeros(of(0)), trailingZeros(of(1)))), 0,
              atLeastOne(leastSignBits() - 1)};
    case Op::Mul: return product(of(0), of(1), bits);
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: {
      const ir::Inst& amount = body[inst.args[1]];
      if (amount.op == Op::Const && static_cast<u64>(amount.constant()) < bits)
        return shifted(inst.op, of(0), amount.constant(), bits);
      return inst.op == Op::LShr ? atMost(of(0).maximum(bits)) : Facts();
    }
    case Op::UDiv: return atMost(of(0).maximum(bits));
    case Op::URem:
    case Op::UMin: return atMost(std::min(of(0).maximum(bits), of(1).maximum(bits)));
    case Op::UMax:
    case Op::SMin:
    case Op::SMax: return meet(of(0), of(1));
    case Op::Select: return meet(of(1), of(2));
    case Op::ZExt:
    case Op::SExt: return extended(of(0), body.typeOf(inst.args[0]).bits(), bits, inst.op == Op::SExt);
    case Op::Trunc: {
      const unsigned from = body.typeOf(inst.args[0]).bits();
      return {of(0).zeros, of(0).ones, atLeastOne(of(0).signBits - static_cast<int>(from - bits))};
    }
    case Op::Ctpop:
    case Op::Ctlz:
    case Op::Cttz: return atMost(bits);
    case Op::FCmp:
    case Op::ICmp: return {.signBits = static_cast<u16>(bits)};
    case Op::SignBits: return atMost(lowMask(body.typeOf(inst.args[0]).lanes()));
    case Op::ExtractElement: return body[inst.args[1]].op == Op::Const ? of(0) : Facts();
    case Op::Shuffle: {
      const std::span<const i32> mask = body.shuffleMask(inst);
      if (std::ranges::min(mask) < 0) return {};
      return std::ranges::max(mask) < static_cast<i32>(body.typeOf(inst.args[0]).lanes())
                 ? of(0)
                 : meet(of(0), of(1));
    }
    default: return {};
  }
}

}  // namespace

Facts meet(const Facts& a, const Facts& b) {
  return {a.zeros & b.zeros, a.ones & b.ones, std::min(a.signBits, b.signBits)};
}

ir::Value splatSource(const ir::Body& body, ir::Value vector) {
  const ir::Inst& inst = body[vector];
  if (inst.op != Op::Shuffle || std::ranges::max(body.shuffleMask(inst)) != 0) return ir::kNoValue;
  const ir::Inst& source = body[inst.args[0]];
  return source.op == Op::InsertElement && equalsConstant(body[source.args[2]], 0) ? source.args[1]
                                                                                   : ir::kNoValue;
}

Facts deriveFacts(const ir::Body& body, const ir::Inst& inst, const Facts* known) {
  const unsigned bits = inst.type.bits();
  if (!inst.type.isInt() || bits > 64) return {};
  Facts facts = derive(body, inst, known);
  facts.zeros &= lowMask(bits);
  facts.ones &= lowMask(bits);
  const int leading =
      std::max(std::countl_one(facts.zeros << (64 - bits)), std::countl_one(facts.ones << (64 - bits)));
  facts.signBits = std::max<int>(facts.signBits, leading);
  return facts;
}

}  // namespace lockstep::opt
