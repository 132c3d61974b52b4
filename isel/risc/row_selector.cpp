#include "isel/risc/row_selector.h"

#include <algorithm>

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
  return term.operand.is(Kind::Reg) ? term.operand.vreg()
                                    : constantReg(kConstant, imm(term.operand.value), 0);
}

Operand RowSelector::operandFor(const Term& term, const Row::Place& place) {
  const Field::Form form = place.field->form;
  const bool isConstant = term.value != ir::kNoValue && def(term.value).op == Op::Const;
  const Operand operand = isConstant ? imm(numberOf(def(term.value))) : term.operand;
  if (operand.is(Kind::None)) return useOf(reg(term.value));
  if (!operand.is(Kind::Imm) || (form != Field::Source && form != Field::SourceOrSigned)) return operand;
  if (form == Field::SourceOrSigned && place.holds(operand.value)) return operand;
  return operand.value == 0 ? phys(kZero) : useOf(inRegister(term));
}

Operand RowSelector::makeRow(u16 opcode, std::span<const Term> terms) {
  std::array<Operand, kMaxFields + 1> operands;
  std::size_t count = 0;
  Operand made;
  auto term = terms.begin();
  for (const Row::Place& place : set_[opcode].places()) {
    if (!place.field->isWritten()) {
      operands[count++] = operandFor(*term++, place);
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

void RowSelector::materialize(VReg reg, const Inst& constant) {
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

Operand RowSelector::store(u16 opcode, Value value) {
  const auto [base, offset] = addressOf(opcode, def(root()));
  return make(opcode, value, base, offset);
}

bool RowSelector::isApart(std::size_t position, ir::Attributes attributes) const {
  return convention_.structAddressWord && position == 0 && attributes.has(ir::kStructRet);
}

/// The number of an argument's word, given the `count` of those before it.
u32 RowSelector::nextWord(u32& count, ir::Attributes attributes) const {
  if (convention_.alignsPairs && attributes.has(ir::kFirstPiece)) count = alignUp(count, 2);
  return count++;
}

void RowSelector::selectEntry() {
  operands_.clear();
  std::vector<std::pair<Value, i64>> inMemory;
  u32 count = 0;
  for (std::size_t i = 0; i < body().params.size(); ++i) {
    const ir::Parameter& param = body().params[i];
    const u32 word = isApart(i, param.attributes) ? kNone : nextWord(count, param.attributes);
    if (!isWanted(param.value)) continue;
    if (word < convention_.argumentRegisters) {
      operands_.push_back(defOf(reg(param.value)).fixedTo(ownRegisters().firstArgument + word));
    } else {
      inMemory.emplace_back(param.value, word == kNone
                                             ? convention_.structAddressWord.value_or(0)
                                             : convention_.firstWord + word * convention_.wordBytes);
    }
  }
  emitList(kEntry, operands_);
  for (const auto& [value, offset] : inMemory) {
    define(value, make(set_.loadWord, Operand{.kind = Kind::Incoming, .value = offset}, 0).vreg());
  }
}

void RowSelector::selectCall(const Inst& inst) {
  const Value callee = body().operands(inst)[0];
  const Operand target = def(callee).op == Op::Global ? addressOperand(def(callee)) : useOf(reg(callee));
  operands_.assign(1, target.isUse() && convention_.calleeRegister != kNoReg
                          ? target.fixedTo(convention_.calleeRegister)
                          : target);

  const auto push = [&](Value value, i64 offset) {
    emit(set_.storeWord,
         {operandFor(value, set_[set_.storeWord].storage[0]), phys(convention_.stackPointer), imm(offset)});
  };
  const std::span<const Value> arguments = body().arguments(inst);
  u32 count = 0;
  u32 aux = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ir::Attributes attributes = body().attributes(inst)[i + 1];
    if (isApart(i, attributes)) {
      push(arguments[i], convention_.structAddressWord.value_or(0));
      aux = attributes.detail + 1;
    } else if (const u32 word = nextWord(count, attributes); word < convention_.argumentRegisters) {
      operands_.push_back(useOf(reg(arguments[i])).fixedTo(convention_.asCaller.firstArgument + word));
    } else {
      push(arguments[i], convention_.firstWord + word * convention_.wordBytes);
    }
  }
  // The callee may save its register arguments in their words.
  count = std::max<u32>(count, convention_.argumentRegisters);
  machine().outgoingBytes = std::max(machine().outgoingBytes, count * convention_.wordBytes);

  PhysReg next = convention_.asCaller.firstResult;
  for (const Value value : callResults()) {
    if (isWanted(value)) operands_.push_back(defOf(reg(value)).fixedTo(next));
    ++next;
  }
  emitList(kCall, operands_, aux).clobbers = kCallClobbers;
}

void RowSelector::selectReturn(const Inst& inst) {
  const std::vector<ir::Parameter>& params = body().params;
  const bool returnsStruct = !params.empty() && params[0].attributes.has(ir::kStructRet);
  std::span<const Value> results = body().operands(inst);
  if (results.empty() && returnsStruct && convention_.returnsStructAddress) results = {&params[0].value, 1};
  operands_.clear();
  for (const Value value : results)
    operands_.push_back(useOf(reg(value)).fixedTo(ownRegisters().firstResult + operands_.size()));
  emitList(kReturn, operands_, returnsStruct && isApart(0, params[0].attributes) ? 1 : 0);
}

bool RowSelector::selectControl(const Inst& inst) {
  switch (inst.op) {
    case Op::Call: selectCall(inst); return true;
    case Op::Ret: selectReturn(inst); return true;
    case Op::JumpTable:
      operands_.assign(1, scaled(inst.args[0]));
      for (unsigned i = 0; i < body().successors(inst.block).size(); ++i) operands_.push_back(successor(i));
      emitList(kJumpTable, operands_);
      return true;
    default: return false;
  }
}

}  // namespace lockstep::isel::risc
