#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "sim/wave/gcn/step_builder.h"
#include "targets/targets.h"
#include "tests/gcn/samples.h"
#include "tests/support/programs.h"

namespace lockstep::targets::gcn {
namespace {

struct Subject {
  const char* processor;
  u8 lanes = 64;
};

std::vector<u8> bytesIn(const std::string& line) {
  std::vector<u8> bytes;
  for (std::size_t at = line.find("encoding: [") + 11; at < line.size(); at += 5)
    bytes.push_back(std::stoi(line.substr(at), nullptr, 16));
  return bytes;
}

/// Without the suffix that names the encoding, which llvm-mc prints only where there is a choice.
std::string mnemonicIn(const std::string& line) {
  std::string word;
  std::istringstream(line) >> word;
  return word.substr(0,
                     std::min({word.find("_e32"), word.find("_e64"), word.find("_sdwa"), word.find("_dpp")}));
}

class GcnEncoding : public testing::TestWithParam<Subject> {
 protected:
  GcnEncoding() {
    for (std::size_t i = 0; i < rows().size(); ++i) {
      for (const Instruction& sample : samplesOf(static_cast<Opcode>(i), isa_, GetParam().lanes))
        samples_.push_back(sample);
    }
    if (GetParam().lanes == 32) std::ranges::copy(dualSamples(isa_), std::back_inserter(samples_));
  }

  /// The lines that show an encoding, one for each sample.
  std::vector<std::string> runMc(const std::string& input, const std::string& action) const {
    const test::ProgramResult result = test::runProgram(
        {"llvm-mc-22", "-triple=amdgcn--", cat("-mcpu=", GetParam().processor), "-show-encoding", action,
         cat("-mattr=+wavefrontsize", unsigned{GetParam().lanes},
             isa_.hasHalfRegisters ? ",+real-true16" : "")},
        input);
    EXPECT_EQ(result.err, "");
    std::vector<std::string> lines;
    std::istringstream text(result.out);
    for (std::string line; std::getline(text, line);) {
      if (line.find("encoding: [") != std::string::npos) lines.push_back(line);
    }
    return lines;
  }

  std::string textOf(const Instruction& sample) const {
    std::string text;
    print(text, sample, isa_);
    return text;
  }

  const InstructionSet& isa_ = instructionSetOf(*find(GetParam().processor));
  std::vector<Instruction> samples_;
};

TEST_P(GcnEncoding, LlvmMcAssemblesEveryRowToTheSameBytes) {
  std::string text;
  for (const Instruction& sample : samples_) append(text, textOf(sample), '\n');
  const std::vector<std::string> lines = runMc(text, "-assemble");
  ASSERT_EQ(lines.size(), samples_.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::vector<u8> bytes = bytesIn(lines[i]);
    const Encoded ours = encode(samples_[i], isa_);
    EXPECT_EQ(std::vector<u8>(ours.view().begin(), ours.view().end()), bytes) << lines[i];
    const Decoded decoded = decode(bytes, isa_, GetParam().lanes).value_or(Decoded{});
    EXPECT_TRUE(decoded.instruction == samples_[i] && decoded.size == bytes.size()) << lines[i];
  }
}

TEST_P(GcnEncoding, LlvmMcDisassemblesEveryRowToTheSameName) {
  if (!isa_.hasSdwa && !isa_.hasDpp) GTEST_SKIP() << "llvm-mc cannot disassemble for this processor";
  std::string input;
  for (const Instruction& sample : samples_) {
    const Encoded ours = encode(sample, isa_);
    input += '[';
    for (const u8 byte : ours.view()) append(input, unsigned{byte}, ' ');
    input += "]\n";
  }
  const std::vector<std::string> lines = runMc(input, "-disassemble");
  ASSERT_EQ(lines.size(), samples_.size());
  for (std::size_t i = 0; i < lines.size(); ++i)
    EXPECT_EQ(mnemonicIn(lines[i]), mnemonicIn(textOf(samples_[i]))) << lines[i];
}

TEST_P(GcnEncoding, EverySampleCanRun) {
  sim::wave::gcn::StepBuilder builder(isa_);
  for (const Instruction& sample : samples_) EXPECT_NE(builder.build(sample).run, nullptr) << textOf(sample);
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, GcnEncoding,
                         testing::ValuesIn(std::initializer_list<Subject>{{"tahiti"},
                                                                          {"hawaii"},
                                                                          {"tonga"},
                                                                          {"gfx900"},
                                                                          {"gfx906"},
                                                                          {"gfx908"},
                                                                          {"gfx90a"},
                                                                          {"gfx942"},
                                                                          {"gfx1030", 32},
                                                                          {"gfx1030"},
                                                                          {"gfx1100", 32},
                                                                          {"gfx1100"},
                                                                          {"gfx1150", 32},
                                                                          {"gfx1201", 32},
                                                                          {"gfx1201"}}),
                         [](const auto& info) {
                           return cat(info.param.processor, "_wave", unsigned{info.param.lanes});
                         });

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
