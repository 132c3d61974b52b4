// No assembler knows R600, so llc's code is the evidence: for the tables, the bundle rules and the
// interpreter.
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "sim/objects/amdgpu.h"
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

// Each operation in a kernel of its own, so that none is folded into another.
constexpr std::string_view kFloatsAndAtomics = R"(
#define ONE(name, type, expression) extern "C" __attribute__((amdgpu_kernel)) void name(GLOBAL type* out, \
    float a, float b, float c, int i, int j, GLOBAL int* g, __attribute__((address_space(3))) int* l) { *out = expression; }
#define ATOMIC(name, call, type) \
  ONE(global##name, int, (call((GLOBAL type*)g, j, 0), 0)) \
  ONE(local##name, int, (call((__attribute__((address_space(3))) type*)l, j, 0), call((__attribute__((address_space(3))) type*)l + 1, i, 0)))
ATOMIC(Add, __atomic_fetch_add, int) ATOMIC(Sub, __atomic_fetch_sub, int) ATOMIC(And, __atomic_fetch_and, int)
ATOMIC(Or, __atomic_fetch_or, int) ATOMIC(Xor, __atomic_fetch_xor, int) ATOMIC(Min, __atomic_fetch_min, int)
ATOMIC(Max, __atomic_fetch_max, int) ATOMIC(UMin, __atomic_fetch_min, Word) ATOMIC(UMax, __atomic_fetch_max, Word)
ONE(swap, int, (__atomic_exchange_n(g, i, 0), __atomic_exchange_n(l, j, 0)))
ONE(compareSwap, int, (__sync_val_compare_and_swap(g, i, j), __sync_val_compare_and_swap(l, i, j)))
ONE(sum, float, (a * b + c) * -__builtin_fabsf(a) + b)
ONE(quotient, float, a / __builtin_sqrtf(b))
ONE(extremes, float, __builtin_fminf(a, __builtin_fmaxf(b, c)))
ONE(legacyExtremes, float, (a < b ? a : b) + (a > c ? a : c))
ONE(roundings, float, __builtin_floorf(a) + __builtin_ceilf(b) + __builtin_truncf(c) + __builtin_rintf(a))
ONE(angles, float, __builtin_sinf(a) + __builtin_cosf(b))
ONE(powers, float, __builtin_exp2f(a) + __builtin_log2f(b))
ONE(toIntegers, int, int(a) + Word(b))
ONE(toFloats, float, float(i) + float(Word(j)))
ONE(halves, __fp16, *(GLOBAL __fp16*)g + a)
ONE(relations, int, -(a == b) ^ -(a > c) * 3 ^ -(b >= c) * 5 ^ -(c != a) * 7)
ONE(equal, float, a == b) ONE(above, float, a > b) ONE(atLeast, float, a >= b) ONE(unequal, float, a != b)
ONE(ifZero, float, a == 0 ? b : c) ONE(ifAbove, float, a > 0 ? b : c) ONE(ifAtLeast, float, a >= 0 ? b : c)
ONE(narrowProduct, Long, Long(i & 0xffffff) * (j & 0xffffff))
)";

class R600Llc : public test::GpuTest {
 protected:
  static std::string llc(std::string_view kernel, std::vector<std::string> flags) {
    const test::ProgramResult ir =
        test::runProgram({"clang-19", "-x", "c++", "--target=r600--", "-mcpu=redwood", "-O2",
                          "-fno-math-errno", "-S", "-emit-llvm", "-I", LOCKSTEP_SOURCE_DIR, "-o", "-", "-"},
                         cat(kPrelude, kernel));
    flags.insert(flags.begin(), "llc-19");
    const test::ProgramResult code = test::runProgram(flags, ir.out);
    EXPECT_EQ(ir.err + code.err, "");
    return code.out;
  }

  isel::Image objectOf(std::string_view kernel) const {
    return sim::objects::readGpuObject(llc(kernel, {"-filetype=obj"}), "k.o", &spec_)->object.image;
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
                        llc(kLocalMemory, {"-show-mc-encoding"}) + llc(kEveryWidth, {"-show-mc-encoding"}) +
                        llc(kFloatsAndAtomics, {"-show-mc-encoding"});
  for (const Routine& routine : kRoutines) listing += llc(kernelFor(routine), {"-show-mc-encoding"});

  std::set<std::string_view> unseen;
  for (const AluRow& row : kAluRows) unseen.insert(row.mnemonic);
  for (const ControlRow& row : kControlRows) unseen.insert(row.mnemonic);
  for (const FetchRow& row : kFetchRows) unseen.insert(row.mnemonic);
  std::istringstream lines(listing);
  bool inAluClause = false;
  for (std::string line; std::getline(lines, line);) {
    line = withoutSpaces(line);
    if (line.find(":;@") != std::string::npos || line.starts_with("ALUclause")) inAluClause = line[0] == 'A';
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
  constexpr std::string_view kUnseen[] = {"BFM_INT",
                                          "BFREV_INT",
                                          "CNDGE_INT",
                                          "CONTINUE",
                                          "DOT4",
                                          "ELSE",
                                          "FFBH_INT",
                                          "LDS_BYTE_READ_RET",
                                          "LDS_CMPST",
                                          "LDS_DEC",
                                          "LDS_DEC_RET",
                                          "LDS_INC",
                                          "LDS_INC_RET",
                                          "LDS_SHORT_READ_RET",
                                          "LOG_CLAMPED",
                                          "MBCNT_32HI_INT",
                                          "MBCNT_32LO_ACCUM_PREV_INT",
                                          "MEM_RAT ATOMIC_DEC_UINT",
                                          "MEM_RAT ATOMIC_INC_UINT",
                                          "MUL",
                                          "MULADD",
                                          "MULADD_UINT24",
                                          "MULLO_UINT",
                                          "MUL_UINT24",
                                          "PRED_SETE",
                                          "PRED_SETGE",
                                          "PRED_SETGE_INT",
                                          "PRED_SETGE_UINT",
                                          "PRED_SETGT",
                                          "PRED_SETGT_INT",
                                          "PRED_SETGT_UINT",
                                          "PRED_SETNE",
                                          "RECIPSQRT_CLAMPED",
                                          "RECIP_CLAMPED",
                                          "RETURN",
                                          "SETGE_DX10",
                                          "SETGT_DX10",
                                          "SETNE_DX10",
                                          "SQRT_IEEE",
                                          "WAIT_ACK"};
  EXPECT_THAT(unseen, testing::ElementsAreArray(kUnseen));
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
