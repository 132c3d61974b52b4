#include "isel/risc/row_selector.h"

#include <algorithm>

#include "jit/support/bytes.h"

namespace lockstep::isel::risc {
namespace {

using Kind = Operand::Kind;

/// A true i1 is 1 in a register.
i64 numberOf(const Inst& constant) {
  return constant.type == ir::kI1 ? constant.constant() & 1 : constant.constant();
}

}  // namespace

VReg RowSelector::inRegister(const Term& term) {
  if (term.value != ir::kNoValue) return reg(term.value);
  return term.operand.is(Kind::Reg)
             ? term.operand.vreg()
             : constantReg(kConstant, imm(term.operand.value), kGeneral, 8 * convention_.wordBytes);
}

Operand RowSelector::operandFor(const Term& term, const Row::Place& place, bool isOffset) {
  const Field::Form form = place.field->form;
  const bool isConstant =
      term.value != ir::kNoValue && def(term.value).op == Op::Const && place.field->regClass == kGeneral;
  const Operand operand = isConstant ? imm(numberOf(def(term.value))) : term.operand;
  if (operand.is(Kind::None)) return useOf(reg(term.value));
  if (!operand.is(Kind::Imm) || (form != Field::Source && form != Field::SourceOrSigned)) return operand;
  if (form == Field::SourceOrSigned && (place.holds(operand.value) || isOffset)) return operand;
  return operand.value == 0 ? phys(kZero) : useOf(inRegister(term));
}

Operand RowSelector::makeRow(u16 opcode, std::span<const Term> terms) {
  std::array<Operand, kMaxFields + 1> operands;
  std::size_t count = 0;
  Operand made;
  auto term = terms.begin();
  const bool isAccess = set_[opcode].effects.has(Effects::kAccess);  // The finisher takes any offset.
  for (const Row::Place& place : set_[opcode].places()) {
    if (!place.field->isWritten()) {
      operands[count++] =
          operandFor(*term, place, isAccess && term + 1 == terms.end() && term->value == ir::kNoValue);
      ++term;
      continue;
    }
    made = useOf(newReg(place.field->regClass));
    operands[count++] = made.with(kDef);
    if (place.field->form != Field::Update) continue;
    operands[0] = operands[0].tiedTo(1);
    operands[count++] = useOf(inRegister(*term++));
  }
  if (term != terms.end()) operands[count++] = term->operand;  // A branch's other successor.
  constrain(emitList(opcode, std::span(operands).first(count)));
  return made;
}

void RowSelector::result(const Term& term) {
  if (!def(root()).type.isVoid()) define(root(), inRegister(term));
}

u8 RowSelector::classOf(Value value) {
  const Type type = typeOf(value);
  return !type.isFloat() ? kGeneral : type.bits() == 32 ? kSingle : kDouble;
}

void RowSelector::materialize(VReg reg, const Inst& constant) {
  if (constant.type.isFloat()) {
    std::vector<u8> bytes;
    appendNumber(bytes, constant.constant(), constant.type.bits() / 8, isBigEndian_);
    emit(kFloatConstant, {defOf(reg), machine().addToPool(bytes, bytes.size())}, Selector::classOf(reg));
    return;
  }
  if (constant.op != Op::Const) {
    emit(kConstant, {defOf(reg), addressOperand(constant)});
    return;
  }
  emit(kConstant, {defOf(reg), imm(numberOf(constant))}, constant.type.bits());
}

VReg RowSelector::phiInput(Value input, u8 /*regClass*/) {
  // Even an undefined i1 is 0 or 1.
  return def(input).op == Op::Undef && typeOf(input) == ir::kI1 ? inRegister(0) : reg(input);
}

const Inst* RowSelector::compareBehind(Value condition) const {
  const Inst& inst = def(condition);
  return inst.op == Op::ICmp && inst.block == def(root()).block ? &inst : nullptr;
}

unsigned RowSelector::accessBits(const Inst& access) const {
  if (access.memoryBits != 0) return access.memoryBits;
  return access.op == Op::Store ? typeOf(access.args[1]).bits() : access.type.bits();
}

std::array<RowSelector::Term, 2> RowSelector::addressOf(u16 opcode, const Inst& access, i64 further) {
  const i64 offset = access.offset() + further;
  const Inst& base = def(access.args[0]);
  if (base.op == Op::Slot) return {addressOperand(base, offset), 0};
  if (base.op == Op::Global) {
    const Operand address = addressOperand(base, offset);
    return {useOf(constantReg(set_.high, address, 0)), address};
  }
  const bool takesIndex = set_[opcode].places().back().field->form == Field::SourceOrSigned;
  if (takesIndex && offset == 0 && base.op == Op::Add && base.block == access.block)
    return {base.args[0], base.args[1]};
  return {access.args[0], offset};
}

Operand RowSelector::load(u16 opcode, Value access) {
  const auto [base, offset] = addressOf(opcode, def(access));
  return make(opcode, base, offset);
}

Operand RowSelector::store(u16 opcode, const Term& value) {
  const auto [base, offset] = addressOf(opcode, def(root()));
  return make(opcode, value, base, offset);
}

void RowSelector::markIfMisaligned(Type type, i64 offset) {
  if (type == ir::kF64 && offset % 8 != 0) machine().insts.back().aux = kInHalves;
}

/// Two accesses need an address to which the finisher can add.
std::array<RowSelector::Term, 2> RowSelector::floatAddress(u16 opcode, const Inst& access) {
  const bool isPlain =
      def(access.args[0]).op == Op::Slot || accessBits(access) == 32 || access.alignLog2 >= 3;
  return isPlain ? addressOf(opcode, access) : std::array<Term, 2>{access.args[0], access.offset()};
}

Operand RowSelector::loadFloat(Type type, Value access) {
  const auto [base, offset] = floatAddress(transfersOf(type).load, def(access));
  const Operand loaded = make(transfersOf(type).load, base, offset);
  markIfMisaligned(type, i64{1} << def(access).alignLog2);
  return loaded;
}

Operand RowSelector::storeFloat(Value value) {
  const Type type = typeOf(value);
  const auto [base, offset] = floatAddress(transfersOf(type).store, def(root()));
  make(transfersOf(type).store, value, base, offset);
  markIfMisaligned(type, i64{1} << def(root()).alignLog2);
  return {};
}

bool RowSelector::canReload(Value value) const {
  const Inst& inst = def(value);
  return inst.op == Op::Load && inst.memoryBits == 0 && inst.alignLog2 >= 2 && !inst.has(ir::kVolatile) &&
         canAbsorb(value);
}

RowSelector::Term RowSelector::halfOf(Value value, bool isHigh) {
  const Inst& inst = def(value);
  if (inst.op == Op::Const) return signExtend(inst.constant() >> (isHigh ? 32 : 0), 32);
  if (inst.op == Op::Bitcast && def(inst.args[0]).op == Op::Pair)
    return def(inst.args[0]).args[isHigh ? 1 : 0];
  return wordOf(value, isHigh == isBigEndian_ ? 0 : 1);
}

std::array<RowSelector::Term, 2> RowSelector::wordsOf(Value value) {
  const Inst& inst = def(value);
  if (inst.type.bits() <= 8U * convention_.wordBytes) {
    if (inst.op == Op::Const) return {signExtend(inst.constant(), inst.type.bits()), 0};
    return {inst.op == Op::Bitcast ? Term(inst.args[0]) : Term(wordOf(value, 0)), 0};
  }
  if (!canReload(value)) return {halfOf(value, isBigEndian_), halfOf(value, !isBigEndian_)};
  const auto loadWord = [&](i64 further) {
    const auto [base, offset] = addressOf(set_.loadWord, inst, further);
    return make(set_.loadWord, base, offset);
  };
  return {loadWord(0), loadWord(4)};
}

Operand RowSelector::doubleOf(const Term& low, const Term& high) {
  return floatOf(ir::kF64, {isBigEndian_ ? high : low, isBigEndian_ ? low : high});
}

void RowSelector::selectStack(const Inst& inst) {
  const Operand pointer = phys(convention_.stackPointer);
  machine().framePointer = set_.framePointer;
  if (inst.op == Op::StackSave) return result(make(set_.move, pointer));
  if (inst.op == Op::StackRestore) {
    emit(set_.move, {pointer, useOf(reg(inst.args[0]))});
    return;
  }
  const VReg start = newReg(kGeneral);
  emit(kGrowStack, {defOf(start), useOf(reg(inst.args[0]))});
  define(root(), start);
}

bool RowSelector::selectControl(const Inst& inst) {
  switch (inst.op) {
    case Op::Call: selectCall(inst); return true;
    case Op::Ret: selectReturn(inst); return true;
    case Op::VaStart: startArguments(inst.args[0]); return true;
    case Op::StackAlloc:
    case Op::StackSave:
    case Op::StackRestore: selectStack(inst); return true;
    case Op::ThreadLocal:
      emit(kThreadLocal, {defOf(reg(root())), {.kind = Kind::Global, .id = inst.imm}}, inst.aux);
      return true;
    case Op::JumpTable:
      operands_.assign(1, scaled(inst.args[0]));
      for (unsigned i = 0; i < body().successors(inst.block).size(); ++i) operands_.push_back(successor(i));
      emitList(kJumpTable, operands_);
      return true;
    default: return false;
  }
}

}  // namespace lockstep::isel::risc
