// Whole C programs, beside clang's builds of them with glibc under QEMU.

#include "sim/cpu/qemu/process.h"
#include "tests/risc/common.h"
#include "tests/support/signatures.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

using Words = std::vector<std::string>;
using testing::HasSubstr;

class Triple : public testing::TestWithParam<std::string> {
 protected:
  void clang(const Words& more) const {
    Words words{"clang-19", cat("--target=", processor_, "-linux-gnu"), "-w", "-fno-pic"};
    words.insert(words.end(), more.begin(), more.end());
    outputOf(words);
  }

  /// Links with GNU ld.
  ProgramResult linkAndRun(Words inputs, const std::string& input = {}) const {
    inputs.insert(inputs.end(), {"-static", "-lm", "-o", folder_.path("program")});
    clang(inputs);
    if (processor_.starts_with("mips"))
      return runProgram({"qemu-" + processor_, "-cpu", "74Kf", folder_.path("program"), "word"}, input);
    return runProgram(
        {processor_ == "sparc" ? "qemu-sparc32plus" : "qemu-sparc64", folder_.path("program"), "word"},
        input);
  }

  const std::string processor_ = GetParam().substr(0, GetParam().find('+'));
  const TempDir folder_;
};

TEST_P(Triple, LibraryDoesWhatGlibcDoes) {
  const std::string text = folder_.path("library.ll");
  const std::string input = "a12 first\nlonger than a line";
  clang({"-O1", "-fno-builtin", "-S", "-emit-llvm", cat(LOCKSTEP_SOURCE_DIR, "/tests/risc/library.c"), "-o",
         text});
  const ProgramResult expected = linkAndRun({text}, input);
  ASSERT_EQ(expected.status, 3) << expected.err;
  for (const char* engine : {"unicorn", "qemu"}) {
    const ProgramResult actual =
        runProgram({kLockstep, "run", text, "-t", GetParam(), "--engine", engine, "word", "jump"}, input);
    EXPECT_EQ(actual.out, expected.out) << engine;
    EXPECT_EQ(actual.err, expected.err) << engine;
    EXPECT_EQ(actual.status, expected.status) << engine;
  }
}

TEST_P(Triple, LibraryReturnsPairs) {
  const std::string text = folder_.path("pairs.ll");
  clang({"-S", "-emit-llvm", "-o", text, folder_.write("pairs.c", R"(#include <stdio.h>
#include <stdlib.h>
#define SHOW(T) { _Complex T a = 7 + 1.0i, b = 1 - 2.0i; a /= b; printf("%g %g ", (double)__real a, (double)__imag a); }
int main() {
  SHOW(float) SHOW(double) SHOW(long double)
  printf("%d %ld %lld", div(-7, 2).rem, ldiv(9, 2).quot, lldiv(90000000001, 2).quot);
})")});
  EXPECT_EQ(output({kLockstep, "run", text, "-t", GetParam()}), "1 3 1 3 1 3 -1 4 45000000000");
}

TEST_P(Triple, LibraryTakesTheSizesOfX86) {
  EXPECT_EQ(output({kLockstep, "run", "-", "-t", GetParam()}, R"(
target triple = "x86_64-pc-linux-gnu"
@format = constant [11 x i8] c"%ld %zu %d\00"
@number = constant [12 x i8] c"-5000000000\00"
declare ptr @malloc(i64)
declare i64 @atol(ptr)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @puts(ptr)
define i32 @main() {
  %text = call ptr @malloc(i64 100)
  %none = call ptr @malloc(i64 4294967297)
  %n = call i64 @atol(ptr @number)
  %m = ptrtoint ptr %none to i64
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 16, ptr @format, i64 %n, i64 %m, i32 78)
  call i32 @puts(ptr %text)
  ret i32 0
})"),
            "-5000000000 0 7\n");
}

/// As clang 22 passes it.
TEST(Library, TakesSparcsLongDoubleByAddress) {
  EXPECT_EQ(output({kLockstep, "run", "-", "-t", "sparc"}, R"(
@format = constant [10 x i8] c"%.20Lf %d\00"
@two = constant fp128 0xL00000000000000004000000000000000
declare void @sqrtl(ptr sret(fp128), ptr byval(fp128))
declare i32 @printf(ptr, ...)
define i32 @main() {
  %root = alloca fp128
  call void @sqrtl(ptr sret(fp128) %root, ptr byval(fp128) @two)
  call i32 (ptr, ...) @printf(ptr @format, ptr byval(fp128) %root, i32 7)
  ret i32 0
})"),
            "1.41421356237309504880 7");
}

TEST(Library, RefusesTheVariadicFunctionsOfX86) {
  const ProgramResult result = runProgram({kLockstep, "run", "-", "-t", "mipsel"}, R"(
target triple = "x86_64-pc-linux-gnu"
declare void @llvm.va_start(ptr)
define i32 @offset(i32 %n, ...) noinline {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start(ptr %list)
  %r = load i32, ptr %list
  ret i32 %r
}
define i32 @main() {
  %r = call i32 (i32, ...) @offset(i32 1)
  ret i32 %r
})");
  EXPECT_THAT(result.err, HasSubstr("the va_list of x86-64"));
}

/// GTEST_REPEAT and GTEST_RANDOM_SEED, with GTEST_SHUFFLE, make a campaign of this.
TEST_P(Triple, SignaturesAgreeWithClangInBothDirections) {
  const unsigned seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
  const std::string source = folder_.write(
      "calls.c", randomSignatures(seed, 30, processor_ == "sparcv9" ? Dialect::Guest64 : Dialect::Guest32));
  const std::string left = folder_.path("left.ll");
  const std::string right = folder_.path("right.o");
  clang(
      {seed % 2 != 0 ? "-O1" : "-O0", "-DSELF=left", "-DPEER=right", "-S", "-emit-llvm", source, "-o", left});
  clang({"-DSELF=right", "-DPEER=left", "-c", source, "-o", right});
  outputOf({kLockstep, "compile", left, "-t", GetParam(), "-o", folder_.path("left.o")});
  EXPECT_THAT(linkAndRun({folder_.path("left.o"), right}).out,
              testing::MatchesRegex("[1-9][0-9]+ intact, 0 broken\n"))
      << "seed " << seed;
}

INSTANTIATE_TEST_SUITE_P(Risc, Triple, testing::Values("sparc", "sparcv9", "mipsel", "mips+dspr2"),
                         [](const auto& info) { return identifier(info.param); });

class Engine : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  ProgramResult run(const std::string& body, const Words& flags = {}) const {
    constexpr std::string_view kDeclarations = R"(
@count = constant [3 x i8] c"%n\00"
@string = constant [3 x i8] c"%s\00"
@zero = global i128 0
declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr)
declare i32 @rand()
declare ptr @fopen(ptr, ptr)
declare ptr @malloc(i32)
declare void @free(ptr)
declare void @abort()
)";
    Words words{kLockstep, "run", "-", "--engine", std::get<0>(GetParam()), "-t", std::get<1>(GetParam())};
    words.insert(words.end(), flags.begin(), flags.end());
    return runProgram(words, cat(kDeclarations, "define i32 @main() {\n", body, "\nret i32 0\n}\n"));
  }
};

TEST_P(Engine, ChecksWhatTheLibraryIsGiven) {
  const std::pair<const char*, const char*> misuses[] = {
      {"call i32 @puts(ptr inttoptr (i32 16 to ptr))", "bad address 0x10 in @puts"},
      {"call i32 (ptr, ...) @printf(ptr @string, ptr inttoptr (i32 -16 to ptr))", "in @printf"},
      {"call i32 (ptr, ptr, ...) @sprintf(ptr @count, ptr @string, ptr @string)", "in @sprintf"},
      {"call i32 (ptr, ...) @printf(ptr @count, ptr @count)", "unsupported conversion %n"},
      {"call i32 @fputs(ptr @count, ptr @count)", "bad stream"},
      {"call ptr @fopen(ptr @count, ptr @count)", "use of the undefined @fopen in @main"},
      {"%p = call ptr @malloc(i32 1)\ncall void @free(ptr %p)\ncall void @free(ptr %p)",
       "not an allocated block"},
      {"call void @abort()", "abort"},
      {"call void @string()", "bad address"},
      {"%f = load volatile ptr, ptr @zero\ncall void %f()", "bad address"},
      {"%d = load volatile i128, ptr @zero\n%q = sdiv i128 5, %d\nstore volatile i128 %q, ptr @zero",
       "division by zero in @main"},
      {"%p = alloca [500000000 x i8]\nstore volatile i8 0, ptr %p", "stack overflow in @main"}};
  for (const auto& [body, message] : misuses) {
    const ProgramResult result = run(body);
    EXPECT_EQ(result.status, 1) << body;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST_P(Engine, StopsALoopThatKeepsAskingTheHost) {
  const ProgramResult result =
      run("br label %again\nagain:\ncall i32 @rand()\nbr label %again\nnever:", {"--timeout", "0.05"});
  EXPECT_THAT(result.err, HasSubstr("out of time"));
}

INSTANTIATE_TEST_SUITE_P(Risc, Engine,
                         testing::Combine(testing::Values("unicorn", "qemu"),
                                          testing::Values("sparc", "sparcv9", "mipsel")),
                         [](const auto& info) {
                           return cat(std::get<0>(info.param), '_', std::get<1>(info.param));
                         });

/// A shell stands in for QEMU. It reads its own program file for as long as it can.
TEST(Qemu, OpensNoFileOnceItHasStarted) {
  const std::vector<u8> program{'x', '\n'};
  sim::qemu::Process process(
      {"sh", "-c", R"(exec 1>&0; read -r a <"$0"; printf $a; while read -r a <"$0"; do :; done)"}, program,
      sim::qemu::temporaryFile());
  EXPECT_EQ(process.receive(), 'x');
  EXPECT_TRUE(process.waitUntil(std::chrono::steady_clock::now() + std::chrono::seconds(20)));
}

TEST(Qemu, IsNeededOnlyWhenAskedFor) {
  const auto run = [](const char* engine) {
    return runProgram({"env", "PATH=/nowhere", kLockstep, "run", "-", "-t", "mipsel", "--engine", engine},
                      "define i32 @main() { ret i32 5 }");
  };
  EXPECT_EQ(run("unicorn").status, 5);
  EXPECT_THAT(run("qemu").err, HasSubstr("install the package qemu-user"));
}

}  // namespace
}  // namespace lockstep::test
