#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/wave.h"

namespace lockstep::sim::wave::gcn {
namespace {

/// A literal is the high half of a double, and is extended to a 64-bit integer as the operation's sign says.
u64 constantOf(const Step& step, Operand operand, char letter, const isa::InstructionSet& set) {
  const bool isWide = letter == '2' || letter == 'd' || letter == 'm';
  if (operand != isa::kLiteral)
    return isa::inlineValue(operand, isWide ? 64 : letter == 'e' ? 16 : 32, set).value_or(0);
  if (letter == 'd') return u64{step.literal} << 32;
  return isWide && step.row().has(isa::kSignExtendsLiteral) ? signExtend(step.literal, 32) : step.literal;
}

void readOperands(Step& step, const isa::InstructionSet& set) {
  const isa::Row& row = step.row();
  const isa::Widths widths = isa::widthsOf(step, set);
  const auto note = [&](Operand operand, unsigned width) {
    if (isa::isVgpr(operand)) step.vgprsNeeded = std::max<u16>(step.vgprsNeeded, operand - isa::kV0 + width);
  };
  step.resultWidth = widths.result;
  note(step.result, widths.result);
  for (unsigned i = 0; i < step.sources.size(); ++i) {
    if (widths.sources[i] == 0) continue;
    const Operand operand = step.sources[i];
    const char letter = i < row.sources.size() ? row.sources[i] : '1';
    Input& input = step.inputs[i] = {.operand = operand, .width = widths.sources[i]};
    if (isa::isVgpr(operand)) {
      input.kind = Input::Kind::Vector;
    } else if (isa::isSgpr(operand)) {
      input.kind = Input::Kind::Scalar;
    } else {
      input.constant = constantOf(step, operand, letter, set);
    }
    if (letter == 'm') input.kind = Input::Kind::LaneMask;
    note(operand, input.width);
    step.inputCount = i + 1;
  }
}

}  // namespace

void prepare(Step& step) {
  const Opcode opcode = step.opcode;
  switch (step.row().group) {
    using enum isa::Group;
    case Scalar: step.run = scalarHandler(static_cast<isa::ScalarOp>(opcode)); return;
    case Control: step.run = controlHandler(static_cast<isa::ControlOp>(opcode)); return;
    case Integer:
      return prepareVector(
          step, (step.clamp ? saturatingFunction : integerFunction)(static_cast<isa::IntegerOp>(opcode)));
    case Float: return prepareVector(step, floatFunction(static_cast<isa::FloatOp>(opcode)));
    case Conversion: return prepareVector(step, conversionFunction(static_cast<isa::ConversionOp>(opcode)));
    case Division: return prepareVector(step, divisionFunction(static_cast<isa::DivisionOp>(opcode)));
    case Compare:
      step.detail = {step.row().comparison.relations};
      return prepareVector(step, compareFunction(step.row().comparison.type));
    case CrossLane:
      if (!hasModifierWord(step.encoding)) step.run = crossLaneHandler(static_cast<isa::CrossLaneOp>(opcode));
      return;
    case Memory: return prepareMemory(step);
    case NoEffect: step.run = [](State&, const Step&) {}; return;
  }
}

std::unique_ptr<Wave> GcnProgram::createWave() { return std::make_unique<GcnWave>(*this); }

const Step& GcnProgram::decode(u64 address) {
  const u64 offset = address - text_.address;
  if (offset % 4 != 0 || offset / 4 >= byWord_.size())
    trap(cat("jump to ", Hex{address}, ", outside the code"));
  const std::span<const u8> bytes = text_.bytes.subspan(offset);
  const std::optional<isa::Decoded> decoded = isa::decode(bytes, set_);
  if (!decoded) unknownInstruction(bytes.first(std::min<std::size_t>(bytes.size(), 8)));

  Step step{decoded->instruction};
  step.address = address;
  step.size = decoded->size;
  readOperands(step, set_);
  step.format = set_.formatOf(step.opcode);
  for (Input& input : std::span(step.inputs).first(step.inputCount)) {
    if (isa::isVectorAlu(step.format) && input.kind == Input::Kind::Constant)
      input.rows = constants_.of(input.constant);
  }
  prepare(step);
  if (step.run == nullptr) unknownInstruction(bytes.first(step.size));
  byWord_[offset / 4] = &steps_.emplace_back(step);
  return steps_.back();
}

}  // namespace lockstep::sim::wave::gcn
