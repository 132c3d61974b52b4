#pragma once

#include "sim/wave/gcn/state.h"
#include "sim/wave/lanewise.h"

namespace lockstep::sim::wave::gcn {

struct Step;
using Handler = void (*)(State& state, const Step& step);

/// An operand as an instruction reads it.
struct Input {
  enum class Kind : u8 { Vector, Scalar, Constant, LaneMask };

  /// Its bits, unless it is a vector.
  u64 scalar(const State& state) const {
    if (!isa::isSgpr(operand)) return constant;
    return width == 1 ? state.scalars[operand] : state.pair(operand);
  }

  const Row* rows = nullptr;  ///< Of a constant in a vector instruction.
  u64 constant = 0;
  Operand operand = isa::kAbsent;
  Kind kind = Kind::Constant;
  u8 width = 0;
  bool isModified = false;
};

/// An instruction that is ready to run.
struct Step : isa::Instruction {
  const isa::Row& row() const { return isa::rowOf(opcode); }

  Handler run = nullptr;
  std::array<Input, 4> inputs;  ///< The sources, and then any that the instruction does not name.
  LaneFunction compute = nullptr;
  Detail detail;
  mutable const Step* follower = nullptr;  ///< What ran after it the last time, to save looking it up.
  u64 address = 0;
  u16 vgprsNeeded = 0;
  u8 size = 0;
  u8 inputCount = 0;
  u8 resultWidth = 0;
};

/// These leave `run` null for an instruction that they cannot run.
void prepareScalar(Step& step);
void prepareVector(Step& step, isa::Generation generation);
void prepareMemory(Step& step);

/// The arithmetic of a vector instruction, or null.
LaneFunction integerFunction(const Step& step);
LaneFunction floatFunction(Opcode opcode);
LaneFunction conversionFunction(Opcode opcode);
LaneFunction divisionFunction(Opcode opcode);
/// Its detail is the opcode's number, whose low bits are the relations.
LaneFunction compareFunction(const isa::Row& row);

/// The instructions that move values between lanes, or registers by index. Null for any other.
Handler crossLaneHandler(Opcode opcode);
/// Fills the active lanes of `to` as a swizzle or permute of local memory does.
void permuteLanes(Row& to, const Row& from, State& state, const Step& step);
/// Fills `to` by DPP, and returns the lanes that may be written.
Mask moveAcrossLanes(Row& to, const Row& from, const isa::Dpp& dpp, Mask exec);

}  // namespace lockstep::sim::wave::gcn
