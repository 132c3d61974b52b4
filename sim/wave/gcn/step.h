#pragma once

#include "sim/wave/gcn/state.h"
#include "sim/wave/lanewise.h"
#include "targets/gcn/isa/matrix_layout.h"

// An operation without a handler must not compile, whatever the build's flags.
#pragma GCC diagnostic error "-Wswitch"

namespace lockstep::sim::wave::gcn {

struct Step;
using Handler = void (*)(State& state, const Step& step);

/// Some bits of a register.
struct Field {
  bool operator==(const Field&) const = default;
  bool isWhole() const { return width == 32; }
  u32 mask() const { return lowMask(width) << offset; }

  u8 offset = 0;
  u8 width = 32;
};

/// An operand as an instruction reads it.
struct Input {
  enum class Kind : u8 { Vector, Scalar, Constant, LaneMask };
  /// What is done to a vector instruction's source, beside taking its field and changing its sign.
  enum class Change : u8 { None, Bits, WidenedHalf, PickedHalves };

  /// Its bits, unless it is a vector.
  u64 scalar(const State& state) const {
    if (operand >= kScalarCount) return constant;
    return width == 1 ? state.scalars[operand] : state.pair(operand);
  }

  const Row* rows = nullptr;  ///< Of a constant in a vector instruction.
  u64 constant = 0;
  Operand operand = isa::kAbsent;  ///< Absent for a constant.
  Kind kind = Kind::Constant;
  u8 width = 0;
  Field field;
  bool extendsSign = false;
  Change change = Change::None;
  std::array<u8, 2> picks{};  ///< Where the low and the high half come from, as shifts.
  u32 kept = ~u32{0};
  u32 flipped = 0;
};

/// An instruction that is ready to run.
struct Step : isa::Instruction {
  const isa::Row& row() const { return isa::rowOf(opcode); }

  Handler run = nullptr;
  LaneFunction compute = nullptr;
  mutable const Step* follower = nullptr;  ///< The step that last ran after it, which saves a lookup.
  u64 address = 0;
  Detail detail;
  u16 vgprsNeeded = 0;
  u16 agprsNeeded = 0;
  isa::Format format = isa::Format::None;
  u8 size = 0;
  u8 inputCount = 0;
  u8 resultWidth = 0;
  Field resultField;
  u8 unused = isa::Sdwa::Pad;   ///< What becomes of the bits outside `resultField`.
  std::array<Input, 4> inputs;  ///< The sources, and then any implicit ones.

  /// An instruction that does several things runs as a list of simpler steps, in which no step overwrites
  /// what a later one reads.
  const Step* firstPart = nullptr;
  const Step* nextPart = nullptr;
  Handler inner = nullptr;  ///< If `run` only prepares for this one.
  mutable u64 runs = 0;     ///< Counted only if it is approximate.
};

/// Bits of the Detail of vector arithmetic other than compares.
enum DetailBit : u8 {
  kFlushesExtremes = 1 << 0,
  kHasWideAngles = 1 << 1,
  kHasOcpBytes = 1 << 2,
  kSaturates = 1 << 3,
  kSignedA = 1 << 4,
  kSignedB = 1 << 5,
};

// One function for each group of operations.def.
Handler scalarHandler(isa::ScalarOp op);
Handler controlHandler(isa::ControlOp op);
Handler crossLaneHandler(isa::CrossLaneOp op);
void prepareMemory(Step& step);
void multiplyMatrices(State& state, const Step& step);
LaneFunction integerFunction(isa::IntegerOp op);
LaneFunction floatFunction(isa::FloatOp op);
LaneFunction conversionFunction(isa::ConversionOp op);
LaneFunction divisionFunction(isa::DivisionOp op);
LaneFunction dotFunction(isa::DotOp op, isa::Summation summation);
/// Its Detail holds the relations for which the compare is true.
LaneFunction compareFunction(isa::Comparison::Type type);

/// An integer operation with the clamp bit. Null if that is not simulated.
LaneFunction saturatingFunction(isa::IntegerOp op);
/// The handler that runs the step's `compute` over all lanes, with its inputs' and result's modifiers.
Handler vectorHandler(const Step& step);
/// The same for an operation on scalar registers.
void runUniform(State& state, const Step& step);

/// The step with the registers that m0 chooses for it, while the mode says so. An input beyond the kernel's
/// registers becomes v0 and such a result kSpare, and then `isBeyond` is set.
Step indexedStep(const State& state, const Step& step, bool& isBeyond);

/// Which source of a permutation of lanes holds the data.
unsigned permutedSource(const Step& step);
/// Fills `to` as the permutation does, and returns the lanes that are written.
Mask permuteLanes(Row& to, const Row& from, State& state, const Step& step);
/// The same for DPP.
Mask moveAcrossLanes(Row& to, const Row& from, const isa::Dpp& dpp, Mask exec);
/// The lane from which an MFMA takes the part of a factor that belongs in `lane`.
unsigned broadcastSource(const Step& step, bool ofB, unsigned lane);
/// Where the two bits lie that go with the element of a sparse A at `bit` of a lane's registers.
unsigned sparseIndexBit(const Step& step, const isa::MatrixLayout& layout, unsigned bit);
/// Where a transposing load has found an element of a lane's result: in which lane, and as which element.
std::pair<unsigned, unsigned> transposedSource(unsigned lane, unsigned element);
/// The address of a scalar load, before it is aligned.
u64 scalarAddress(const State& state, const Step& step);

}  // namespace lockstep::sim::wave::gcn
