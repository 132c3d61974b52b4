#include <algorithm>
#include <utility>

#include "isel/legalise/expand.h"

namespace lockstep::isel {
namespace {

Value reduce(Folder& f, Op op, Value vector) {
  for (unsigned half = f.typeOf(vector).lanes() / 2; half > 1; half /= 2) {
    const Value low = f.slice(vector, 0, half);
    vector = f.binary(op, low, f.slice(vector, half, half));
  }
  const Value first = f.extract(vector, 0);
  return f.binary(op, first, f.extract(vector, 1));
}

/// Reaches a lane that is chosen at run time through the stack.
Value accessLane(Folder& f, const Inst& inst) {
  const Type type = f.typeOf(inst.args[0]);
  const opt::Access whole{f.addSlot({type.totalBits() / 8, 4}), 0, 4};
  f.store(inst.args[0], whole);
  const Value lane = f.bitAnd(f.body().operands(inst).back(), type.lanes() - 1);
  const Value offset = f.mul(f.resize(lane, f.typeOf(whole.address)), type.bits() / 8);
  const opt::Access element{f.add(whole.address, offset), 0, static_cast<u8>(floorLog2(type.bits() / 8))};
  if (inst.op == Op::ExtractElement) return f.load(inst.type, element);
  f.store(inst.args[1], element);
  return f.load(type, whole);
}

}  // namespace

Values lanesOf(Folder& f, Value value) {
  if (!f.typeOf(value).isVector()) return {value};
  Values lanes(f.typeOf(value).lanes());
  for (unsigned i = 0; i < lanes.size(); ++i) lanes[i] = f.extract(value, i);
  return lanes;
}

Values regroup(Folder& f, const Values& lanes, Type element) {
  const unsigned from = f.bitsOf(lanes[0]);
  const unsigned to = element.bits();
  const bool bigEndian = f.legality().layout.bigEndian();
  const Type integer = Type::integer(to);
  Values grouped(lanes.size() * from / to, f.constant(integer, 0));
  // Both lists are walked from the least significant end, one overlap at a time.
  for (unsigned bit = 0; bit < lanes.size() * from; bit += std::min(from - bit % from, to - bit % to)) {
    const Value source =
        f.bitcast(lanes[bigEndian ? lanes.size() - 1 - bit / from : bit / from], Type::integer(from));
    Value& target = grouped[bigEndian ? grouped.size() - 1 - bit / to : bit / to];
    target = f.bitOr(target, f.shl(f.resize(f.lshr(source, bit % from), integer), bit % to));
  }
  for (Value& lane : grouped) lane = f.bitcast(lane, element);
  return grouped;
}

Value applyToLane(Folder& f, Inst inst, const std::array<Value, 3>& operands) {
  inst.type = inst.type.element();
  inst.args = operands;
  if (inst.op == Op::ICmp || inst.op == Op::FCmp) {
    const Type lane = std::exchange(inst.type, ir::kI1);
    return f.resize(f.emit(inst), lane, true);
  }
  if (inst.op == Op::Select) inst.args[0] = f.icmp(Cond::Ne, operands[0], 0);
  return f.emit(inst);
}

Value expandOnLanes(Folder& f, const Inst& inst) {
  const auto [a, b, c] = inst.args;
  switch (inst.op) {
    case Op::Reduce: return reduce(f, static_cast<Op>(inst.aux), a);
    case Op::ExtractElement:
    case Op::InsertElement: return accessLane(f, inst);
    case Op::Bitcast: {
      const Values lanes = regroup(f, lanesOf(f, a), inst.type.element());
      return inst.type.isVector() ? f.vector(inst.type, lanes) : lanes[0];
    }
    case Op::Select:
      if (!f.typeOf(a).isVector())
        return f.select(f.splat(inst.type.withIntBits(inst.type.bits()),
                                f.resize(a, Type::integer(inst.type.bits()), true)),
                        b, c);
      break;
    default: break;
  }
  Values lanes(inst.type.lanes());
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    std::array<Value, 3> operands{};
    for (unsigned i = 0; i < info(inst.op).operands; ++i) operands[i] = f.extract(inst.args[i], lane);
    lanes[lane] = applyToLane(f, inst, operands);
  }
  return f.vector(inst.type, lanes);
}

}  // namespace lockstep::isel
