#include <algorithm>

#include "jit/support/strings.h"
#include "sim/wave/gcn/wave.h"

namespace lockstep::sim::wave::gcn {
namespace {

/// A literal is the high half of a double, and is extended to a 64-bit integer as the operation's sign says.
u64 constantOf(const Step& step, Operand operand, char letter, isa::Generation generation) {
  const bool isWide = letter == '2' || letter == 'd' || letter == 'm';
  if (operand != isa::kLiteral)
    return isa::inlineValue(operand, isWide ? 64 : letter == 'e' ? 16 : 32, generation).value_or(0);
  if (letter == 'd') return u64{step.literal} << 32;
  return isWide && step.row().mnemonic.ends_with("i64") ? signExtend(step.literal, 32) : step.literal;
}

void readOperands(Step& step, isa::Generation generation) {
  const isa::Row& row = step.row();
  const isa::Widths widths = isa::widthsOf(step, generation);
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
      input.constant = constantOf(step, operand, letter, generation);
    }
    if (letter == 'm') input.kind = Input::Kind::LaneMask;
    note(operand, input.width);
    step.inputCount = i + 1;
  }
}

}  // namespace

std::unique_ptr<Wave> GcnProgram::createWave() { return std::make_unique<GcnWave>(*this); }

const Step& GcnProgram::decode(u64 address) {
  const u64 offset = address - text_.address;
  if (offset % 4 != 0 || offset / 4 >= byWord_.size())
    trap(cat("jump to ", Hex{address}, ", outside the code"));
  const std::span<const u8> bytes = text_.bytes.subspan(offset);
  const std::optional<isa::Decoded> decoded = isa::decode(bytes, generation_);
  if (!decoded) unknownInstruction(bytes.first(std::min<std::size_t>(bytes.size(), 8)));

  Step step{decoded->instruction};
  step.address = address;
  step.size = decoded->size;
  readOperands(step, generation_);
  const isa::Format format = step.row().on(generation_).format;
  step.run = crossLaneHandler(step.opcode);
  if (step.run != nullptr) {
    if (step.encoding >= isa::Encoding::Sdwa) step.run = nullptr;
  } else if (isa::isVectorAlu(format)) {
    for (Input& input : std::span(step.inputs).first(step.inputCount)) {
      if (input.kind == Input::Kind::Constant) input.rows = constants_.of(input.constant);
    }
    prepareVector(step, generation_);
  } else {
    format < isa::Format::Smem ? prepareScalar(step) : prepareMemory(step);
  }
  if (step.run == nullptr) unknownInstruction(bytes.first(step.size));
  byWord_[offset / 4] = &steps_.emplace_back(step);
  return steps_.back();
}

}  // namespace lockstep::sim::wave::gcn
