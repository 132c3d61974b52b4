// All that an encoding says about operands is settled here, once: which bits of which register, with which
// sign, and what a constant's bits are. Handlers and the checks then see only Inputs.
#include "sim/wave/gcn/step_builder.h"

#include <algorithm>

namespace lockstep::sim::wave::gcn {
namespace {

using isa::Encoding;
using isa::Format;
using isa::Sdwa;

constexpr Field halfField(bool isHigh) { return {static_cast<u8>(isHigh ? 16 : 0), 16}; }
constexpr Field byteField(unsigned byte) { return {static_cast<u8>(8 * byte), 8}; }

Field fieldOf(u8 part) {
  if (part == Sdwa::Dword) return {};
  return part >= Sdwa::Word0 ? halfField(part == Sdwa::Word1) : byteField(part);
}

bool isSet(u8 bits, unsigned i) { return (bits >> i & 1) != 0; }

/// The letter that says how a source's constants are spelled.
char letterOf(const Step& step, unsigned i) {
  const isa::Row& row = step.row();
  if (row.group == isa::Group::Matrix) {
    const isa::Element type = row.matrix.result;
    return type == isa::Element::F64    ? 'd'
           : type == isa::Element::F16  ? 'e'
           : type == isa::Element::Bf16 ? 'b'
                                        : 'f';
  }
  if (row.group == isa::Group::Memory || i >= row.sources.size()) return '1';
  if (row.sources[i] == 'w') return isSet(step.opSelHigh, i) ? 'e' : 'f';
  return row.sources[i];
}

/// A literal is the high half of a double, and is extended to a 64-bit integer as the operation's sign says.
u64 constantOf(const Step& step, Operand operand, char letter, const isa::InstructionSet& set) {
  const bool isWide = letter == '2' || letter == 'd' || letter == 'm';
  if (operand == isa::kLiteral) {
    if (letter == 'd') return u64{step.literal} << 32;
    return isWide && step.row().has(isa::kSignExtendsLiteral) ? signExtend(step.literal, 32) : step.literal;
  }
  if (isa::isAperture(operand)) {
    const unsigned which = operand - isa::kFirstAperture;
    return u64{which < 2 ? kLocalAperture : kPrivateAperture} << 32 | (which % 2 != 0 ? ~u32{0} : 0);
  }
  const bool isInteger = operand <= isa::inlineInteger(-16);
  const bool isNarrow = letter == 'e' || (letter == 'E' && !isInteger);
  u64 value = isa::inlineValue(operand, isWide ? 64 : isNarrow ? 16 : 32, set).value_or(0);
  if ((letter == 'b' || letter == 'B') && !isInteger) value >>= 16;
  // Where an encoding cannot choose the halves, both get the constant.
  const bool isDoubled =
      letter == 'B' || (letter == 'E' && step.format != Format::Vop3p && set.hasHalfRegisters);
  return isDoubled ? (value & 0xffff) * 0x10001 : value;
}

void changeSign(Input& input, u32 sign, bool absolute, bool negate) {
  if (absolute) input.kept &= ~sign;
  if (negate) input.flipped ^= sign;
  if (input.change == Input::Change::None && (absolute || negate || input.field.offset != 0))
    input.change = Input::Change::Bits;
}

void modify(Input& input, const Step& step, unsigned i) {
  const isa::Row& row = step.row();
  const char letter = row.sources[i];
  if (row.has(isa::kNegationIsSign)) return;
  if (isa::isPairOfHalves(letter)) {
    if (step.format != Format::Vop3p) return changeSign(input, 0x80008000, step.absolute[i], step.negate[i]);
    input.picks = {halfField(isSet(step.opSel, i)).offset, halfField(isSet(step.opSelHigh, i)).offset};
    input.flipped = (step.negate[i] ? 0x8000 : 0) | (step.absolute[i] ? 0x80000000 : 0);
    if (input.picks != std::array<u8, 2>{0, 16} || input.flipped != 0)
      input.change = Input::Change::PickedHalves;
    return;
  }
  const bool isHalf = isa::isHalf(letterOf(step, i));
  if (isHalf)
    input.field =
        halfField(isSet(step.opSel, i) || (row.has(isa::kUsesHighHalf) && !isa::isHalf(row.result)));
  if (letter == 'y') input.field = byteField((step.opSel & 1) << 1 | (step.opSel >> 1 & 1));
  if (letter == 'w' && isHalf) input.change = Input::Change::WidenedHalf;
  if (step.encoding == Encoding::Sdwa && i < 2 && step.sdwa.sourceParts[i] != Sdwa::Dword) {
    input.field = fieldOf(step.sdwa.sourceParts[i]);
    input.extendsSign = step.sdwa.signExtend[i];
    input.change = Input::Change::Bits;
  }
  changeSign(input, isHalf ? 0x8000 : 0x80000000, step.absolute[i], step.negate[i]);
}

void noteRegisters(Step& step, Operand operand, unsigned width) {
  if (!isa::isVgpr(operand) || operand == kSpare) return;
  u16& needed = isa::isAgpr(operand) ? step.agprsNeeded : step.vgprsNeeded;
  needed = std::max<u16>(needed, operand % 256 + width);
}

Input vectorInput(Operand operand, Field field = {}) {
  Input input{.operand = operand, .kind = Input::Kind::Vector, .width = 1, .field = field};
  changeSign(input, 0, false, false);
  return input;
}

bool readsCondition(const Input& input) {
  return input.operand >= kConditions && input.operand < kScalarCount;
}

/// Comes before the handler of a step that reads a condition, or is approximate.
void runObserved(State& state, const Step& step) {
  state.setPair(kConditions, state.mask(isa::kVcc) == 0 ? 1 : 0);
  state.setPair(kConditions + 2, state.exec() == 0 ? 1 : 0);
  state.setPair(kConditions + 4, state.scc ? 1 : 0);
  ++step.runs;
  step.inner(state, step);
}

void runParts(State& state, const Step& step) {
  for (const Step* part = step.firstPart; part; part = part->nextPart) part->run(state, *part);
}

}  // namespace

Input StepBuilder::inputOf(const Step& step, unsigned i, u8 width) {
  const Operand operand = step.sources[i];
  const char letter = letterOf(step, i);
  Input input{.width = width};
  if (isa::isVgpr(operand)) {
    input.kind = Input::Kind::Vector;
    input.operand = operand;
  } else if (isa::isCondition(operand) || (isa::isSgpr(operand) && operand != isa::kNull)) {
    input.kind = Input::Kind::Scalar;
    input.operand = isa::isSgpr(operand) ? operand : kConditions + 2 * (operand - isa::kVccIsZero);
  } else {
    input.constant = constantOf(step, operand, letter, set_);
    if (isa::isVectorAlu(step.format) || step.row().group == isa::Group::Uniform)
      input.rows = constants_.of(input.constant);
  }
  if (letter == 'm') input.kind = Input::Kind::LaneMask;
  return input;
}

/// A step with the operands as they are named, and no handler yet.
Step& StepBuilder::start(const isa::Instruction& instruction) {
  Step& step = steps_.emplace_back(Step{instruction});
  step.format = step.encoding == Encoding::Dual ? Format::Vopd : set_.formatOf(step.opcode);
  const isa::Widths widths = isa::widthsOf(step, set_);
  step.resultWidth = widths.result;
  if (step.result == isa::kNull) step.result = kDiscarded;
  if (step.maskResult == isa::kNull) step.maskResult = kDiscarded;
  if (step.row().writesMask && step.row().has(isa::kWritesExec) && set_.comparesOnlyToExec)
    step.maskResult = isa::kExec;
  noteRegisters(step, step.result, widths.result);
  for (unsigned i = 0; i < step.sources.size(); ++i) {
    if (widths.sources[i] == 0) continue;
    step.inputs[i] = inputOf(step, i, widths.sources[i]);
    noteRegisters(step, step.sources[i], widths.sources[i]);
    step.inputCount = i + 1;
  }
  return step;
}

/// Settles which part of each register an arithmetic operation reads and writes, and adds its implicit
/// inputs.
void StepBuilder::selectParts(Step& step) const {
  const isa::Row& row = step.row();
  for (unsigned i = 0; i < step.inputCount; ++i) modify(step.inputs[i], step, i);
  // The hardware ignores the bit in a dot product of floats, and ROCm's library always sets it.
  if (row.group == isa::Group::Dot && isa::isFloat(row.result)) step.clamp = false;
  const bool isUniform = row.group == isa::Group::Uniform;
  const bool isHigh = (step.opSel & isa::kHighResult) != 0 || row.has(isa::kUsesHighHalf);
  const bool keepsOtherHalf =
      set_.keepsOtherHalf || isHigh ||
      (set_.hasOpSel && !isa::isShortVector(step.format) && !row.has(isa::kClearsHighHalf));
  if (step.encoding == Encoding::Sdwa) {
    if (step.resultWidth != 0 && !row.has(isa::kExpandsBytes))
      step.resultField = fieldOf(step.sdwa.resultPart);
    step.unused = step.sdwa.unused;
  } else if (!isUniform && (row.result == 'y' || (isa::isHalf(row.result) && keepsOtherHalf))) {
    step.resultField = row.result == 'y' ? byteField(step.opSel >> 2) : halfField(isHigh);
    step.unused = Sdwa::Preserve;
  }

  const auto add = [&](const Input& input) { step.inputs[step.inputCount++] = input; };
  if (row.has(isa::kReadsResult)) {
    Input old = vectorInput(step.result, isa::isHalf(row.result) ? halfField(isHigh) : Field());
    old.width = step.resultWidth;
    if (isUniform) old.kind = Input::Kind::Scalar;
    add(old);
  }
  if (row.has(isa::kReadsVcc))
    add({.operand = isa::kVcc, .kind = Input::Kind::LaneMask, .width = static_cast<u8>(step.lanes / 32)});
  if (row.has(isa::kReadsLaneNumber)) add({&kLaneNumbers});
}

LaneFunction StepBuilder::functionOf(Step& step, Opcode opcode) const {
  const isa::Row& row = isa::rowOf(opcode);
  const auto bit = [](bool holds, DetailBit value) { return holds ? u32{value} : 0; };
  step.detail = {bit(set_.flushesExtremes, kFlushesExtremes) | bit(set_.hasWideAngles, kHasWideAngles) |
                 bit(set_.hasOcpBytes, kHasOcpBytes) | bit(step.clamp, kSaturates) |
                 bit(step.negate[0], kSignedA) | bit(step.negate[1], kSignedB)};
  switch (row.group) {
    using enum isa::Group;
    case Integer:
      return (step.clamp ? saturatingFunction : integerFunction)(static_cast<isa::IntegerOp>(opcode));
    case Float: return floatFunction(static_cast<isa::FloatOp>(opcode));
    case Conversion: return conversionFunction(static_cast<isa::ConversionOp>(opcode));
    case Division: return divisionFunction(static_cast<isa::DivisionOp>(opcode));
    case Dot: return dotFunction(static_cast<isa::DotOp>(opcode), set_.summation);
    case Compare: step.detail = {row.comparison.relations}; return compareFunction(row.comparison.type);
    case Uniform: return functionOf(step, row.base);
    case Scalar:
    case Control:
    case Wait:
    case Packed:
    case Composite:
    case Matrix:
    case CrossLane:
    case Memory:
    case NoEffect: break;
  }
  return nullptr;
}

bool StepBuilder::isApproximate(const isa::Row& row) const {
  if (!row.has(isa::kSumsFloats)) return row.has(isa::kApproximate);
  const bool isWaveMatrix =
      set_.summation == isa::Summation::AlignedTwos || set_.summation == isa::Summation::AlignedFours;
  if (row.group == isa::Group::Dot) return !isWaveMatrix || row.result != 'f';
  return row.has(isa::kSparse) && !isWaveMatrix;
}

void StepBuilder::chooseHandler(Step& step) {
  const Opcode opcode = step.opcode;
  switch (step.row().group) {
    using enum isa::Group;
    case Scalar: step.run = scalarHandler(static_cast<isa::ScalarOp>(opcode)); return;
    case Control: step.run = controlHandler(static_cast<isa::ControlOp>(opcode)); return;
    case Uniform:
    case Integer:
    case Float:
    case Conversion:
    case Division:
    case Dot:
    case Compare:
      step.compute = functionOf(step, opcode);
      if (step.compute) step.run = step.row().group == Uniform ? runUniform : vectorHandler(step);
      return;
    case Packed: {
      Step& low = element(step, 0);
      return joinPair(step, low, element(step, 1));
    }
    case Composite: return expandComposite(step);
    case Matrix: step.run = multiplyMatrices; return;
    case CrossLane:
      if (!hasModifierWord(step.encoding)) step.run = crossLaneHandler(static_cast<isa::CrossLaneOp>(opcode));
      return;
    case Memory:
      return loadsToLocal(step) && step.result != kSpare ? expandLoadToLocal(step) : prepareMemory(step);
    case Wait:  // Accesses finish at once.
    case NoEffect: step.run = [](State&, const Step&) {}; return;
  }
}

void StepBuilder::finish(Step& step) {
  chooseHandler(step);
  if (step.run == nullptr) return;
  const bool isCounted = isApproximate(step.row());
  if (isCounted) approximate_.push_back(&step);
  if (isCounted || std::ranges::any_of(step.inputs, readsCondition))
    step.inner = std::exchange(step.run, runObserved);
}

Step& StepBuilder::build(const isa::Instruction& instruction) {
  const auto startAlone = [&](const isa::Instruction& one) -> Step& {
    Step& step = start(one);
    if (isa::isLanewise(step.row().group)) selectParts(step);
    return step;
  };
  Step& step = startAlone(instruction);
  if (instruction.encoding != Encoding::Dual) {
    finish(step);
    return step;
  }
  Step& whole = steps_.emplace_back(step);
  Step& second = startAlone(instruction.second());
  whole.vgprsNeeded = std::max(step.vgprsNeeded, second.vgprsNeeded);
  joinPair(whole, step, second);
  return whole;
}

// Instructions that run in parts.

Step& StepBuilder::part(const Step& whole, Opcode opcode, Operand result, std::initializer_list<Input> inputs,
                        Field field) {
  Step& step = steps_.emplace_back(Step{{.opcode = opcode, .result = result, .lanes = whole.lanes}});
  step.format = whole.format;
  step.resultWidth = 1;
  step.resultField = field;
  step.unused = Sdwa::Preserve;
  step.inputCount = inputs.size();
  std::ranges::copy(inputs, step.inputs.begin());
  return step;
}

Input StepBuilder::elementOf(const Step& whole, unsigned i, bool isHigh, bool isNegated) {
  Input input = whole.inputs[i];
  if (input.width == 1) {
    input.field = halfField(isHigh);
  } else if (isHigh && input.kind == Input::Kind::Constant) {
    input.constant = input.constant >> 32;
    input.rows = constants_.of(input.constant);
  } else if (isHigh) {
    ++input.operand;
  }
  changeSign(input, input.width == 1 ? 0x8000 : 0x80000000, false, isNegated);
  input.width = 1;
  return input;
}

Step& StepBuilder::element(const Step& whole, unsigned which) {
  const bool isWide = whole.resultWidth == 2;
  Step& step = part(whole, whole.row().base, whole.result + (isWide ? which : 0), {},
                    isWide ? Field() : halfField(which != 0));
  step.clamp = whole.clamp;
  if (hasDpp(whole.encoding)) std::tie(step.encoding, step.dpp) = std::pair(whole.encoding, whole.dpp);
  // Only VOP3P chooses the elements.
  const u8 picks = which != 0 ? whole.opSelHigh : whole.format == Format::Vop3p ? whole.opSel : 0;
  for (; step.inputCount < whole.inputCount; ++step.inputCount) {
    const unsigned i = step.inputCount;
    step.inputs[i] = elementOf(whole, i, isSet(picks, i), (which != 0 ? whole.absolute : whole.negate)[i]);
  }
  if (whole.row().has(isa::kReadsResult))
    step.inputs[step.inputCount++] = vectorInput(whole.result, step.resultField);
  return step;
}

void StepBuilder::join(Step& whole, std::span<Step* const> parts) {
  const Step** link = &whole.firstPart;
  for (Step* step : parts) {
    finish(*step);
    if (step->run == nullptr) return;
    *std::exchange(link, &step->nextPart) = step;
  }
  whole.run = runParts;
}

/// The two act at once, so the second reads a copy of what the first overwrites.
void StepBuilder::joinPair(Step& whole, Step& first, Step& second) {
  bool needsCopy = false;
  for (Input& input : std::span(second.inputs).first(second.inputCount)) {
    if (input.operand != first.result || (input.field.mask() & first.resultField.mask()) == 0) continue;
    input.operand = kSpare;
    needsCopy = true;
  }
  if (!needsCopy) return join(whole, std::array{&first, &second});
  join(whole,
       std::array{&part(whole, Opcode::v_mov_b32, kSpare, {vectorInput(first.result)}), &first, &second});
}

void StepBuilder::expandComposite(Step& step) {
  switch (static_cast<isa::CompositeOp>(step.opcode)) {
    using enum isa::CompositeOp;
    case v_swap_b32:
    case v_swap_b16: {
      const Operand other = step.sources[0];
      if (!isa::isVgpr(other)) return;
      const auto field = [&](unsigned bit) {
        return isa::isHalf(step.row().result) ? halfField(isSet(step.opSel, bit)) : Field();
      };
      Step& first = part(step, Opcode::v_mov_b32, step.result, {vectorInput(other, field(0))}, field(3));
      return joinPair(step, first,
                      part(step, Opcode::v_mov_b32, other, {vectorInput(step.result, field(3))}, field(0)));
    }
    case v_pk_mov_b32: {
      const auto word = [&](unsigned i) -> Step& {
        return part(step, Opcode::v_mov_b32, step.result + i,
                    {elementOf(step, i, isSet(step.opSel, i), step.negate[i])});
      };
      Step& first = word(0);
      return joinPair(step, first, word(1));
    }
    case v_mqsad_u32_u8: {
      if (step.inputs[2].kind != Input::Kind::Vector) return;
      std::vector<Step*> parts;
      for (u32 i = 0; i < 4; ++i) {
        const Input count{constants_.of(i), i, isa::kAbsent, Input::Kind::Constant, 1};
        parts.push_back(&part(step, Opcode::v_alignbyte_b32, kSpare,
                              {elementOf(step, 0, true, false), elementOf(step, 0, false, false), count}));
        parts.push_back(&part(step, Opcode::v_msad_u8, step.result + i,
                              {vectorInput(kSpare), step.inputs[1], vectorInput(step.sources[2] + i)}));
      }
      return join(step, parts);
    }
  }
}

void StepBuilder::expandLoadToLocal(Step& step) {
  Step& load = steps_.emplace_back(step);
  load.result = kSpare;
  load.resultWidth = 1;
  Step& store = start({.opcode = Opcode::ds_write_addtid_b32,
                       .sources = {isa::kAbsent, kSpare, isa::kAbsent, isa::kAbsent},
                       .offset = step.offset,
                       .lanes = step.lanes});
  join(step, std::array{&load, &store});
}

}  // namespace lockstep::sim::wave::gcn
