#pragma once

#include "sim/wave/fault.h"
#include "sim/wave/wave.h"
#include "targets/gcn/isa/instruction.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::sim::wave::gcn {

namespace isa = targets::gcn;
using isa::Opcode;
using isa::Operand;

// Beside the hardware's registers, a wave has a few that no instruction can name.
inline constexpr Operand kDiscarded = isa::kZero;  ///< Sixteen scalars, which take what is written to null.
inline constexpr Operand kConditions =
    kDiscarded + 16;  ///< A pair for each condition that is read as a source.
inline constexpr Operand kScalarCount = kConditions + 6;
inline constexpr Operand kSpare = isa::kA0 + 256;  ///< Carries a value between the parts of an instruction.

/// How many scalar registers a move that m0 indexes can reach.
inline u32 indexableScalars(const isa::InstructionSet& set) {
  return set.flatScratch == isa::kAbsent ? set.scalarOperands : isa::kScalarRegisters;
}

/// The registers of one wave.
struct State {
  Row& vgpr(Operand operand) { return vgprs[operand - isa::kV0]; }
  u64 pair(Operand operand) const { return scalars[operand] | u64{scalars[operand + 1]} << 32; }
  void setPair(Operand operand, u64 value) {
    scalars[operand] = static_cast<u32>(value);
    scalars[operand + 1] = static_cast<u32>(value >> 32);
  }
  Mask mask(Operand operand) const { return pair(operand) & allLanes; }
  void setMask(Operand operand, Mask value) {
    scalars[operand] = static_cast<u32>(value);
    if (lanes == kLanes) scalars[operand + 1] = value >> 32;
  }
  Mask exec() const { return mask(isa::kExec); }
  void setMode(u32 bits) {
    mode = bits | (instructionSet->hasIeeeMode ? 0 : u32{isa::KernelConfig::kClampNanToZero});
    plainVgprs = indexesVgprs() ? 0 : vgprCount;
  }
  bool indexesVgprs() const {
    return (mode & isa::KernelConfig::kIndexesVgprs) != 0 && instructionSet->has(Opcode::s_set_gpr_idx_on);
  }

  std::array<Row, kSpare - isa::kV0 + 1> vgprs;  ///< And then the accumulators.
  std::array<u32, kScalarCount> scalars{};
  bool scc = false;
  u32 mode = 0;
  u64 next = 0;  ///< The address of the next instruction.
  u64 clock = 0;
  u64 flatScratch = 0;        ///< Where hardware registers hold it.
  bool hasSignalled = false;  ///< At a split barrier.
  u64 awaitedRelease = 0;     ///< Of the grid's barrier, while the wave waits there.
  Wave::Status status = Wave::Status::Ready;

  const isa::InstructionSet* instructionSet = nullptr;
  const RowOperations* rows = &kRows;
  Mask allLanes = kAllLanes;
  u32 lanes = kLanes;
  u32 vgprCount = 0;
  u32 agprCount = 0;
  u32 plainVgprs = 0;  ///< A step that needs more of them takes the slow way, which also indexes them.
  bool isFirstWave = false;
  bool trapsOnRegisterIndex = true;
  u64 scratchBase = 0;  ///< Where the offsets in flat_scratch count from.
  GridBarrier* gridBarrier = nullptr;
  Port global;
  Port local;
};

}  // namespace lockstep::sim::wave::gcn
