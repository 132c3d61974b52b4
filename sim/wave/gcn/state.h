#pragma once

#include "sim/wave/fault.h"
#include "sim/wave/wave.h"
#include "targets/gcn/isa/instruction.h"

namespace lockstep::sim::wave::gcn {

namespace isa = targets::gcn;
using isa::Opcode;
using isa::Operand;

/// The registers of one wave.
struct State {
  Row& vgpr(Operand operand) { return vgprs[operand - isa::kV0]; }
  u64 pair(Operand operand) const { return scalars[operand] | u64{scalars[operand + 1]} << 32; }
  void setPair(Operand operand, u64 value) {
    scalars[operand] = static_cast<u32>(value);
    scalars[operand + 1] = static_cast<u32>(value >> 32);
  }
  Mask exec() const { return pair(isa::kExec); }

  std::array<Row, 256> vgprs;
  std::array<u32, isa::kZero> scalars{};
  bool scc = false;
  u32 mode = 0;
  u64 next = 0;  ///< The address of the next instruction.
  u64 clock = 0;
  Wave::Status status = Wave::Status::Ready;

  const isa::InstructionSet* instructionSet = nullptr;
  u32 vgprCount = 0;
  bool trapsOnRegisterIndex = true;
  u64 scratchBase = 0;  ///< Where the offsets in flat_scratch count from.
  Port global;
  Port local;
};

}  // namespace lockstep::sim::wave::gcn
