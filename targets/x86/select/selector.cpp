#include "targets/x86/select/selector.h"

#include <algorithm>
#include <tuple>

namespace lockstep::targets::x86 {

using isel::defOf;
using isel::imm;
using isel::useOf;

void Selector::select(const Inst& inst) {
  if (inst.op == Op::Unwinds) {
    emit(Unwinds, {successor(0), successor(1), addressOperand(def(inst.args[0]))}, inst.imm);
    return;
  }
  if (inst.op == Op::Assembly) return result(assembly(inst));
  if (info(inst.op).operands == ir::kList) return selectScalar(inst);
  const std::array types = {inst.type, typeOf(inst.args[0]), typeOf(inst.args[1])};
  if (std::ranges::count(types, kExtended) != 0) return selectX87(inst);
  if (std::ranges::any_of(types, &Type::isFloat)) return selectFloat(inst);
  std::ranges::any_of(types, &Type::isVector) ? selectVector(inst) : selectScalar(inst);
}

void Selector::materialize(VReg reg, const Inst& constant) {
  if (constant.type == kExtended) return materializeOnX87(reg, constant);
  if (classFor(constant.type) != kGeneral) {
    const bool isPlain = opt::equalsConstant(constant, 0) || opt::equalsConstant(constant, -1);
    emit(VectorConstant, {defOf(reg), isPlain ? imm(constant.constant()) : poolConstant(constant)},
         Details{static_cast<u8>(registerSize(constant.type))}.packed());
  } else if (constant.op == Op::Const) {
    const u64 bits = constant.constant() & lowMask(constant.type.bits());
    emit(Mov, {defOf(reg), imm(bits)}, Details{static_cast<u8>(fitsUnsigned(bits, 32) ? 4 : 8)}.packed());
  } else {
    // The address of an external symbol is loaded from its pointer. The folder adds no offset to those.
    const bool isExternal = constant.op == Op::Global && !globals_.isInReach(constant.imm);
    emit(isExternal ? Mov : Lea, {defOf(reg), memoryHeader(0, 0), addressOperand(constant), Operand()},
         Details().packed());
  }
}

void Selector::result(VReg reg) {
  if (reg != isel::kNoVReg) define(root(), reg);
}

bool Selector::isImmediate(Value value) const {
  return def(value).op == Op::Const && classFor(typeOf(value)) == kGeneral &&
         fitsSigned(def(value).constant(), 32);
}

bool Selector::isFoldableLoad(Value value, unsigned size) const {
  const Inst& load = def(value);
  if (load.op != Op::Load || load.memoryBits != 0 || bytesOf(load.type) != size || !canAbsorb(value))
    return false;
  return size < 16 || hasAvx || load.alignLog2 >= 4;
}

void Selector::appendAddress(std::vector<Operand>& operands, const Address& address) {
  operands.push_back(memoryHeader(address.displacement, address.scaleLog2, address.space));
  operands.push_back(address.base);
  operands.push_back(address.index);
}

void Selector::appendSource(Form form, const Source& source, bool takesMemory) {
  if (source.isAddress) return appendAddress(operands_, source.address);
  if (source.value == ir::kNoValue)
    return operands_.push_back(
        source.operand.with(takesMemory && source.operand.isUse() ? isel::kMaySpill : 0));
  const Inst& inst = def(source.value);
  if (takesMemory) {
    const unsigned size = form.details.secondSize != 0 ? form.details.secondSize : form.details.size;
    if (isFoldableLoad(source.value, size)) return appendAddress(operands_, accessed(inst));
    const bool isPooled =
        inst.op == Op::Aggregate || (inst.op == Op::Const && classFor(inst.type) != kGeneral &&
                                     inst.constant() != 0 && inst.constant() != -1);
    if (isPooled && !inHotLoop()) return appendAddress(operands_, {poolConstant(inst)});
  }
  operands_.push_back(useOf(reg(source.value)).with(takesMemory ? isel::kMaySpill : 0));
}

VReg Selector::makeFrom(Form form, std::initializer_list<Source> list) {
  const Row& row = rowOf(form.opcode);
  if (form.details.size == 0) form.details.size = operationSize(typeOf(root()));
  std::array<const Source*, 4> sources{};
  std::size_t count = 0;
  for (const Source& source : list) sources[count++] = &source;
  if (row.has(kCommutative) && isFoldableLoad(sources[0]->value, form.details.size) &&
      !isConstant(sources[1]->value))
    std::swap(sources[0], sources[1]);

  operands_.clear();
  VReg made = isel::kNoVReg;
  if (row.has(kDefines)) {
    const bool isWide = form.details.size == 32 && !row.has(kHalfResult);
    const bool isGeneral = !row.has(kVector) || row.has(kScalarResult);
    made = newReg(row.has(kOnX87) ? kX87 : isGeneral ? kGeneral : isWide ? kYmm : kXmm);
    operands_.push_back(defOf(made));
  }
  std::size_t lastVariable = count - 1;
  if (count > 1 && sources[lastVariable]->operand.is(Operand::Kind::Imm)) --lastVariable;
  const bool ties = row.has(kTies) && !(hasAvx && row.has(kHasVexForm));
  for (std::size_t i = 0; i < count; ++i) {
    const Source& source = *sources[i];
    if (i + 1 == count && row.has(kTakesImmediate) && isImmediate(source.value)) {
      operands_.push_back(imm(typeOf(source.value) == ir::kI1 ? def(source.value).constant() & 1
                                                              : def(source.value).constant()));
    } else {
      appendSource(form, source,
                   i == lastVariable && row.has(kTakesMemory) && !sources[0]->isAddress &&
                       (i != 0 || !row.has(kTies)));
    }
  }
  if (row.has(kCountsInCl) && operands_.back().isUse()) operands_.back() = operands_.back().fixedTo(Rcx);
  if (ties) {
    const bool hasMemory = operands_.size() > 3;
    operands_[0] = operands_[0].tiedTo(1).with(row.has(kCommutative) && !hasMemory ? isel::kCommutes : 0);
    if (row.has(kBecomesLea) && !hasMemory) operands_[0].flags |= isel::kLoosely;
  }
  emitList(form.opcode, operands_, form.details.packed());
  return made;
}

bool Selector::isScaled(Value value) const {
  const Inst& inst = def(value);
  return inst.op == Op::Shl && def(inst.args[1]).op == Op::Const && def(inst.args[1]).constant() <= 3 &&
         inSameLoop(value);
}

Selector::Address Selector::sumOf(Value left, Value right, i64 displacement) {
  if (def(right).op == Op::Slot || (isScaled(left) && !isScaled(right))) std::swap(left, right);
  Address address{.displacement = displacement};
  address.base = def(left).op == Op::Slot ? addressOperand(def(left)) : useOf(reg(left));
  if (isScaled(right)) {
    address.scaleLog2 = def(def(right).args[1]).constant();
    right = def(right).args[0];
  }
  // An index with a constant term leaves that to the displacement.
  if (const Inst& sum = def(right); sum.op == Op::Add && isImmediate(sum.args[1]) && canAbsorb(right)) {
    const i64 total = displacement + def(sum.args[1]).constant() * (1 << address.scaleLog2);
    if (fitsSigned(total, 30)) std::tie(address.displacement, right) = std::pair(total, sum.args[0]);
  }
  address.index = useOf(reg(right));
  return address;
}

Selector::Address Selector::accessed(const Inst& access) {
  const bool hasOffset = access.op == Op::Load || access.op == Op::Store;
  Address address = addressOf(access.args[0], hasOffset ? access.offset() : 0);
  address.space = access.space;
  return address;
}

Selector::Address Selector::addressOf(Value pointer, i64 displacement) {
  const Inst& inst = def(pointer);
  if (inst.op == Op::Slot || (inst.op == Op::Global && globals_.isInReach(inst.imm)))
    return {addressOperand(inst), {}, 0, displacement};
  if (inst.op == Op::Add && inSameLoop(pointer) && !isWanted(pointer) && def(inst.args[1]).op != Op::Const) {
    return sumOf(inst.args[0], inst.args[1], displacement);
  }
  return {useOf(reg(pointer)), {}, 0, displacement};
}

}  // namespace lockstep::targets::x86
