// Every vector ALU instruction runs the same way: its inputs become rows, one function computes all lanes,
// and the active lanes are written. Modifiers act on the rows before and after, so no function knows of them.
#include <cfenv>

#include "sim/wave/gcn/step.h"
#include "sim/wave/integers.h"
#include "targets/gcn/kernel_config.h"

namespace lockstep::sim::wave::gcn {
namespace {

using isa::KernelConfig;
using isa::Sdwa;
using Pair = std::array<Row, 2>;

void spread(const State& state, const Input& input, Pair& to) {
  const u64 value = input.scalar(state);
  if (input.kind == Input::Kind::LaneMask) return kRows.expand(to[0], value);
  kRows.fill(to[0], static_cast<u32>(value));
  if (input.width == 2) kRows.fill(to[1], value >> 32);
}

[[gnu::always_inline]] inline const Row* rowsOf(State& state, const Input& input, Pair& spare) {
  if (input.kind == Input::Kind::Vector) return &state.vgpr(input.operand);
  if (input.kind == Input::Kind::Constant) return input.rows;
  spread(state, input, spare);
  return spare.data();
}

void writeRows(State& state, const Step& step, const Pair& result, Mask lanes) {
  for (unsigned i = 0; i < step.resultWidth; ++i) kRows.blend(state.vgpr(step.result + i), result[i], lanes);
}

void writeMask(State& state, const Step& step, const Row& flags, Mask lanes) {
  const Mask mask = kRows.lanesWith(flags, 1) & lanes;
  state.setPair(step.maskResult, mask);
  if (step.row().has(isa::kWritesExec)) state.setPair(isa::kExec, mask);
}

struct Field {
  u32 offset = 0;
  u32 width = 32;
};

Field fieldOf(u8 part) {
  if (part == Sdwa::Dword) return {};
  return part >= Sdwa::Word0 ? Field{16U * (part - Sdwa::Word0), 16} : Field{8U * part, 8};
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

const Row* modified(const Step& step, unsigned i, const Row* rows, Pair& spare) {
  const bool selects = step.encoding == isa::Encoding::Sdwa && i < 2;
  const u32 sign = step.row().sources[i] == 'e' ? 0x8000 : 0x80000000;
  const unsigned top = step.inputs[i].width - 1;
  if (top == 1) kRows.blend(spare[0], rows[0], kAllLanes);
  kVectorised<modify>(spare[top], rows[top], selects ? fieldOf(step.sdwa.sourceParts[i]) : Field{},
                      selects && step.sdwa.signExtend[i], step.absolute[i] ? ~sign : ~u32{0},
                      step.negate[i] ? sign : 0);
  return spare.data();
}

void insertField(Row& __restrict result, const Row& old, Sdwa sdwa) {
  const Field field = fieldOf(sdwa.resultPart);
  const u32 kept = sdwa.unused == Sdwa::Preserve ? ~fieldMask<u32>(field.width, field.offset) : 0;
  modify(result, result, {0, field.width}, sdwa.unused == Sdwa::SignExtend, ~u32{0}, 0);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    result[lane] = result[lane] << field.offset | (old[lane] & kept);
}

/// The hardware ignores the scale in IEEE mode, and where it keeps denormal results.
void scaleAndClamp(const Step& step, FloatMode mode, Pair& result) {
  static const std::array kFunctions{laneByLane<scaledAndClamped<double>>(),
                                     laneByLane<scaledAndClamped<Half>>(),
                                     vectorised<scaledAndClamped<float>>()};
  const char type = step.row().result;
  const bool scales = !mode.has(KernelConfig::kIeee) && !mode.has(type == 'f' ? 1 << 5 : 1 << 7);
  const Detail how{(scales ? static_cast<u32>(step.omod) : 0) | (step.clamp ? kClampResult : 0) |
                   (mode.has(KernelConfig::kClampNanToZero) ? kClampNan : 0)};
  kFunctions[type - 'd']({{result.data()}, result.data(), nullptr, mode, how});
}

constexpr u32 kRoundingBits = 15;

void computeRounded(const Step& step, const LaneOperands& operands) {
  constexpr std::array kDirections{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  const char type = step.row().result;
  std::fesetround(isa::isFloat(type) ? kDirections[operands.mode.bits >> (type == 'f' ? 0 : 2) & 3]
                                     : FE_TONEAREST);
  step.compute(operands);
  std::fesetround(FE_TONEAREST);
}

void runModified(State& state, const Step& step) {
  std::array<Pair, 4> spares;
  Pair result;
  Row flags;
  LaneOperands operands{{}, result.data(), &flags, {state.mode}, step.detail};
  Mask lanes = state.exec();
  for (unsigned i = 0; i < step.inputCount; ++i) {
    const Row* rows = rowsOf(state, step.inputs[i], spares[i]);
    if (i == 0 && step.encoding == isa::Encoding::Dpp) {
      lanes = moveAcrossLanes(spares[0][0], *rows, step.dpp, lanes);
      rows = spares[0].data();
    }
    operands.sources[i] = step.inputs[i].isModified ? modified(step, i, rows, spares[i]) : rows;
  }
  operands.mode.has(kRoundingBits) ? computeRounded(step, operands) : step.compute(operands);
  if (isa::isFloat(step.row().result) && (step.clamp || step.omod != isa::OutputScale::One))
    scaleAndClamp(step, operands.mode, result);
  if (step.encoding == isa::Encoding::Sdwa && step.resultWidth != 0 && step.sdwa.resultPart != Sdwa::Dword)
    kVectorised<insertField>(result[0], state.vgpr(step.result), step.sdwa);
  writeRows(state, step, result, lanes);
  if (step.maskResult != isa::kAbsent) writeMask(state, step, flags, lanes);
}

/// The usual case of `runModified`, with nothing to modify.
template <unsigned kInputs, bool kWritesMask>
void runPlain(State& state, const Step& step) {
  if ((state.mode & kRoundingBits) != 0) return runModified(state, step);
  std::array<Pair, kInputs> spares;
  Pair result;
  Row flags;
  const Mask lanes = state.exec();
  const bool isDirect = lanes == kAllLanes && step.resultWidth != 0;
  LaneOperands operands{
      {}, isDirect ? &state.vgpr(step.result) : result.data(), &flags, {state.mode}, step.detail};
#pragma GCC unroll 3
  for (unsigned i = 0; i < kInputs; ++i) operands.sources[i] = rowsOf(state, step.inputs[i], spares[i]);
  step.compute(operands);
  if (!isDirect) writeRows(state, step, result, lanes);
  if (kWritesMask) writeMask(state, step, flags, lanes);
}

void addImplicitInputs(Step& step) {
  const auto add = [&](Input::Kind kind, Operand operand, u8 width) {
    step.inputs[step.inputCount++] = {.operand = operand, .kind = kind, .width = width};
  };
  if (step.row().has(isa::kReadsResult)) add(Input::Kind::Vector, step.result, 1);
  if (step.row().has(isa::kReadsVcc)) add(Input::Kind::LaneMask, isa::kVcc, 2);
  if (step.row().has(isa::kReadsLaneNumber)) step.inputs[step.inputCount++] = {&kLaneNumbers};
}

}  // namespace

void prepareVector(Step& step, LaneFunction compute) {
  step.compute = compute;
  if (compute == nullptr) return;
  bool isPlain = !hasModifierWord(step.encoding) && !step.clamp && step.omod == isa::OutputScale::One;
  for (unsigned i = 0; i < step.inputCount; ++i) {
    step.inputs[i].isModified =
        step.absolute[i] || step.negate[i] || (step.encoding == isa::Encoding::Sdwa && i < 2);
    isPlain = isPlain && !step.inputs[i].isModified;
  }
  addImplicitInputs(step);
  constexpr Handler kPlain[][2] = {{runPlain<1, false>, runPlain<1, true>},
                                   {runPlain<2, false>, runPlain<2, true>},
                                   {runPlain<3, false>, runPlain<3, true>},
                                   {runModified, runModified}};
  step.run = isPlain ? kPlain[step.inputCount - 1][step.row().writesMask] : runModified;
}

}  // namespace lockstep::sim::wave::gcn
