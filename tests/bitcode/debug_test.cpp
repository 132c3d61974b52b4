#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSource = R"(#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
typedef struct {
  short tag : 5;
  unsigned rest : 11;
  union { float weights[2][2]; long whole; };
} Record;
enum Mode { Slow = -3, Fast };
constant int table[] = {4, 5};
typedef float float2 __attribute__((ext_vector_type(2)));

int scaled(Record* record, int factor) {
  const bool isOdd = factor & 1;
  return record->tag * factor + isOdd + table[1];
}
kernel void k(global int* out, int n) {
  Record record = {-7, 9, {{{1.5f, 2}, {3, 4}}}};
  enum Mode mode = Fast;
  float2 pair = {0.5f, n};
  for (signed char i = -1; i < 0; i++) out[0] = scaled(&record, n);
})";

TEST(Bitcode, GivesTheDebuggerWhatTextGives) {
  const TempDir folder;
  const auto debugged = [&](const char* name) {
    const ProgramResult result = runProgram(
        {kLockstep, "debug", folder.path(name), "-t", "tonga", "-f", "k", "--global", "1", "i32[0]", "3"},
        "break 13\nrun\nbt\ninfo args\ninfo locals\nprint *record\nprint table\nup\ninfo locals\n"
        "ptype record\ncontinue\n");
    return result.out + result.err;
  };
  for (const int version : {14, 19, 22}) {
    outputOf({cat("clang-", version), "-g", "-O0", "-c", "-emit-llvm", "--target=amdgcn-mesa-mesa3d",
              "-mcpu=tonga", "-nogpulib", folder.write("k.cl", kSource), "-o", folder.path("k.bc")});
    // This also turns older calls of llvm.dbg.declare into the records that the text reader takes.
    outputOf({"llvm-dis-22", folder.path("k.bc")});
    const std::string output = debugged("k.bc");
    EXPECT_EQ(output, debugged("k.ll")) << version;
    for (const char* expected : {"isOdd = true", "tag = -7, rest = 9", "mode = Fast", "i = -1", "k.cl:19"})
      EXPECT_THAT(output, HasSubstr(expected)) << version;
  }
}

}  // namespace
}  // namespace lockstep::test
