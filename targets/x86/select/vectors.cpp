#include <algorithm>

#include "jit/support/bytes.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {

void Selector::selectVector(const Inst& inst) {
#include "targets/x86/select/vectors.rules.inc"
  noRule(inst);
}

Operand Selector::poolConstant(const Inst& constant) {
  std::array<u8, 32> bytes{};
  const unsigned laneBytes = constant.type.bits() / 8;
  for (unsigned lane = 0; lane < constant.type.lanes(); ++lane) {
    const Inst& number = constant.op == Op::Const ? constant : def(body().operands(constant)[lane]);
    storeNumber(&bytes[lane * laneBytes], number.constant(), laneBytes, false);
  }
  const unsigned size = registerSize(constant.type);
  return machine().addToPool(std::span(bytes).first(size), size);
}

bool Selector::isUniform(Value vector) const {
  return def(vector).op == Op::Const || opt::splatSource(body(), vector) != ir::kNoValue;
}

Selector::Source Selector::shiftAmount(Value amount) {
  if (def(amount).op == Op::Const) return def(amount).constant();
  const VReg count = reg(opt::splatSource(body(), amount));
  return make({Movd, 16}, typeOf(amount).bits() == 16 ? make({Movzx, 4, 2}, count) : count);
}

VReg Selector::extendVector(const Inst& inst) {
  const Value source = inst.args[0];
  const unsigned from = floorLog2(typeOf(source).bits() / 8);
  const unsigned to = floorLog2(inst.type.bits() / 8);
  // The rows come in the order bw, bd, bq, wd, wq, dq.
  const auto opcode =
      static_cast<Opcode>((inst.op == Op::ZExt ? Pmovzxbw : Pmovsxbw) + std::array{-1, 1, 2}[from] + to);
  const unsigned read = operationSize(inst.type) >> (to - from);
  if (isFoldableLoad(source, read)) return make({opcode, 0, read}, accessed(def(source)));
  return make({opcode, 0, 16}, source);
}

VReg Selector::loadVector(const Inst& inst) {
  switch (bytesOf(inst.type)) {
    case 2: return make(Movd, make({Movzx, 4, 2}, accessed(inst)));
    case 4: return make(Movd, accessed(inst));
    case 8: return make(Movq, accessed(inst));
    default: return make(Movups, accessed(inst));
  }
}

VReg Selector::storeVector(const Inst& inst) {
  const Value value = inst.args[1];
  const unsigned size = bytesOf(typeOf(value));
  if (size == 2) return make({Store, 2}, accessed(inst), make({MovdOut, 16}, value));
  return make({size == 4 ? StoreDword : size == 8 ? StoreQword : StoreVector, size}, accessed(inst), value);
}

/// As an operand: an instruction on xmm registers reads the lower half of a ymm register by itself.
VReg Selector::half(VReg vector, unsigned which) {
  return which == 0 ? vector : make({Vextracti128, 32}, vector, 1);
}

VReg Selector::extractLane(Value vector, unsigned lane) {
  const unsigned bits = typeOf(vector).bits();
  const VReg source = half(reg(vector), lane * bits / 128);
  lane %= 128 / bits;
  if (lane == 0) return make({bits == 64 ? MovqOut : MovdOut, 16}, source);
  return make({static_cast<Opcode>(Pextrb + floorLog2(bits / 8)), 16}, source, lane);
}

VReg Selector::insertLane(Value vector, Value element, unsigned lane) {
  const Type type = typeOf(vector);
  const unsigned bits = type.bits();
  if (lane == 0 && def(vector).op == Op::Undef) {
    return !type.isFloat()          ? make(bits == 64 ? Movq : Movd, element)
           : classFor(type) == kYmm ? make(Recast, element)
                                    : reg(element);
  }
  const unsigned which = lane * bits / 128;
  const VReg old = half(reg(vector), which);
  lane %= 128 / bits;
  const VReg changed = !type.isFloat()
                           ? make({static_cast<Opcode>(Pinsrb + floorLog2(bits / 8)), 16}, old, element, lane)
                       : bits == 32 ? make({Insertps, 16}, old, element, lane << 4)
                       : lane == 0  ? make({Pblendw, 16}, old, reg(element), 0x0f)
                                    : make({Punpcklqdq, 16}, old, reg(element));
  return classFor(type) == kYmm ? make(Vinserti128, reg(vector), changed, which) : changed;
}

VReg Selector::blend(VReg mask, Value ifTrue, Value ifFalse) {
  const Operand control = isel::useOf(mask);
  return make({Pblendvb, registerSize(typeOf(ifTrue))}, ifFalse, ifTrue,
              hasAvx ? control : control.fixedTo(Xmm0));
}

VReg Selector::signBits(Value vector) {
  const Type type = typeOf(vector);
  const unsigned size = operationSize(type);
  VReg signs = isel::kNoVReg;
  if (type.bits() == 16) {
    signs = make({Pmovmskb, 16}, make({Packsswb, 16}, reg(vector), half(reg(vector), size / 32)));
  } else {
    signs = make({type.bits() == 8 ? Pmovmskb : type.bits() == 32 ? Movmskps : Movmskpd, size}, vector);
  }
  const bool hasSpareLanes = bytesOf(type) < size || (type.bits() == 16 && size == 16);
  return hasSpareLanes ? make({And, 4}, signs, lowMask(type.lanes())) : signs;
}

}  // namespace lockstep::targets::x86
