#include "jit/support/strings.h"
#include "sim/reference/addresses.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/bfloats.h"
#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using ir::Inst;
using ir::Op;
using ir::Type;
using Access = Memory::Access;
using enum ir::Intrinsic;

Lane Evaluator::modified(ir::AtomicOp op, Type type, const Lane& old, const Lane& given) {
  using enum ir::AtomicOp;
  const Lane a = memory_.number(old);
  const Lane b = memory_.number(given);
  const auto instruction = [&](Op as) { return evaluateLane({.op = as, .type = type}, old, given, old); };
  const auto integer = [&](ir::Intrinsic id) { return integerIntrinsic(id, std::array{a, b}, a.width()); };
  const auto real = [&](ir::Intrinsic id) { return floats_.intrinsic(id, 0, std::array{a, b}, a.width()); };
  const Lane zero(a.bits.with(0));
  const Lane one(a.bits.with(1));
  switch (op) {
    case Xchg: return given;
    case Add: return instruction(Op::Add);
    case Sub: return instruction(Op::Sub);
    case And: return instruction(Op::And);
    case Nand: return binary(Op::Xor, 0, binary(Op::And, 0, a, b), Lane(~zero.bits));
    case Or: return instruction(Op::Or);
    case Xor: return instruction(Op::Xor);
    case Max: return integer(SMax);
    case Min: return integer(SMin);
    case ir::AtomicOp::UMax: return integer(ir::Intrinsic::UMax);
    case ir::AtomicOp::UMin: return integer(ir::Intrinsic::UMin);
    case FAdd: return instruction(Op::FAdd);
    case FSub: return instruction(Op::FSub);
    case FMax: return real(MaxNum);
    case FMin: return real(MinNum);
    case UIncWrap: return choose(compare(ir::Cond::Uge, 0, a, b), zero, binary(Op::Add, 0, a, one));
    case UDecWrap: {
      // Zero wraps to the largest value, which is not below any bound.
      const Lane less = binary(Op::Sub, 0, a, one);
      return choose(compare(ir::Cond::Uge, 0, less, b), b, less);
    }
  }
  notSupported(cat("atomicrmw ", spelling(op)));
}

void Evaluator::readModifyWrite(Scope scope, const Inst& inst, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const Type type = body.typeOf(inst.args[1]);
  const u64 size = layout_.storeSize(type);
  const u64 alignment = inst.alignLog2 == ir::kNaturalAlign ? std::bit_ceil(size) : u64{1} << inst.alignLog2;
  const auto op = static_cast<ir::AtomicOp>(inst.imm);
  const bool commutes = races_ && inst.op == Op::AtomicRmw && op >= ir::AtomicOp::Add &&
                        op <= ir::AtomicOp::UMin && op != ir::AtomicOp::Nand;
  if (commutes)
    races_->setUpdate(size << 8 | static_cast<u8>(op == ir::AtomicOp::Sub ? ir::AtomicOp::Add : op));
  const std::span<Cell> cells =
      memory_.access(valueOf(scope, inst.args[0])[0], body.typeOf(inst.args[0]).addressSpace(), size,
                     alignment, Access::Write);
  if (commutes) races_->setUpdate(0);
  const ConstLanes given = valueOf(scope, inst.args[1]);
  const Lanes old = out.first(given.size());
  decode(cells, type, old);
  std::vector<Lane> fresh;
  if (inst.op == Op::AtomicRmw) {
    for (std::size_t i = 0; i < old.size(); ++i)
      fresh.push_back(
          asStored(type, modified(op, formatOf(type), inFormat(type, old[i]), inFormat(type, given[i]))));
  } else {
    Lane& succeeds = out[1];
    succeeds = evaluateLane({.op = Op::ICmp, .aux = static_cast<u8>(ir::Cond::Eq)}, old[0], given[0], old[0]);
    if (inst.has(ir::kWeakExchange) && !platform_.settlesChoices)
      succeeds = binary(Op::And, 0, succeeds, Lane::anything(1, Doubt::Choice));
    fresh.push_back(choose(succeeds, valueOf(scope, inst.args[2])[0], old[0]));
  }
  settle(fresh);
  encode(fresh, type, cells);
  // The order of the work-items' updates is unspecified, and so is the old value.
  if (commutes && !old[0].poison) old[0] = Lane::anything(old[0].width(), worse(old[0].doubt, Doubt::Choice));
}

void Evaluator::maskedAccess(Scope scope, const Inst& inst, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const ir::Intrinsic id = intrinsicOf(inst);
  const bool stores = id == MaskedStore || id == MaskedScatter;
  const bool isContiguous = id == MaskedLoad || id == MaskedStore;
  const std::span<const ir::Value> operands = body.operands(inst);
  const ir::Value data = operands[stores ? 0 : 3];
  const std::span<const ir::Value> place = operands.subspan(stores ? 1 : 0);
  const ConstLanes values = valueOf(scope, data);
  const ConstLanes pointers = valueOf(scope, place[0]);
  const u64 alignment = std::max<u64>(definite(valueOf(scope, place[1])[0], "an alignment").low(), 1);
  const ConstLanes mask = valueOf(scope, place[2]);
  const Type element = body.typeOf(data).element();
  const u64 size = layout_.storeSize(element);
  if (values[0].width() != 8 * size || pointers.size() != (isContiguous ? 1 : values.size()))
    notSupported(cat("llvm.", info(id).spelling, " with these types"));

  for (u64 i = 0; i < values.size(); ++i) {
    if (definite(mask[i], "a mask").isZero()) {
      if (!stores) out[i] = values[i];
      continue;
    }
    const Lane& base = pointers[isContiguous ? 0 : i];
    const Lane pointer = advance(memory_, base, Lane(Integer(64, isContiguous ? i : 0)), size, 0);
    const std::span<Cell> cells = memory_.access(pointer, body.typeOf(place[0]).addressSpace(), size, 1,
                                                 stores ? Access::Write : Access::Read);
    if (alignment > memory_[base.object].alignment || base.bits.low() % alignment != 0)
      undefinedBehaviour(cat("a masked access is not aligned to ", alignment, " bytes"));
    if (stores) {
      encode(values.subspan(i, 1), element, cells);
    } else {
      decode(cells, element, out.subspan(i, 1));
    }
  }
}

void Evaluator::compressedAccess(Scope scope, const Inst& inst, Lanes out) {
  const ir::Body& body = *scope.code->body;
  const bool stores = intrinsicOf(inst) == CompressStore;
  const std::span<const ir::Value> operands = body.operands(inst);
  const ir::Value data = operands[stores ? 0 : 2];
  const ir::Value start = operands[stores ? 1 : 0];
  const ConstLanes values = valueOf(scope, data);
  const ConstLanes mask = valueOf(scope, operands[stores ? 2 : 1]);
  const Type element = body.typeOf(data).element();
  if (!body.typeOf(data).isVector() || values[0].width() != 8 * layout_.allocSize(element))
    notSupported(cat("llvm.", info(intrinsicOf(inst)).spelling, " with these types"));

  const u64 size = values[0].width() / 8;
  for (u64 i = 0, next = 0; i < values.size(); ++i) {
    if (definite(mask[i], "a mask").isZero()) {
      if (!stores) out[i] = values[i];
      continue;
    }
    const Lane pointer = advance(memory_, valueOf(scope, start)[0], Lane(Integer(64, next++)), size, 0);
    const std::span<Cell> cells = memory_.access(pointer, body.typeOf(start).addressSpace(), size, 1,
                                                 stores ? Access::Write : Access::Read);
    stores ? encode(values.subspan(i, 1), element, cells) : decode(cells, element, out.subspan(i, 1));
  }
}

}  // namespace lockstep::reference
