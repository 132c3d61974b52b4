#include "isel/machine_ir.h"

#include <algorithm>
#include <numeric>

#include "isel/lower/lowering.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

void printOperand(std::string& out, const Operand& operand) {
  using enum Operand::Kind;
  switch (operand.kind) {
    case None: return append(out, '_');
    case Imm: return append(out, operand.value);
    case Phys: return append(out, 'r', operand.reg);
    case Block: return append(out, 'b', operand.id);
    case Global: return append(out, '@', operand.id, '+', operand.value);
    case Slot: return append(out, "slot", operand.id, '+', operand.value);
    case Incoming: return append(out, "incoming+", operand.value);
    case Pool: return append(out, "pool+", operand.value);
    case Spilled: return append(out, 'v', operand.id, ":slot", operand.value);
    case Reg:
      append(out, operand.has(kDef) ? "=v" : "v", operand.id);
      if (operand.reg != kNoReg) append(out, ":r", operand.reg);
      if (operand.reg == kNoReg && operand.has(kFixed)) append(out, "!r", operand.value);
  }
}

}  // namespace

Operand MachineFunction::addToPool(std::span<const u8> bytes, u32 alignment) {
  // Only recent constants are searched, which keeps a huge function linear.
  constexpr u64 kWindow = 4096;
  u64 offset = alignUp(pool.size() > kWindow ? pool.size() - kWindow : 0, alignment);
  while (offset + bytes.size() <= pool.size() &&
         !std::equal(bytes.begin(), bytes.end(), pool.begin() + offset))
    offset += alignment;
  if (offset + bytes.size() > pool.size()) {
    offset = alignUp(pool.size(), alignment);
    pool.resize(offset);
    pool.insert(pool.end(), bytes.begin(), bytes.end());
  }
  poolAlignment = std::max(poolAlignment, alignment);
  return {.kind = Operand::Kind::Pool, .value = static_cast<i64>(offset)};
}

void MachineFunction::clear() {
  // Room for a small function.
  edges.reserve(16);
  insts.reserve(48);
  operands.reserve(128);
  valueLists.reserve(32);
  vregs.reserve(64);

  blocks.clear();
  loops.clear();
  edges.clear();
  insts.clear();
  operands.clear();
  valueLists.clear();
  vregs.clear();
  constants.clear();
  slots.clear();
  pool.clear();
  poolAlignment = 1;
  outgoingBytes = 0;
  hasCalls = false;
  framePointer = basePointer = kNoReg;
  usedRegisters = {};
}

FrameLayout::FrameLayout(const MachineFunction& function, u64 start)
    : offsets(function.slots.size()), end(start) {
  std::vector<u32> order(function.slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](u32 slot) {
    return std::tuple(function.slots[slot].isGuard, function.slots[slot].size, slot);
  });
  for (const u32 slot : order) {
    const u64 slotAlignment = u64{1} << function.slots[slot].alignLog2;
    alignment = std::max(alignment, slotAlignment);
    offsets[slot] = alignUp(end, slotAlignment);
    end = offsets[slot] + function.slots[slot].size;
  }
  if (end + alignment > lower::kMaxFrameBytes)
    unsupported(cat("a frame of more than ", lower::kMaxFrameBytes, " bytes (the limit on stack size)"));
}

std::string print(const MachineFunction& function, std::string_view (*opcodeName)(u16)) {
  static constexpr std::string_view kCommon[] = {"entry", "undef", "jump", "move", "spill", "reload"};
  std::string out;
  const auto printInst = [&](const MachineInst& inst) {
    append(out, "  ", inst.opcode < kFirstTargetOpcode ? kCommon[inst.opcode] : opcodeName(inst.opcode));
    if (inst.aux != 0) append(out, '.', inst.aux);
    for (const Operand& operand : function.operandsOf(inst)) printOperand(out += ' ', operand);
    out += '\n';
  };
  out += "constants:\n";
  std::ranges::for_each(function.constants, printInst);
  for (u32 block = 0; block < function.blocks.size(); ++block) {
    append(out, 'b', block);
    for (const VReg param : function.paramsOf(block)) append(out, " v", index(param));
    out += ":\n";
    std::ranges::for_each(function.instsOf(block), printInst);
    for (const MachineEdge& edge : function.edgesOf(block)) {
      append(out, "  -> b", edge.target);
      for (const VReg argument : function.argumentsOf(edge)) append(out, " v", index(argument));
      out += '\n';
    }
  }
  return out;
}

}  // namespace lockstep::isel
