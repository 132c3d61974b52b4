// Every vector ALU instruction runs the same way: its inputs become rows, one function computes all lanes,
// and the active lanes are written. Modifiers act on the rows before and after, so no function knows of them.
#include <cfenv>

#include "sim/wave/gcn/step.h"
#include "sim/wave/integers.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::KernelConfig;
using isa::Sdwa;
using Pair = std::array<Row, 2>;

void spread(const State& state, const Input& input, Pair& to) {
  const u64 value = input.scalar(state);
  if (input.kind == Input::Kind::LaneMask) return state.rows->expand(to[0], value);
  state.rows->fill(to[0], static_cast<u32>(value));
  if (input.width == 2) state.rows->fill(to[1], value >> 32);
}

[[gnu::always_inline]] inline const Row* rowsOf(State& state, const Input& input, Pair& spare) {
  if (input.kind == Input::Kind::Vector) return &state.vgpr(input.operand);
  if (input.kind == Input::Kind::Constant) return input.rows;
  spread(state, input, spare);
  return spare.data();
}

void writeRows(State& state, const Step& step, const Pair& result, Mask lanes) {
  for (unsigned i = 0; i < step.resultWidth; ++i)
    state.rows->blend(state.vgpr(step.result + i), result[i], lanes);
}

void writeMask(State& state, const Step& step, const Row& flags, Mask lanes) {
  const Mask mask = state.rows->lanesWith(flags, 1) & lanes;
  state.setMask(step.maskResult, mask);
  if (step.row().has(isa::kWritesExec)) state.setMask(isa::kExec, mask);
}

/// Extends the field, keeps the bits of `kept` and flips those of `flipped`.
void modify(Row& to, const Row& from, Field field, bool isSigned, u32 kept, u32 flipped) {
  const u32 above = 32 - field.offset - field.width;
  const u32 spare = 32 - field.width;
  if (!isSigned) kept &= ~u32{0} >> spare;
  Row row;
  for (unsigned lane = 0; lane < kLanes; ++lane)
    row[lane] = ((static_cast<i32>(from[lane] << above) >> spare) & kept) ^ flipped;
  for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = row[lane];
}

const Row* modified(const State& state, const Input& input, const Row* rows, Pair& spare) {
  if (input.change == Input::Change::PickedHalves) {
    for (unsigned lane = 0; lane < state.lanes; ++lane)
      spare[0][lane] = (((*rows)[lane] >> input.picks[0] & 0xffff) | (*rows)[lane] >> input.picks[1] << 16) ^
                       input.flipped;
    return spare.data();
  }
  const unsigned top = input.width - 1;
  if (top == 1) state.rows->blend(spare[0], rows[0], kAllLanes);
  kVectorised<modify>(spare[top], rows[top], input.field, input.extendsSign, input.kept, input.flipped);
  if (input.change == Input::Change::WidenedHalf) {
    static const LaneFunction kWiden = conversionFunction(isa::ConversionOp::v_cvt_f32_f16);
    kWiden({{spare.data()}, spare.data(), nullptr, {state.mode}, {}, state.lanes});
  }
  return spare.data();
}

void insertField(Row& __restrict result, const Row& old, Field field, u8 unused) {
  const u32 kept = unused == Sdwa::Preserve ? ~field.mask() : 0;
  modify(result, result, {0, field.width}, unused == Sdwa::SignExtend, ~u32{0}, 0);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    result[lane] = result[lane] << field.offset | (old[lane] & kept);
}

/// The hardware ignores the scale in IEEE mode, and where it keeps denormal results. If it has no such mode,
/// a scale flushes them instead.
void scaleAndClamp(const Step& step, const LaneOperands& operands, bool hasIeeeMode) {
  FloatMode mode = operands.mode;
  if (!hasIeeeMode && step.omod != isa::OutputScale::One)
    mode.bits &= ~(KernelConfig::kIeee | 1 << 5 | 1 << 7);
  static const std::array kFunctions{laneByLane<scaledAndClamped<double>>(),
                                     vectorised<scaledAndClamped<Half>>(),
                                     vectorised<scaledAndClamped<float>>()};
  const char type = step.row().result;
  const bool scales = !mode.has(KernelConfig::kIeee) && !mode.has(type == 'f' ? 1 << 5 : 1 << 7);
  const Detail how{(scales ? static_cast<u32>(step.omod) : 0) | (step.clamp ? kClampResult : 0) |
                   (mode.has(KernelConfig::kClampNanToZero) ? kClampNan : 0)};
  kFunctions[type - 'd']({{operands.result}, operands.result, nullptr, mode, how, operands.lanes});
}

/// An infinite half becomes the largest finite one, unless a source was infinite too.
void clampOverflow(const Step& step, const LaneOperands& operands) {
  for (unsigned lane = 0; lane < operands.lanes; ++lane) {
    u32& result = (*operands.result)[lane];
    bool isOverflow = isInfinite(fromBits<Half>(result));
    for (unsigned i = 0; i < step.inputCount; ++i) {
      const char letter = i < 3 && step.row().sources[i] != 0 ? step.row().sources[i] : 'e';
      const u32 bits = (*operands.sources[i])[lane];
      if (letter == 'e' || letter == 'k') isOverflow = isOverflow && !isInfinite(fromBits<Half>(bits));
      if (letter == 'f' || letter == 'w') isOverflow = isOverflow && !isInfinite(fromBits<float>(bits));
    }
    if (isOverflow) --result;
  }
}

constexpr u32 kRoundingBits = 15;

void computeRounded(const Step& step, const LaneOperands& operands) {
  constexpr std::array kDirections{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const char type = step.row().result;
  const bool followsMode = isa::isFloat(type) && step.row().group != isa::Group::Dot;
  std::fesetround(followsMode ? kDirections[operands.mode.bits >> (type == 'f' ? 0 : 2) & 3] : FE_TONEAREST);
  step.compute(operands);
  std::fesetround(FE_TONEAREST);
}

/// Computes all lanes, and returns those that may be written.
Mask evaluate(State& state, const Step& step, Pair& result, Row& flags) {
  std::array<Pair, 4> spares;
  LaneOperands operands{{}, result.data(), &flags, {state.mode}, step.detail, state.lanes};
  Mask lanes = state.exec();
  for (unsigned i = 0; i < step.inputCount; ++i) {
    const Input& input = step.inputs[i];
    const Row* rows = rowsOf(state, input, spares[i]);
    if (i == 0 && hasDpp(step.encoding)) {
      for (unsigned word = 0; word < input.width; ++word)
        lanes = moveAcrossLanes(spares[0][word], rows[word], step.dpp, state.exec());
      rows = spares[0].data();
    }
    operands.sources[i] =
        input.change != Input::Change::None ? modified(state, input, rows, spares[i]) : rows;
  }
  operands.mode.has(kRoundingBits) ? computeRounded(step, operands) : step.compute(operands);
  if (operands.mode.has(KernelConfig::kClampHalfOverflow) && step.row().result == 'e')
    clampOverflow(step, operands);
  if ((step.clamp || step.omod != isa::OutputScale::One) && isa::isFloat(step.row().result))
    scaleAndClamp(step, operands, state.instructionSet->hasIeeeMode);
  return lanes;
}

void runModified(State& state, const Step& step) {
  Pair result;
  Row flags;
  const Mask lanes = evaluate(state, step, result, flags);
  if (!step.resultField.isWhole())
    kVectorised<insertField>(result[0], state.vgpr(step.result), step.resultField, step.unused);
  writeRows(state, step, result, lanes);
  if (step.maskResult != isa::kAbsent) writeMask(state, step, flags, lanes);
}

/// The usual case of `runModified`, with nothing to modify.
template <unsigned kInputs, bool kWritesMask>
void runPlain(State& state, const Step& step) {
  if ((state.mode & (kRoundingBits | KernelConfig::kClampHalfOverflow)) != 0) return runModified(state, step);
  std::array<Pair, kInputs> spares;
  Pair result;
  Row flags;
  const Mask lanes = state.exec();
  const bool isDirect = lanes == state.allLanes && step.resultWidth != 0;
  LaneOperands operands{{},          isDirect ? &state.vgpr(step.result) : result.data(),
                        &flags,      {state.mode},
                        step.detail, state.lanes};
#pragma GCC unroll 3
  for (unsigned i = 0; i < kInputs; ++i) operands.sources[i] = rowsOf(state, step.inputs[i], spares[i]);
  step.compute(operands);
  if (!isDirect) writeRows(state, step, result, lanes);
  if (kWritesMask) writeMask(state, step, flags, lanes);
}

}  // namespace

void runUniform(State& state, const Step& step) {
  Pair result;
  Row flags;
  evaluate(state, step, result, flags);
  if (step.resultWidth != 0) {
    state.scalars[step.result] = result[0][0];
  } else {
    state.scc = flags[0] != 0;
  }
}

Handler vectorHandler(const Step& step) {
  const auto isChanged = [](const Input& input) { return input.change != Input::Change::None; };
  const bool scales = isa::isFloat(step.row().result) && (step.clamp || step.omod != isa::OutputScale::One);
  if (hasDpp(step.encoding) || scales || !step.resultField.isWhole() ||
      std::ranges::any_of(step.inputs, isChanged))
    return runModified;
  constexpr Handler kPlain[][2] = {{runPlain<1, false>, runPlain<1, true>},
                                   {runPlain<2, false>, runPlain<2, true>},
                                   {runPlain<3, false>, runPlain<3, true>},
                                   {runModified, runModified}};
  return kPlain[step.inputCount - 1][step.maskResult != isa::kAbsent &&
                                     (step.maskResult != kDiscarded || step.row().has(isa::kWritesExec))];
}

}  // namespace lockstep::sim::wave::gcn
