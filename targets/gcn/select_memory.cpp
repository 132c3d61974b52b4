#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/gcn/selector.h"

namespace lockstep::targets::gcn {
namespace {

using enum Opcode;
using isel::defOf;
using isel::phys;
using isel::useOf;

/// Constant memory before LLVM 7, which gave the number to the global data share.
constexpr u8 kOldConstantSpace = 2;

struct AccessOpcodes {
  Opcode buffer;
  Opcode flat;
  Opcode local;
};

constexpr AccessOpcodes kAccesses[] = {
    {buffer_load_ubyte, flat_load_ubyte, ds_read_u8},    {buffer_load_ushort, flat_load_ushort, ds_read_u16},
    {buffer_load_dword, flat_load_dword, ds_read_b32},   {buffer_load_sbyte, flat_load_sbyte, ds_read_i8},
    {buffer_load_sshort, flat_load_sshort, ds_read_i16}, {buffer_load_dword, flat_load_dword, ds_read_b32},
    {buffer_store_byte, flat_store_byte, ds_write_b8},   {buffer_store_short, flat_store_short, ds_write_b16},
    {buffer_store_dword, flat_store_dword, ds_write_b32}};

/// An index into kAccesses.
unsigned kindOf(const Inst& inst) {
  const unsigned size = inst.memoryBits == 0 ? 2 : floorLog2(inst.memoryBits / 8);
  return size + (inst.op == Op::Store ? 6 : inst.has(ir::kSignExtended) ? 3 : 0);
}

bool isAccess(const Inst& inst) { return inst.op == Op::Load || inst.op == Op::Store; }

}  // namespace

void Selector::findFrameKind(const ir::Function& function) {
  const auto isGenericSlot = [&](Value value) {
    return function[value].op == Op::Slot && function.typeOf(value) == ir::kI64;
  };
  for (const Value value : function.order) {
    const Inst& inst = function[value];
    const std::span<const Value> escaping = function.operands(inst).subspan(isAccess(inst) ? 1 : 0);
    info_.contiguousFrames |= inst.op == Op::AddrSpaceCast || std::ranges::any_of(escaping, isGenericSlot);
  }
  const auto isPrivate = [](const ir::Parameter& param) {
    return param.type.isPointer() && param.type.addressSpace() == kPrivateSpace;
  };
  if (info_.contiguousFrames && std::ranges::any_of(globals_.functionOf(function.global).params, isPrivate))
    unsupported("a private pointer parameter in a function whose stack has generic pointers");
}

/// The scalar cache does not see a kernel's own stores, so only constant memory can go through it.
bool Selector::isScalarLoad(const Inst& inst) {
  return (inst.space == kConstantSpace || inst.space == kOldConstantSpace) && inst.alignLog2 >= 2 &&
         inst.offset() % 4 == 0 && !inst.has(ir::kVolatile);
}

/// One word of a 64-bit value. `regClass` is only a wish.
MachineOperand Selector::half(Value pair, unsigned which, u8 regClass) {
  const Inst& inst = def(pair);
  switch (inst.op) {
    case Op::Pair: return operandOf(inst.args[which]);
    case Op::Global:
      return useOf(constantReg(machineOpcode(regClass == kVgpr ? v_mov_b32 : s_mov_b32), addressOperand(inst),
                               regClass, which == 0 ? kAbs32Low : kAbs32High));
    case Op::Slot:
    case Op::AddrSpaceCast: {
      info_.usesPrivatePointers = true;
      const VReg low =
          vector(v_add_i32, {phys(kScratchDescriptor), inst.op == Op::Slot ? pair : inst.args[0]});
      return useOf(which == 0 ? low : vector(v_addc_u32, {0, phys(kScratchDescriptor + 1), phys(kVcc)}));
    }
    default: return useOf(part(pair, which, kVgpr));
  }
}

VReg Selector::toPrivate(Value low) {
  info_.usesPrivatePointers = true;
  return vector(v_subrev_i32, {phys(kScratchDescriptor), low});
}

void Selector::loadScalars(Operands results, Source low, Source high, u32 offset) {
  const Opcode opcode = results.size() == 1   ? s_load_dword
                        : results.size() == 2 ? s_load_dwordx2
                                              : s_load_dwordx4;
  appendGroup(results, {low, high}, kSgpr);
  const bool fits = offset <= (generation_ == 1 ? 1020 : 0xfffff);
  if (!fits) results.insert(results.end(), {{}, {}, useOf(inRegister(offset, kSgpr))});
  emitList(machineOpcode(opcode), results, fits ? offset : 0);
}

VReg Selector::loadUniform(const Inst& inst) {
  const VReg word = newReg(kSgpr);
  loadScalars({defOf(word)}, half(inst.args[0], 0, kSgpr), half(inst.args[0], 1, kSgpr), inst.offset());
  if (inst.memoryBits == 0 || inst.memoryBits == 32) return word;
  return scalar(inst.has(ir::kSignExtended) ? s_bfe_i32 : s_bfe_u32, {word, inst.memoryBits << 16});
}

void Selector::access(const Inst& inst) {
  Operands operands;
  MachineOperand data;
  if (inst.op == Op::Store) {
    if (inst.space == kOldConstantSpace) unsupported("a store to address space 2");
    data = useOf(inRegister(inst.args[1], kVgpr));
  } else {
    operands.push_back(defOf(newReg(kVgpr)));
    result(operands[0].vreg());
  }
  const Value address = inst.args[0];
  const unsigned kind = kindOf(inst);
  if (def(address).op == Op::Slot) {
    operands.insert(operands.end(), {addressOperand(def(address), inst.offset()), data});
    emitList(machineOpcode(kAccesses[kind].buffer), operands);
    return;
  }
  if (typeOf(address) == ir::kI64) return accessGlobal(inst, operands, data, kind);
  if (inst.space != kLocalSpace && inst.space != kPrivateSpace)
    unsupported(cat("address space ", inst.space));

  // Scratch memory, and GCN 1's local memory, check a register's address before they add the offset.
  const bool keepsOffset = inst.offset() == 0 || (inst.space == kLocalSpace && generation_ > 1);
  const VReg base = keepsOffset ? inRegister(address, kVgpr) : vector(v_add_i32, {inst.offset(), address});
  operands.insert(operands.end(), {useOf(base), data});
  if (inst.space == kLocalSpace) {
    info_.usesLocalMemory = true;
    emitList(machineOpcode(kAccesses[kind].local), operands, keepsOffset ? inst.offset() : 0);
  } else {
    info_.usesPrivatePointers = true;
    operands.insert(operands.end(), {phys(kScratchDescriptor), isel::imm(0)});
    emitList(machineOpcode(kAccesses[kind].buffer), operands, kAuxOffen);
  }
}

void Selector::accessGlobal(const Inst& inst, Operands operands, MachineOperand data, unsigned kind) {
  const u8 regClass = isDivergent(inst.args[0]) ? kVgpr : kSgpr;
  Source low = half(inst.args[0], 0, regClass);
  Source high = half(inst.args[0], 1, regClass);
  if (regClass == kSgpr) {
    operands.insert(operands.end(), {{}, data});
    appendGroup(operands, {low, high, -1, kPlainBufferFormat}, kSgpr);
    operands.push_back(isel::imm(0));
    emitList(machineOpcode(kAccesses[kind].buffer), operands, inst.offset());
  } else if (generation_ < 3) {
    appendGroup(operands, {low, high}, kVgpr);
    operands.insert(operands.end(),
                    {data, useOf(constantReg(kFlatDescriptor, isel::imm(0), kDescriptor)), isel::imm(0)});
    emitList(machineOpcode(kAccesses[kind].buffer), operands, inst.offset() | kAuxAddr64);
  } else {
    if (inst.offset() != 0) {
      low = vector(v_add_i32, {inst.offset(), low});
      high = vector(v_addc_u32, {0, high, phys(kVcc)});
    }
    appendGroup(operands, {low, high}, kVgpr);
    operands.push_back(data);
    emitList(machineOpcode(kAccesses[kind].flat), operands);
  }
}

}  // namespace lockstep::targets::gcn
