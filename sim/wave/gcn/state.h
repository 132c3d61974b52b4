#pragma once

#include <array>

#include "sim/wave/fault.h"
#include "sim/wave/lanes.h"
#include "sim/wave/memory.h"
#include "targets/gcn/instruction.h"

namespace lockstep::sim::wave::gcn {

namespace isa = targets::gcn;
using isa::Instruction;
using isa::Opcode;
using isa::Operand;

/// Hidden registers after v255, where modifiers leave their operands and find their results.
inline constexpr Operand kStaging = isa::kOperandCount;

/// The registers of one wave.
struct State {
  enum class Status : u8 { Running, AtBarrier, Finished };

  Row& vgpr(Operand operand) { return vgprs[operand - isa::kV0]; }
  u64 pair(Operand operand) const { return scalars[operand] | u64{scalars[operand + 1]} << 32; }
  void setPair(Operand operand, u64 value) {
    scalars[operand] = static_cast<u32>(value);
    scalars[operand + 1] = static_cast<u32>(value >> 32);
  }
  /// A scalar source of 64 bits.
  u64 wide(Operand operand) const { return isa::isSgpr(operand) ? pair(operand) : wideConstant(operand); }
  u64 wideConstant(Operand operand) const {
    return isa::inlineValue(operand, 64, generation).value_or(scalars[isa::kLiteral]);
  }
  Mask exec() const { return pair(isa::kExec); }

  /// Each operand number below v0 has its value here, constants too.
  std::array<u32, isa::kV0> scalars{};
  bool scc = false;
  Status status = Status::Running;
  isa::Generation generation = 0;
  u32 vgprCount = 0;
  u64 next = 0;  ///< The address of the next instruction.
  Budget* budget = nullptr;
  MemoryPort global;
  MemoryPort local;
  std::array<Row, 256 + 4> vgprs;
};

using Handler = void (*)(State& state, const Instruction& inst);

/// Each gives null for an instruction that it cannot run.
Handler scalarHandler(Opcode opcode);
Handler vectorHandler(const Instruction& inst);
Handler memoryHandler(Opcode opcode);

/// Whether a vector instruction needs `runModified`.
bool hasModifiers(const Instruction& inst);
/// Runs `plain` with the instruction's sub-dword selections, negations and absolute values.
void runModified(State& state, const Instruction& inst, Handler plain);

}  // namespace lockstep::sim::wave::gcn
