// A scalar instruction takes one literal. A vector instruction reads at most one scalar register or literal
// over the constant bus, and a literal only in the short encoding, whose second source is a vector register
// and whose masks are vcc. The encoding is chosen later, as the shortest that the operands allow.

#include <algorithm>
#include <utility>

#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using Kind = MachineOperand::Kind;

constexpr std::pair<Opcode, Opcode> kReversals[] = {
    {v_add_i32, v_add_i32},       {v_addc_u32, v_addc_u32},     {v_sub_i32, v_subrev_i32},
    {v_subb_u32, v_subbrev_u32},  {v_and_b32, v_and_b32},       {v_or_b32, v_or_b32},
    {v_xor_b32, v_xor_b32},       {v_min_i32, v_min_i32},       {v_max_i32, v_max_i32},
    {v_min_u32, v_min_u32},       {v_max_u32, v_max_u32},       {v_lshl_b32, v_lshlrev_b32},
    {v_lshr_b32, v_lshrrev_b32},  {v_ashr_i32, v_ashrrev_i32},  {v_cmp_eq_u32, v_cmp_eq_u32},
    {v_cmp_ne_u32, v_cmp_ne_u32}, {v_cmp_lt_u32, v_cmp_gt_u32}, {v_cmp_le_u32, v_cmp_ge_u32},
    {v_cmp_lt_i32, v_cmp_gt_i32}, {v_cmp_le_i32, v_cmp_ge_i32}};

/// The instruction that does the same with its first two sources exchanged.
std::optional<Opcode> reversed(Opcode opcode, Generation generation) {
  for (const auto& [one, other] : kReversals) {
    if (opcode != one && opcode != other) continue;
    const Opcode found = opcode == one ? other : one;
    if (rowOf(found).on(generation).format != Format::None) return found;
  }
  return std::nullopt;
}

bool isSame(const MachineOperand& a, const MachineOperand& b) {
  return a.is(b.kind) && a.id == b.id && a.reg == b.reg && a.value == b.value;
}

}  // namespace

u8 Selector::classOf(Value value) {
  return typeOf(value) == ir::kI1 ? kMask : isDivergent(value) ? kVgpr : kSgpr;
}

bool Selector::isVector(const MachineOperand& operand) const {
  return operand.is(Kind::Reg) && classOf(operand.vreg()) == kVgpr;
}

bool Selector::isLiteral(const MachineOperand& operand) const {
  return operand.is(Kind::Imm) && constantOperand(operand.value, generation_) == kLiteral;
}

MachineOperand Selector::operandOf(const Source& source) {
  if (source.value == ir::kNoValue) return source.operand;
  const Inst& inst = def(source.value);
  if (inst.op == Op::Undef) return isel::imm(0);
  if (inst.op == Op::Global) return isel::imm(locals_.addressOf(inst));
  if (inst.op != Op::Const) return isel::useOf(reg(source.value));
  return isel::imm(inst.type == ir::kI1 ? -(inst.constant() & 1) : inst.constant());
}

void Selector::materialize(VReg reg, const Inst& constant) {
  if (constant.op == Op::Slot) {
    emit(kSlotAddress, {isel::defOf(reg), addressOperand(constant)});
    return;
  }
  const Opcode move = classOf(reg) == kVgpr ? v_mov_b32 : classOf(reg) == kMask ? s_mov_b64 : s_mov_b32;
  const i64 number = constant.op == Op::Global ? locals_.addressOf(constant) : constant.constant();
  emit(machineOpcode(move), {isel::defOf(reg), isel::imm(move == s_mov_b64 ? -(number & 1) : number)});
}

VReg Selector::inRegister(const Source& source, u8 regClass) {
  if (source.value != ir::kNoValue && isConstant(source.value)) return constantReg(source.value, regClass);
  const MachineOperand operand = operandOf(source);
  if (operand.is(Kind::Reg) && classOf(operand.vreg()) == regClass) return operand.vreg();
  const u16 move = machineOpcode(regClass == kVgpr ? v_mov_b32 : s_mov_b32);
  if (operand.is(Kind::Imm)) return constantReg(move, operand, regClass);
  const VReg copy = newReg(regClass);
  emit(move, {isel::defOf(copy), operand});
  return copy;
}

void Selector::appendGroup(Operands& operands, Sources members, u8 regClass) {
  for (const Source& member : members)
    operands.push_back(
        isel::useOf(inRegister(member, regClass)).with(&member == members.begin() ? 0 : isel::kNext));
}

VReg Selector::scalar(Opcode opcode, Sources sources) {
  const char width = rowOf(opcode).result;
  const VReg made = width == 0 ? isel::kNoVReg : newReg(width == '2' ? kMask : kSgpr);
  Operands operands;
  if (width != 0) operands.push_back(isel::defOf(made));
  bool hasLiteral = false;
  for (const Source& source : sources) {
    const MachineOperand operand = operandOf(source);
    const bool isSecondLiteral = isLiteral(operand) && std::exchange(hasLiteral, true);
    operands.push_back(isSecondLiteral ? isel::useOf(inRegister(operand, kSgpr)) : operand);
  }
  emitList(machineOpcode(opcode), operands);
  return made;
}

void Selector::emitVector(Opcode opcode, Operands results, Sources sources,
                          std::span<const MachineOperand> tail) {
  const Row& row = rowOf(opcode);
  if (row.writesMask && (results.empty() || isVector(results.back()))) results.push_back(isel::phys(kVcc));
  Operands inputs;
  for (const Source& source : sources) inputs.push_back(operandOf(source));

  const bool readsMask = row.sources[2] == 'm';
  const bool mayBeShort = row.on(generation_).format != Format::Vop3 &&
                          (!row.writesMask || results.back().is(Kind::Phys)) &&
                          (!readsMask || inputs[2].is(Kind::Phys));
  if (mayBeShort && inputs.size() > 1 && isVector(inputs[0]) && !isVector(inputs[1])) {
    if (const std::optional<Opcode> other = reversed(opcode, generation_)) {
      opcode = *other;
      std::swap(inputs[0], inputs[1]);
    }
  }

  // Registers get the bus before literals do, since a constant's copy can be shared or hoisted.
  std::optional<MachineOperand> onBus;
  if (readsMask) onBus = inputs[2];
  for (MachineOperand& input : inputs) {
    if (input.is(Kind::Imm) || isVector(input)) continue;
    if (!onBus) onBus = input;
    if (!isSame(input, *onBus)) input = isel::useOf(inRegister(input, kVgpr));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!isLiteral(inputs[i])) continue;
    const bool fits = !onBus && mayBeShort && i == 0 && (inputs.size() == 1 || isVector(inputs[1]));
    if (!fits) inputs[i] = isel::useOf(inRegister(inputs[i], onBus ? kVgpr : kSgpr));
    onBus = inputs[i];
  }
  results.insert(results.end(), inputs.begin(), inputs.end());
  results.insert(results.end(), tail.begin(), tail.end());
  emitList(machineOpcode(opcode), results);
}

VReg Selector::vector(Opcode opcode, Sources sources) {
  const VReg made = newReg(kVgpr);
  emitVector(opcode, {isel::defOf(made)}, sources);
  return made;
}

}  // namespace lockstep::targets::gcn
