#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction.h"
#include "targets/targets.h"
#include "tests/support/programs.h"

namespace lockstep::targets::gcn {
namespace {

/// The row with a different register in each place, chosen to set high and low bits of each field.
Instruction withRegisters(Instruction inst, const InstructionSet& isa) {
  const Row& row = rowOf(inst.opcode);
  const Format format = isa.formatOf(inst.opcode);
  const Widths widths = widthsOf(inst, isa);
  const bool vector = isVectorAlu(format) || isVectorMemory(format);
  const bool anyMask = inst.encoding == Encoding::Vop3 || format == Format::Vop3;
  if (widths.result != 0) inst.result = vector && row.result != 's' ? kV0 + 201 : 80;
  if (widths.maskResult != 0) inst.maskResult = anyMask ? 70 : kVcc;
  for (unsigned i = 0; i < 4; ++i) {
    if (widths.sources[i] == 0) continue;
    const char letter = isVectorAlu(format) || format == Format::Sopk ? row.sources[i] : '1';
    const bool scalar = !vector || letter == 's' || (format == Format::Mubuf && i >= kResource);
    inst.sources[i] = scalar ? 68 + 4 * i : kV0 + 131 + 9 * i;
    if (letter == 'm') inst.sources[i] = anyMask ? 66 : kVcc;
    if (letter == 'k') inst.sources[i] = kLiteral, inst.literal = row.result == 'e' ? 0x5678 : 0x12345678;
  }
  if (inst.opcode == Opcode::v_writelane_b32) inst.sources[1] = inlineInteger(37);
  if (row.writesMask && isFloat(row.result)) inst.sources[1] = inst.sources[0];
  if (format == Format::Mubuf && row.access.kind == MemoryAccess::Kind::Atomic && inst.glc)
    inst.result = inst.sources[kData];
  return inst;
}

std::vector<Instruction> samplesOf(Opcode opcode, const InstructionSet& isa) {
  const Row& row = rowOf(opcode);
  const Format format = isa.formatOf(opcode);
  std::vector<Instruction> samples;
  const auto add = [&](Instruction inst) -> Instruction& {
    inst.opcode = opcode;
    return samples.emplace_back(withRegisters(inst, isa));
  };
  if (format == Format::None) return {};
  add({});
  if (row.sources[0] == 0 && (isScalarMemory(format) || (row.result == 0 && format != Format::Sopp)))
    return samples;

  const Widths widths = widthsOf({opcode}, isa);
  const bool isWide = widths.sources[0] == 2;
  const bool takesConstants =
      row.sources[0] != 0 && row.result != 's' && !row.has(kReadsM0) && opcode != Opcode::s_setpc_b64;
  if (takesConstants && format != Format::Sopk && (isScalarAlu(format) || isVectorAlu(format))) {
    add({}).sources[0] = inlineInteger(-7);
    add({}).sources[0] = inlineInteger(64);
    if (row.sources[0] == '1' || row.sources[0] == 'f') add({}).sources[0] = constantOperand(0xc0000000, isa);
    if (format != Format::Vop3 && row.sources[2] == 0) add({.literal = 0x1234}).sources[0] = kLiteral;
    if (row.sources[2] == 0) add({}).sources[0] = isWide ? kExec : kVcc + 1;
  }
  if (isVectorAlu(format) && !row.has(kOneEncoding)) {
    const Encoding wide = format == Format::Vop3 ? Encoding::Native : Encoding::Vop3;
    add({.encoding = wide});
    const bool carries = row.writesMask && row.result != 0;
    if (isFloat(row.sources[0]))
      add({.encoding = wide, .absolute = {!carries}, .negate = {true, isFloat(row.sources[1])}});
    if (isFloat(row.result) && !carries) add({.encoding = wide, .clamp = true, .omod = OutputScale::Half});
    if (isa.hasIntegerClamp && opcode == Opcode::v_sub_i32) add({.encoding = wide, .clamp = true});
    if (isa.hasSdwa && format != Format::Vop3 && !isWide && widths.result < 2 && takesConstants &&
        !row.has(kReadsResult)) {
      Sdwa sdwa{.sourceParts = {Sdwa::Byte3},
                .signExtend = {!isFloat(row.sources[0]) && opcode != Opcode::v_cndmask_b32}};
      if (format != Format::Vop1) sdwa.sourceParts[1] = Sdwa::Word1;
      if (format != Format::Vopc) sdwa.resultPart = Sdwa::Word0, sdwa.unused = Sdwa::SignExtend;
      add({.encoding = Encoding::Sdwa, .sdwa = sdwa});
      if (format != Format::Vopc)
        add({.encoding = Encoding::Dpp, .negate = {isFloat(row.sources[0])}, .dpp = {0x1b, 9, 6, true}});
    }
  }
  if (isa.hasDpp && opcode == Opcode::v_mov_b32) {
    for (const u16 control : {0x101, 0x11f, 0x127, 0x130, 0x134, 0x138, 0x13c, 0x140, 0x141, 0x142, 0x143})
      add({.encoding = Encoding::Dpp, .dpp = {control, 15, 15}});
  }
  if (format == Format::Sopk || format == Format::Ds || row.has(kBranch)) add({.offset = 0x8123});
  if (row.has(kImmediate)) add({.offset = 0x0371}), add({.offset = 0x0f0f});
  if (isScalarMemory(format)) {
    add({.offset = 1020});
    if (isa.maxScalarOffset > 1020) add({.offset = 0x81230});
    add({}).sources[kScalarOffset] = 77;
  }
  if (format == Format::Flat || format == Format::Mubuf) add({.glc = true}), add({.slc = true});
  if (format == Format::Mubuf) {
    add({.offset = 4095, .offen = true});
    add({.offen = true, .idxen = true}).sources[kScalarOffset] = kZero;
    if (isa.hasAddr64) add({.addr64 = true});
  }
  return samples;
}

class GcnEncoding : public testing::TestWithParam<const char*> {};

TEST_P(GcnEncoding, EveryRowAgreesWithLlvmMc) {
  const InstructionSet& isa = instructionSetOf(*find(GetParam()));
  std::vector<Instruction> samples;
  std::string text;
  for (std::size_t i = 0; i < rows().size(); ++i) {
    for (const Instruction& sample : samplesOf(static_cast<Opcode>(i), isa)) {
      samples.push_back(sample);
      print(text, sample, isa);
      text += '\n';
    }
  }
  const test::ProgramResult assembled =
      test::runProgram({"llvm-mc-19", "-triple=amdgcn--", cat("-mcpu=", GetParam()), "-show-encoding"}, text);
  ASSERT_EQ(assembled.err, "");

  std::istringstream lines(assembled.out);
  std::size_t next = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t start = line.find("encoding: [");
    if (start == std::string::npos) continue;
    std::vector<u8> bytes;
    for (std::size_t at = start + 11; at < line.size(); at += 5)
      bytes.push_back(std::stoi(line.substr(at), nullptr, 16));
    const Instruction& sample = samples.at(next++);
    const Encoded ours = encode(sample, isa);
    EXPECT_EQ(std::vector<u8>(ours.view().begin(), ours.view().end()), bytes) << line;
    const Decoded decoded = decode(bytes, isa).value_or(Decoded{});
    EXPECT_TRUE(decoded.instruction == sample && decoded.size == bytes.size()) << line;
  }
  EXPECT_EQ(next, samples.size());
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, GcnEncoding, testing::Values("tahiti", "hawaii", "tonga"));

TEST(GcnOperations, EachIsInSomeInstructionSet) {
  for (std::size_t i = 0; i < rows().size(); ++i) {
    EXPECT_TRUE(std::ranges::any_of(gpus(), [&](const TargetSpec* gpu) {
      return gpu->family == Family::Gcn && instructionSetOf(*gpu).has(static_cast<Opcode>(i));
    })) << rows()[i].name;
  }
}

TEST(GcnDecoding, RefusesWhatTheTableLacks) {
  const auto decodes = [](std::vector<u8> bytes, std::string_view gpu) {
    return decode(bytes, instructionSetOf(*find(gpu))).has_value();
  };
  EXPECT_TRUE(decodes({0x00, 0x00, 0x30, 0xdc, 0x00, 0x00, 0x00, 0x00}, "hawaii"));   // flat_load_dword
  EXPECT_FALSE(decodes({0x00, 0x00, 0x30, 0xdc, 0x00, 0x00, 0x00, 0x00}, "tahiti"));  // before it existed
  EXPECT_FALSE(decodes({0x00, 0x00, 0x34, 0xdc, 0x00, 0x00, 0x00, 0xff}, "hawaii"));  // into v[255:256]
  EXPECT_FALSE(decodes({0xfa, 0x02, 0x00, 0x7e, 0x00, 0x44, 0x01, 0xff}, "tonga"));   // no such DPP control
  EXPECT_FALSE(decodes({0xff, 0x02, 0x00, 0x7e}, "tonga"));                           // a missing literal
}

}  // namespace
}  // namespace lockstep::targets::gcn
