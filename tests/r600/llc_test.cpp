// No assembler knows R600, so llc's code is the evidence: for the tables, the bundle rules and the
// interpreter.
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "targets/r600/instruction.h"
#include "tests/support/gpu_test.h"
#include "tests/support/integer_routines.h"

namespace lockstep::targets::r600 {
namespace {

using testing::ElementsAre;

constexpr std::string_view kPrelude = R"(
#include "tests/support/integer_routines.h"
#define GLOBAL __attribute__((address_space(1)))
#define LOCAL __attribute__((address_space(3), loader_uninitialized))
#define KERNEL extern "C" __attribute__((amdgpu_kernel)) void k
#define ITEM __builtin_r600_read_tidig_x()
void barrier() __asm("llvm.r600.group.barrier");
)";

struct Routine {
  std::string name;
  Long (*onHost)(Long, Long);
};
const Routine kRoutines[] = {{"collatzSteps", collatzSteps},
                             {"commonDivisors", commonDivisors},
                             {"nestedExits", nestedExits},
                             {"bitCounts", bitCounts},
                             {"narrowParts", narrowParts},
                             {"privateTable", privateTable},
                             {"choices", choices}};

/// Work-item n combines n's hash and the seed.
std::string kernelFor(const Routine& routine) {
  return cat("KERNEL(GLOBAL Long* out, Long seed) { const Long a = (ITEM + 1) * seed; out[ITEM] = ",
             routine.name, "(a, static_cast<long long>(a * a) >> ITEM % 64); }");
}

constexpr std::string_view kLocalMemory = R"(
LOCAL volatile int words[100];
LOCAL volatile short halves[100];
LOCAL volatile signed char bytes[100];
KERNEL(GLOBAL int* out) {
  words[ITEM] = ITEM;
  halves[ITEM] = -ITEM;
  bytes[ITEM] = -ITEM;
  barrier();
  const Word n = 99 - ITEM;
  out[ITEM] = words[n] + 3 * halves[n] + 5 * bytes[n] + static_cast<unsigned short>(halves[n]) + static_cast<unsigned char>(bytes[n]);
})";

constexpr std::string_view kEveryWidth = R"(
typedef Word Pair __attribute__((ext_vector_type(2)));
typedef Word Quad __attribute__((ext_vector_type(4)));
KERNEL(GLOBAL Quad* out, Long wide, signed char byte, unsigned short half) {
  out[0] = Quad{Word(wide), Word(wide >> 32), Word(byte), half};
  out[1] = *(GLOBAL volatile Quad*)out + 1;
  ((GLOBAL Pair*)out)[4] = ((GLOBAL volatile Pair*)out)[1];
  ((GLOBAL char*)out)[41] = ((GLOBAL volatile char*)out)[2];
  ((GLOBAL short*)out)[23] = ((GLOBAL volatile short*)out)[3];
})";

// Counts the trailing ones of the work-item's number, up to five.
constexpr std::string_view kNestedBranches = R"(
template <int depth> __attribute__((always_inline)) void descend(GLOBAL volatile Word* p) {
  *p = *p + 1;
  if constexpr (depth < 5) {
    if (ITEM >> depth & 1) descend<depth + 1>(p); else ((GLOBAL volatile char*)p)[1] = depth;
    *p = *p + 0x10000;
  }
}
KERNEL(GLOBAL Word* out) { out[ITEM] = 0; descend<0>(out + ITEM); })";

class R600Llc : public test::GpuTest {
 protected:
  static std::string llc(std::string_view kernel, std::vector<std::string> flags) {
    const test::ProgramResult ir =
        test::runProgram({"clang-19", "-x", "c++", "--target=r600--", "-mcpu=redwood", "-O2", "-S",
                          "-emit-llvm", "-I", LOCKSTEP_SOURCE_DIR, "-o", "-", "-"},
                         cat(kPrelude, kernel));
    flags.insert(flags.begin(), "llc-19");
    const test::ProgramResult code = test::runProgram(flags, ir.out);
    EXPECT_EQ(ir.err + code.err, "");
    return code.out;
  }

  isel::Image objectOf(std::string_view kernel) const {
    const std::string object = dir_.write("k.o", llc(kernel, {"-filetype=obj"}));
    const std::string text = sectionOf(object, ".text");
    isel::Image image{.symbols = {{.name = "k",
                                   .section = isel::SectionId::Text,
                                   .isFunction = true,
                                   .size = text.size(),
                                   .kernel = 0}}};
    image[isel::SectionId::Text] = {{text.begin(), text.end()}, text.size()};
    isel::KernelInfo& info = image.kernels.emplace_back();
    info.config.resize(3);
    std::memcpy(info.config.data(), sectionOf(object, ".AMDGPU.config").data(), 24);
    EXPECT_EQ(info.config[2][0], kLocalWordsRegister);
    info.localBytes = 4 * info.config[2][1];
    return image;
  }
};

std::string withoutSpaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  return text;
}

/// Also prints the instruction to `text`.
template <class Instruction>
Instruction decoded(const std::optional<Instruction>& inst, const std::string& line, std::string& text) {
  if (!inst) throw std::runtime_error("cannot decode " + line);
  print(text, *inst);
  return *inst;
}

TEST_P(R600Llc, ListingsMatchTheTables) {
  std::string listing = llc(kNestedBranches, {"-show-mc-encoding"}) +
                        llc(kLocalMemory, {"-show-mc-encoding"}) + llc(kEveryWidth, {"-show-mc-encoding"});
  for (const Routine& routine : kRoutines) listing += llc(kernelFor(routine), {"-show-mc-encoding"});

  std::set<std::string_view> unseen;
  for (const AluRow& row : kAluRows) unseen.insert(row.mnemonic);
  for (const ControlRow& row : kControlRows) unseen.insert(row.mnemonic);
  for (const FetchRow& row : kFetchRows) unseen.insert(row.mnemonic);
  std::istringstream lines(listing);
  bool inAluClause = false;
  for (std::string line; std::getline(lines, line);) {
    line = withoutSpaces(line);
    if (line.starts_with("k:") || line.starts_with("ALUclause")) inAluClause = line[0] == 'A';
    const std::size_t mark = line.find(";encoding:[0x");
    if (mark == std::string::npos || line.starts_with("PAD")) continue;
    FetchWords words{};
    for (std::size_t at = mark + 11, i = 0; at < line.size(); at += 5, ++i)
      words.at(i / 8) |= std::stoull(line.substr(at, 4), nullptr, 16) << 8 * (i % 8);
    line.resize(mark);

    std::string ours;
    if (line[0] == '-' || std::isdigit(line[0]) != 0) {
      printLiteral(ours, words[0]);
      printLiteral(ours += ',', words[0] >> 32);
    } else if (line.starts_with("VTX")) {
      const Fetch inst = decoded(decodeFetch(words), line, ours);
      EXPECT_EQ(encode(inst), words);
      unseen.erase(rowOf(inst.op).mnemonic);
    } else if (inAluClause) {
      const Alu inst = decoded(decodeAlu(words[0]), line, ours);
      EXPECT_EQ(encode(inst), words[0]);
      unseen.erase(rowOf(inst.opcode).mnemonic);
    } else {
      const Control inst = decoded(decodeControl(words[0]), line, ours);
      EXPECT_EQ(encode(inst), words[0]);
      unseen.erase(rowOf(inst.op).mnemonic);
    }
    EXPECT_EQ(withoutSpaces(ours), line);
  }
  // llc emits these rarely or never. Their numbers are those of LLVM's and Mesa's tables.
  EXPECT_THAT(unseen, ElementsAre("BFREV_INT", "CNDGE_INT", "CONTINUE", "ELSE", "LDS_BYTE_READ_RET",
                                  "LDS_SHORT_READ_RET", "MBCNT_32HI_INT", "MBCNT_32LO_ACCUM_PREV_INT",
                                  "MULADD_UINT24", "RETURN"));
}

TEST_P(R600Llc, RoutinesGiveTheHostsResults) {
  constexpr u32 kItems = 201;
  constexpr Long kSeed = 0x9e3779b97f4a7c15;
  const auto seed = std::bit_cast<std::array<u8, 8>>(kSeed);
  for (const Routine& routine : kRoutines) {
    std::vector<u32> expected;
    for (u32 item = 0; item < kItems; ++item) {
      const Long a = (item + 1) * kSeed;
      const Long result = routine.onHost(a, static_cast<i64>(a * a) >> item % 64);
      expected.insert(expected.end(), {static_cast<u32>(result), static_cast<u32>(result >> 32)});
    }
    EXPECT_EQ(launch(objectOf(kernelFor(routine)), {.groupSize = {kItems, 1, 1}}, expected.size(),
                     {seed.begin(), seed.end()}),
              expected)
        << routine.name;
  }
}

TEST_P(R600Llc, NestedBranchesKeepLanesApart) {
  std::vector<u32> expected;
  for (u32 item = 0; item < 64; ++item) {
    const u32 ones = std::countr_one(item);
    expected.push_back(ones < 5 ? 0x10001 * (ones + 1) + (ones << 8) : 0x50006);
  }
  EXPECT_EQ(launch(objectOf(kNestedBranches), {.groupSize = {64, 1, 1}}, 64), expected);
}

TEST_P(R600Llc, WavesShareLocalMemory) {
  std::vector<u32> expected;
  for (int n = 99; n >= 0; --n) expected.push_back(n - 8 * n + static_cast<u16>(-n) + static_cast<u8>(-n));
  EXPECT_EQ(launch(objectOf(kLocalMemory), {.groupSize = {100, 1, 1}}, 100), expected);
}

TEST_P(R600Llc, ArgumentsAndAccessesOfEveryWidth) {
  EXPECT_THAT(launch(objectOf(kEveryWidth), {}, 12, {1, 2, 3, 4, 5, 6, 7, 8, 0x80, 0, 0x34, 0x92}),
              ElementsAre(0x04030201, 0x08070605, 0xffffff80, 0x9234, 0x04030202, 0x08070606, 0xffffff81,
                          0x9235, 0xffffff80, 0x9234, 0x0300, 0x08070000));
}

INSTANTIATE_TEST_SUITE_P(Evergreen, R600Llc, testing::Values("redwood"));

}  // namespace
}  // namespace lockstep::targets::r600
