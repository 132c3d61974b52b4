#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {

using isel::defOf;
using isel::useOf;

namespace {

Condition flagOf(Op op) { return op == Op::AddCarry || op == Op::SubBorrow ? Condition::B : Condition::O; }

Condition translate(ir::Cond cond) {
  using enum Condition;
  return std::array{E, Ne, B, Ae, A, Be, L, Ge, G, Le}[static_cast<u8>(cond)];
}

}  // namespace

void Selector::selectScalar(const Inst& inst) {
  const i64 bits = inst.type.bits();
  const auto isLoad = [&](Value value) { return isFoldableLoad(value, bits / 8); };
#include "targets/x86/select/scalars.rules.inc"
  noRule(inst);
}

/// Whether the code for this value leaves zeros in the rest of its register.
bool Selector::clearsUpperHalf(Value value) const {
  const Inst& inst = def(value);
  const bool computes =
      (inst.op >= Op::Add && inst.op <= Op::Xor) || (inst.op >= Op::Ctpop && inst.op <= Op::Bswap);
  if (inst.op == Op::Load) return inst.type == ir::kI32 || inst.memoryBits == 0;
  return inst.type == ir::kI32 &&
         (computes || inst.op == Op::Select || inst.op == Op::ZExt || inst.op == Op::SExt);
}

bool Selector::modifiesInPlace(const Inst& store, Value load) const {
  const Inst& read = def(load);
  return read.args[0] == store.args[0] && read.imm == store.imm && read.space == store.space &&
         read.memoryBits == 0 && store.memoryBits == 0 && !store.has(ir::kVolatile);
}

VReg Selector::extend(const Source& source, unsigned fromBytes, bool bySign) {
  const unsigned size = operationSize(typeOf(root()));
  if (fromBytes == size || (fromBytes == 4 && !bySign)) return make({Mov, fromBytes}, source);
  return make({!bySign ? Movzx : fromBytes == 4 ? Movsxd : Movsx, bySign ? size : 4, fromBytes}, source);
}

VReg Selector::load(const Inst& inst, bool bySign) {
  return extend(accessed(inst), inst.memoryBits != 0 ? inst.memoryBits / 8 : bytesOf(inst.type), bySign);
}

VReg Selector::store(Opcode opcode, const Inst& inst, Value value) {
  const unsigned size = inst.memoryBits != 0 ? inst.memoryBits / 8 : bytesOf(typeOf(value));
  if (isImmediate(value))
    return make({opcode, size}, accessed(inst), signExtend(def(value).constant(), 8 * size));
  return make({opcode, size}, accessed(inst), value);
}

/// The processor takes the count modulo 32 or 64, which makes a mask in the IR needless.
Selector::Source Selector::shiftCount(Value amount) {
  const Inst& inst = def(amount);
  const u64 modulo = 8 * operationSize(typeOf(root())) - 1;
  if (inst.op == Op::Const) return inst.constant() & modulo;
  if (inst.op == Op::ZExt && typeOf(inst.args[0]) != ir::kI1) return shiftCount(inst.args[0]);
  if (inst.op == Op::And && def(inst.args[1]).op == Op::Const &&
      (def(inst.args[1]).constant() & modulo) == modulo)
    return reg(inst.args[0]);
  return reg(amount);
}

VReg Selector::shift(Opcode legacy, Opcode flagless, Value value, Value amount) {
  const bool needsOwnWidth = legacy != Shl && typeOf(value).bits() < 32;
  if (needsOwnWidth) return make(exact(legacy), value, shiftCount(amount));
  return make(hasBmi && !isConstant(amount) ? flagless : legacy, value, shiftCount(amount));
}

Condition Selector::compare(const Inst& inst) {
  const Value left = inst.args[0];
  const Value right = inst.args[1];
  const unsigned size = bytesOf(typeOf(left));
  const Inst& tested = def(left);
  if (opt::equalsConstant(def(right), 0) && !isFoldableLoad(left, size)) {
    if (tested.op != Op::And || useCount(left) != 1 || !inSameLoop(left)) {
      make({Test, size}, reg(left), reg(left));
    } else if (isFoldableLoad(tested.args[0], size)) {
      make({Test, size}, accessed(def(tested.args[0])), tested.args[1]);
    } else {
      make({Test, size}, tested.args[0], tested.args[1]);
    }
  } else if (isFoldableLoad(left, size)) {
    make({Cmp, size}, accessed(tested),
         isImmediate(right) ? Source(def(right).constant()) : Source(reg(right)));
  } else if (isImmediate(right)) {
    make({Cmp, size}, reg(left), def(right).constant());
  } else {
    make({Cmp, size}, left, right);
  }
  return translate(inst.cond());
}

Condition Selector::conditionOf(Value boolean) {
  const Inst& inst = def(boolean);
  if (inst.op == Op::ICmp) return compare(inst);
  if (inst.op == Op::FCmp) return compareFloats(inst);
  if (inst.op == Op::Flag && directlyPrecedes(inst.args[0])) {
    reg(inst.args[0]);
    return flagOf(def(inst.args[0]).op);
  }
  make({Test, 1}, reg(boolean), reg(boolean));
  return Condition::Ne;
}

VReg Selector::choose(Condition condition, const Source& ifTrue, const Source& ifFalse) {
  return make({Cmov, 0, 0, condition}, ifFalse, ifTrue);
}

/// bsf and bsr say nothing of zero but by the zero flag.
VReg Selector::scan(Opcode opcode, Value value, i64 ifZero) {
  const VReg position = make(opcode, value);
  if (def(root()).aux != 0) return position;
  return choose(Condition::E, constantReg(Mov, isel::imm(ifZero), kGeneral, Details{4}.packed()), position);
}

VReg Selector::withFlag(VReg value, const Inst& inst) {
  if (const VReg flag = wantedPart(root(), 0); flag != isel::kNoVReg)
    emit(Set, {defOf(flag)}, Details{1, 0, flagOf(inst.op)}.packed());
  return value;
}

VReg Selector::withCarry(Opcode opcode, const Inst& inst) {
  const Inst& carry = def(inst.args[2]);
  if (carry.op == Op::Flag && flagOf(def(carry.args[0]).op) == Condition::B &&
      directlyPrecedes(carry.args[0])) {
    reg(carry.args[0]);
  } else {
    make({Bt, 4}, inst.args[2], 0);
  }
  return withFlag(make(exact(opcode), inst.args[0], inst.args[1]), inst);
}

VReg Selector::multiplyWide(Opcode opcode, const Inst& inst) {
  const VReg low = newReg(kGeneral);
  const VReg high = newReg(kGeneral);
  const bool swaps = isConstant(inst.args[1]);
  emit(opcode,
       {defOf(low).fixedTo(Rax), defOf(high).fixedTo(Rdx), useOf(reg(inst.args[swaps ? 1 : 0])).fixedTo(Rax),
        useOf(reg(inst.args[swaps ? 0 : 1])).with(isel::kMaySpill)},
       exact(opcode).details.packed());
  if (inst.op == Op::UMulOverflow) return low;
  if (const Inst& before = def(previous()); before.op == Op::Mul && before.args == inst.args)
    define(previous(), low);
  return high;
}

VReg Selector::divide(Opcode opcode, const Inst& inst, Register wanted) {
  const VReg dividend = reg(inst.args[0]);
  const VReg upper =
      opcode == Div ? constantReg(Mov, isel::imm(0), kGeneral, Details{4}.packed()) : newReg(kGeneral);
  if (opcode == Idiv)
    emit(inst.type == ir::kI64 ? Cqo : Cdq, {defOf(upper).fixedTo(Rdx), useOf(dividend).fixedTo(Rax)});
  const VReg quotient = newReg(kGeneral);
  const VReg remainder = newReg(kGeneral);
  emit(opcode,
       {defOf(quotient).fixedTo(Rax), defOf(remainder).fixedTo(Rdx), useOf(dividend).fixedTo(Rax),
        useOf(upper).fixedTo(Rdx), useOf(reg(inst.args[1])).with(isel::kMaySpill)},
       exact(opcode).details.packed());
  const Op twin =
      opcode == Div ? (wanted == Rax ? Op::URem : Op::UDiv) : (wanted == Rax ? Op::SRem : Op::SDiv);
  if (const Inst& before = def(previous()); before.op == twin && before.args == inst.args)
    define(previous(), wanted == Rax ? remainder : quotient);
  return wanted == Rax ? quotient : remainder;
}

VReg Selector::update(const Inst& inst) {
  const VReg old = newReg(kGeneral);
  operands_ = {defOf(old).tiedTo(4)};
  appendAddress(operands_, accessed(inst));
  operands_.push_back(useOf(reg(inst.args[1])));
  const Opcode opcode = static_cast<ir::AtomicOp>(inst.imm) == ir::AtomicOp::Xchg ? Xchg : Xadd;
  emitList(opcode, operands_, exact(opcode).details.packed());
  return old;
}

VReg Selector::compareAndExchange(const Inst& inst) {
  const VReg found = newReg(kGeneral);
  operands_ = {defOf(found).fixedTo(Rax), useOf(reg(inst.args[1])).fixedTo(Rax)};
  appendAddress(operands_, accessed(inst));
  operands_.push_back(useOf(reg(inst.args[2])));
  emitList(Cmpxchg, operands_, exact(Cmpxchg).details.packed());
  return found;
}

VReg Selector::growStack(Value bytes) {
  machine().framePointer = Rbp;
  const VReg start = newReg(kGeneral);
  emit(GrowStack, {defOf(start), useOf(reg(bytes))});
  return start;
}

VReg Selector::branch(Value condition) {
  const Details details{.condition = conditionOf(condition)};
  emit(Branch, {successor(0), successor(1)}, details.packed());
  return isel::kNoVReg;
}

VReg Selector::jumpTable(Value position) {
  operands_ = {defOf(newReg(kGeneral)).with(isel::kEarly), useOf(reg(position))};
  for (unsigned i = 0; i < body().successors(def(root()).block).size(); ++i)
    operands_.push_back(successor(i));
  emitList(JumpThrough, operands_);
  return isel::kNoVReg;
}

}  // namespace lockstep::targets::x86
