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
    {v_cmp_lt_i32, v_cmp_gt_i32}, {v_cmp_le_i32, v_cmp_ge_i32}, {v_mul_u32_u24, v_mul_u32_u24},
    {v_add_f32, v_add_f32},       {v_sub_f32, v_subrev_f32},    {v_mul_f32, v_mul_f32},
    {v_min_f32, v_min_f32},       {v_max_f32, v_max_f32},       {v_add_f16, v_add_f16},
    {v_sub_f16, v_subrev_f16},    {v_mul_f16, v_mul_f16},       {v_min_f16, v_min_f16},
    {v_max_f16, v_max_f16}};

/// The instruction that does the same with its first two sources exchanged.
std::optional<Opcode> reversed(Opcode opcode, const InstructionSet& isa) {
  for (const auto& [one, other] : kReversals) {
    if (opcode != one && opcode != other) continue;
    const Opcode found = opcode == one ? other : one;
    if (isa.has(found)) return found;
  }
  return std::nullopt;
}

bool isSame(const MachineOperand& a, const MachineOperand& b) {
  return a.is(b.kind) && a.id == b.id && a.reg == b.reg && a.value == b.value;
}

/// The operand that needs no literal for this number, as the hardware's own code.
std::optional<MachineOperand> inlineConstant(u64 number, unsigned bits, const InstructionSet& isa) {
  for (Operand code = kZero; code < kLiteral; ++code) {
    if (inlineValue(code, bits, isa) == number) return isel::phys(code);
  }
  return std::nullopt;
}

bool usesBus(const MachineOperand& operand) {
  return operand.is(Kind::Reg) || (operand.is(Kind::Phys) && isSgpr(operand.reg));
}

}  // namespace

u8 Selector::classOf(Value value) {
  return typeOf(value) == ir::kI1 ? kMask : isDivergent(value) ? kVgpr : kSgpr;
}

bool Selector::isVector(const MachineOperand& operand) const {
  return operand.is(Kind::Reg) && classOf(operand.vreg()) == kVgpr;
}

bool Selector::isLiteral(const MachineOperand& operand) const {
  return operand.is(Kind::Imm) && constantOperand(operand.value, isa_) == kLiteral;
}

MachineOperand Selector::operandOf(const Source& source) {
  if (source.value == ir::kNoValue) return source.operand;
  const Inst& inst = def(source.value);
  if (inst.op == Op::Undef) return isel::imm(0);
  if (inst.op == Op::Global) return isel::imm(locals_.addressOf(inst));
  if (inst.op != Op::Const) return isel::useOf(reg(source.value));
  return isel::imm(inst.type == ir::kI1 ? -(inst.constant() & 1) : inst.constant());
}

Selector::Source Selector::resolve(Source source, char letter) {
  const bool isWide = letter == 'd' || letter == '2';
  if (Value word = std::exchange(source.value, ir::kNoValue); word != ir::kNoValue) {
    const Value whole = word;
    if (isWide) word = def(whole).op == Op::Pair ? def(whole).args[1] : ir::kNoValue;
    const u32 sign = letter == 'e' ? 0x8000 : 0x80000000;
    while (isFloat(letter) && def(word).op >= Op::And && def(word).op <= Op::Xor &&
           def(def(word).args[1]).op == Op::Const) {
      const Op op = def(word).op;
      const u32 changed =
          (op == Op::And ? ~def(def(word).args[1]).constant() : def(def(word).args[1]).constant()) &
          (2 * sign - 1);
      if (changed != sign && changed != 0) break;
      if (changed != 0 && !source.absolute) {
        source.negate = source.negate != (op != Op::And);
        source.absolute = op != Op::Xor;
      }
      word = def(word).args[0];
    }
    source.operand = isWide ? half(whole, 0) : operandOf(word);
    if (isWide) source.high = word != ir::kNoValue ? operandOf(word) : half(whole, 1);
  }
  if (!source.operand.is(Kind::Imm) || (isWide ? !source.high.is(Kind::Imm) : letter != 'e')) return source;

  const u64 number = isWide ? source.high.value << 32 | static_cast<u32>(source.operand.value)
                            : source.operand.value & 0xffff;
  const MachineOperand otherwise =
      isWide ? isel::useOf(constantReg(kPairConstant, isel::imm(number), kMask)) : isel::imm(number);
  source.operand = inlineConstant(number, isWide ? 64 : 16, isa_).value_or(otherwise);
  source.high = {};
  return source;
}

Selector::Source Selector::inVectorRegisters(Source source) {
  if (source.operand.is(Kind::Reg) && classOf(source.operand.vreg()) == kMask) {
    const u32 constant = machine().vregs[source.operand.id].constant;
    const i64 number = machine().operandsOf(machine().constants[constant])[1].value;
    source.operand = isel::imm(static_cast<i32>(number));
    source.high = isel::imm(number >> 32);
  }
  source.operand = isel::useOf(inRegister(source.operand, kVgpr));
  if (source.isWide()) source.high = isel::useOf(inRegister(source.high, kVgpr));
  return source;
}

MachineOperand Selector::inScalar(const Source& source) {
  const MachineOperand operand = operandOf(source);
  if (!isVector(operand)) return isLiteral(operand) ? isel::useOf(inRegister(operand, kSgpr)) : operand;
  const VReg first = newReg(kSgpr);
  emit(machineOpcode(v_readfirstlane_b32), {isel::defOf(first), operand});
  return isel::useOf(first);
}

Selector::Operands Selector::rootResults() {
  if (typeOf(root()) != ir::kI64) return {isel::defOf(reg(root()))};
  const u8 regClass = classOf(root());
  return {isel::defOf(part(root(), 0, regClass)), isel::defOf(part(root(), 1, regClass)).with(isel::kNext)};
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

void Selector::shareConstantBus(std::span<Source> inputs, bool readsMask, bool mayBeShort) {
  // Registers get the bus before literals do, since a constant's copy can be shared or hoisted.
  std::optional<Source> onBus;
  if (readsMask) onBus = inputs[2];
  for (Source& input : inputs) {
    if (input.isWide() && (isVector(input.operand) || isVector(input.high))) input = inVectorRegisters(input);
    if (isVector(input.operand) || (!input.isWide() && !usesBus(input.operand))) continue;
    if (!onBus) onBus = input;
    if (!isSame(input.operand, onBus->operand) || !isSame(input.high, onBus->high))
      input = inVectorRegisters(input);
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    MachineOperand& operand = inputs[i].operand;
    if (inputs[i].isWide() || !isLiteral(operand)) continue;
    const bool fits = !onBus && mayBeShort && i == 0 && (inputs.size() == 1 || isVector(inputs[1].operand));
    if (!fits) operand = isel::useOf(inRegister(operand, onBus ? kVgpr : kSgpr));
    onBus = inputs[i];
  }
}

void Selector::emitVector(Opcode opcode, Operands results, std::span<const Source> sources) {
  const Row& row = rowOf(opcode);
  if (row.writesMask && (results.empty() || isVector(results.back()))) results.push_back(isel::phys(kVcc));
  std::vector<Source> inputs;
  for (const Source& source : sources) inputs.push_back(resolve(source, row.sources[inputs.size()]));

  const bool readsMask = row.sources[2] == 'm';
  const auto isModified = [](const Source& input) { return input.negate || input.absolute; };
  const bool mayBeShort = isa_.formatOf(opcode) != Format::Vop3 && std::ranges::none_of(inputs, isModified) &&
                          (!row.writesMask || results.back().is(Kind::Phys)) &&
                          (!readsMask || inputs[2].operand.is(Kind::Phys));
  if (mayBeShort && inputs.size() > 1 && isVector(inputs[0].operand) && !isVector(inputs[1].operand)) {
    if (const std::optional<Opcode> other = reversed(opcode, isa_)) {
      opcode = *other;
      std::swap(inputs[0], inputs[1]);
    }
  }
  shareConstantBus(inputs, readsMask, mayBeShort);

  u32 modifiers = 0;
  for (unsigned i = 0; i < inputs.size(); ++i) {
    const Source& input = inputs[i];
    modifiers |= ((input.negate ? u32{kAuxNegate} : 0) | (input.absolute ? u32{kAuxAbsolute} : 0)) << i;
    const auto isEqual = [&](const Source& other) {
      return isSame(other.operand, input.operand) && isSame(other.high, input.high);
    };
    if (const unsigned first = std::ranges::find_if(inputs, isEqual) - inputs.begin(); first < i) {
      results.push_back(sameAs(first));
    } else if (input.isWide()) {
      appendGroup(results, {input.operand, input.high}, isVector(input.operand) ? kVgpr : kSgpr);
    } else {
      results.push_back(input.operand);
    }
  }
  emitList(machineOpcode(opcode), results, modifiers);
}

VReg Selector::vector(Opcode opcode, Sources sources) {
  const VReg made = newReg(kVgpr);
  emitVector(opcode, {isel::defOf(made)}, sources);
  return made;
}

}  // namespace lockstep::targets::gcn
