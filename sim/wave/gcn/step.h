#pragma once

#include "sim/wave/gcn/state.h"
#include "sim/wave/lanewise.h"

// An operation without a handler must not compile, whatever the build's flags.
#pragma GCC diagnostic error "-Wswitch"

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
  std::array<Input, 4> inputs;  ///< The sources, and then any implicit ones.
  LaneFunction compute = nullptr;
  Detail detail;
  mutable const Step* follower = nullptr;  ///< The step that last ran after it, which saves a lookup.
  u64 address = 0;
  u16 vgprsNeeded = 0;
  isa::Format format = isa::Format::None;
  u8 size = 0;
  u8 inputCount = 0;
  u8 resultWidth = 0;
};

/// Chooses the step's handler, once its operands are read. It leaves `run` null if the instruction has a
/// modifier that is not simulated.
void prepare(Step& step);

// One function for each group of operations.def.
Handler scalarHandler(isa::ScalarOp op);
Handler controlHandler(isa::ControlOp op);
Handler crossLaneHandler(isa::CrossLaneOp op);
void prepareMemory(Step& step);
LaneFunction integerFunction(isa::IntegerOp op);
LaneFunction floatFunction(isa::FloatOp op);
LaneFunction conversionFunction(isa::ConversionOp op);
LaneFunction divisionFunction(isa::DivisionOp op);
/// Its Detail holds the relations for which the compare is true.
LaneFunction compareFunction(isa::Comparison::Type type);

/// An integer operation with the clamp bit. Null if that is not simulated.
LaneFunction saturatingFunction(isa::IntegerOp op);
/// Makes the step run `compute` over all lanes, with the instruction's modifiers.
void prepareVector(Step& step, LaneFunction compute);

/// Fills the active lanes of `to` as a swizzle or permute of local memory does.
void permuteLanes(Row& to, const Row& from, State& state, const Step& step);
/// Fills `to` by DPP, and returns the lanes that may be written.
Mask moveAcrossLanes(Row& to, const Row& from, const isa::Dpp& dpp, Mask exec);

}  // namespace lockstep::sim::wave::gcn
