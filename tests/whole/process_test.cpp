// What surrounds main: front ends, libraries, constructors, exit handlers, and functions that are missing.
#include <gmock/gmock.h>

#include "lockstep/jit.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kLifeCycle = R"(#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define SAY(name, ...) __attribute__((__VA_ARGS__)) static void name(void) { printf(#name " "); }
SAY(plain, constructor) SAY(late, constructor(1000)) SAY(early, constructor(200)) SAY(second, constructor)
SAY(undo_late, destructor(1000)) SAY(undo_plain, destructor) SAY(undo_early, destructor(200))
SAY(undo_second, destructor) SAY(handler, cold) SAY(quick, cold) SAY(forked, cold)
int main(int argc, char** argv) {
  atexit(handler);
  at_quick_exit(quick);
  pthread_atfork(NULL, forked, NULL);
  if (fork() == 0) _exit(0);
  wait(NULL);
  printf("main ");
  if (argc == 2) exit(40);
  if (argc == 3) setbuf(stdout, NULL), quick_exit(41);
  return 300;
})";

TEST(Process, StartsAndEndsAsClangsBuildDoes) {
  const TempDir folder;
  const std::string source = folder.write("life.c", kLifeCycle);
  outputOf({"clang-19", source, "-o", folder.path("theirs")});
  outputOf({"clang-19", "-c", "-emit-llvm", source, "-o", folder.path("life.bc")});
  std::vector<std::vector<std::string>> commands = {{kLockstep, "run", source},
                                                    {kLockstep, "run", folder.path("life.bc")}};
  for (const std::string name : {"life.o", "life.s"}) {
    outputOf({kLockstep, "compile", source, "-o", folder.path(name)});
    outputOf({"clang-19", folder.path(name), "-o", folder.path(name + ".linked")});
    commands.push_back({folder.path(name + ".linked")});
  }
  for (std::vector<std::string>& ours : commands) {
    std::vector<std::string> theirs{folder.path("theirs")};
    for (int way = 0; way < 3; ++way) {
      const ProgramResult expected = runProgram(theirs);
      const ProgramResult actual = runProgram(ours);
      EXPECT_THAT(expected.out, testing::StartsWith("early late plain second forked main "));
      EXPECT_EQ(actual.out + actual.err, expected.out) << testing::PrintToString(ours);
      EXPECT_EQ(actual.status, expected.status);
      ours.emplace_back("x");
      theirs.emplace_back("x");
    }
  }
}

TEST(Process, LoadsLibrariesInFrontOfItsOwn) {
  const TempDir folder;
  outputOf({"clang-19", "-shared", "-fPIC", "-o", folder.path("lib.so"),
            folder.write("lib.c", "int base = 30; int rand(void) { return 4; }")});
  const std::string source =
      folder.write("a.c",
                   "extern int base; int rand(void); double cbrt(double);\n"
                   "int main(int argc, char** argv) { return base + rand() + cbrt(8 * argc); }");
  EXPECT_EQ(runProgram({"env", "-C", folder.path(""), kLockstep, "run", "--load", "lib.so", source}).status,
            36);
  for (const auto& [library, message] : {std::pair{"libm.so.6", "nothing defines @base"},
                                         {"libabsent.so", "cannot load a library: libabsent.so"}}) {
    const ProgramResult result = runProgram({kLockstep, "run", source, "--load", library});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST(Process, MissesAFunctionOnlyWhenItIsCalled) {
  const TempDir folder;
  const std::string source = folder.write("a.c", R"(int puts(const char*);
    void absent(void), optional(void) __attribute__((weak));
    __attribute__((noinline)) static void odd(void) { __asm__("no_such_instruction"); }
    void (*volatile table[])(void) = {odd, absent};
    int main(int argc, char** argv) {
      puts(optional ? "wrong" : "started");
      if (argc == 2) odd();
      if (argc > 2) table[argc - 3]();
    })");
  std::vector<std::string> command{kLockstep, "run", source};
  for (const auto& [status, message] : {std::pair{0, ""},
                                        {1, "@odd is unsupported"},
                                        {1, "@odd is unsupported"},
                                        {2, "nothing defines @absent"}}) {
    const ProgramResult result = runProgram(command);
    EXPECT_EQ(result.out, "started\n");
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.err, HasSubstr(message));
    command.emplace_back("x");
  }
}

TEST(Process, MissesAVariableOnlyInTheHelperThatUsesIt) {
  const TempDir folder;
  const std::string source = folder.write("a.ll", R"(
    @absent = external global i32
    define internal i32 @helper() {
      %r = load i32, ptr @absent
      ret i32 %r
    }
    define internal i32 @choose(i1 %helps) noinline {
      br i1 %helps, label %help, label %out
    help:
      %r = call i32 @helper()
      ret i32 %r
    out:
      ret i32 7
    }
    define i32 @main(i32 %count) {
      %helps = icmp sgt i32 %count, 1
      %r = call i32 @choose(i1 %helps)
      ret i32 %r
    })");
  EXPECT_EQ(runProgram({kLockstep, "run", source}).status, 7);
  EXPECT_THAT(runProgram({kLockstep, "run", source, "x"}).err,
              HasSubstr("@helper cannot be compiled: nothing defines @absent"));
}

TEST(Process, AsksWhatTheProcessorHas) {
  const TempDir folder;
  const std::string source = folder.write(
      "a.c", R"(int main() { __builtin_cpu_init(); return 5 + !!__builtin_cpu_supports("sse2"); })");
  EXPECT_EQ(runProgram({kLockstep, "run", source}).status, 6);
}

// clang 22 makes these of the C functions. The values are the C standard's.
TEST(Process, TakesModfAndSincos) {
  const ProgramResult result = runProgram({kLockstep, "test", "-", "-t", "host,ref", "--strict"}, R"(
    ; run: @modf(-2.75) == {-0.75, -2.0}
    ; run: @modf(-3.0) == {-0.0, -3.0}
    ; run: @modf(-inf) == {-0.0, -inf}
    ; run: @modf(nan) == {nan, nan}
    define { double, double } @modf(double %x) {
      %r = call { double, double } @llvm.modf.f64(double %x)
      ret { double, double } %r
    })");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_EQ(runProgram({kLockstep, "run", "-", "-f", "f", "0.0"}, R"(define { float, float } @f(float %x) {
      %r = call { float, float } @llvm.sincos.f32(float %x)
      ret { float, float } %r
    })")
                .out,
            "{0.0, 1.0}\n");
}

TEST(Process, AlignsWideIntegersAsTheModulesLlvmDid) {
  const std::string text = R"(define i32 @main() {
    ret i32 ptrtoint (ptr getelementptr ({ i112, i64 }, ptr null, i32 1) to i32) })";
  for (const auto& [layout, size] : {std::pair{"i64:64-f80:128", 24}, {"i64:64-i128:128-f80:128", 32}}) {
    const std::string header = std::string("target datalayout = \"e-m:e-") + layout + "-S128\"\n";
    EXPECT_EQ(runProgram({kLockstep, "run", "-"}, header + text).status, size);
  }
}

TEST(Process, TakesAResumeThatNothingReaches) {
  const auto run = [](const std::string& personality) {
    return runProgram({kLockstep, "run", "-"}, "declare i32 @__gxx_personality_v0(...) define i32 @main() " +
                                                   personality +
                                                   " { ret i32 7 cleanup: resume { ptr, i32 } poison }");
  };
  EXPECT_EQ(run("personality ptr @__gxx_personality_v0").status, 7);
  EXPECT_THAT(run("").err, HasSubstr("'resume' needs a function with a personality"));
}

TEST(Diff, LeavesAMutableVariableToItsLibrary) {
  const ProgramResult result = runProgram({kLockstep, "diff", "-", "-t", "host", "--json"}, R"(
    @table = available_externally global i32 5
    define i32 @loads() { %r = load i32, ptr @table ret i32 %r })");
  EXPECT_EQ(result.status, 3) << result.out;
  EXPECT_THAT(result.out, HasSubstr("@table"));
}

TEST(FrontEnd, TakesAnyFileName) {
  const TempDir folder;
  for (const char* name : {"a b;$(c)'.c", "@flags.c"}) {
    folder.write(name, "int twice(int x) { return 2 * x; }");
    EXPECT_EQ(outputOf({"env", "-C", folder.path(""), kLockstep, "run", name, "-f", "twice", "21"}), "42\n");
  }
}

TEST(FrontEnd, SaysWhatWentWrong) {
  const TempDir folder;
  const std::string file = folder.write("a.c", "int broken(");
  for (const char* command : {"run", "compile", "llc", "test", "diff"}) {
    const ProgramResult result = runProgram({"env", "PATH=" + folder.path(""), kLockstep, command, file});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr(file), HasSubstr("clang"), HasSubstr("not on the PATH")));
  }
  const ProgramResult result = runProgram({kLockstep, "run", file});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("clang"), HasSubstr(" failed")));
}

TEST(FrontEnd, ChoosesTheNewestVersion) {
  const TempDir folder;
  for (const std::string version : {"", "-9", "-21", "-99-tidy"}) {
    std::filesystem::permissions(
        folder.write("clang" + version, "#!/bin/sh\necho 'define i32 @f() { ret i32 " + version + " }'\n"),
        std::filesystem::perms::owner_all);
  }
  EXPECT_EQ(
      outputOf({"env", "PATH=" + folder.path(""), kLockstep, "run", folder.write("a.c", ""), "-f", "f"}),
      "-21\n");
}

constexpr const char* kCounting = R"(@log = external global i32
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 9, ptr @two, ptr @log }, { i32, ptr, ptr } { i32 3, ptr @one, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @one, ptr null }]
declare i32 @atexit(ptr)
define void @note(i32 %digit) {
  %old = load i32, ptr @log
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr @log
  ret void
}
define internal void @one() { call void @note(i32 1) ret void }
define internal void @two() { call void @note(i32 2) call i32 @atexit(ptr @three) ret void }
define internal void @three() { call void @note(i32 3) ret void })";

TEST(Process, RunsConstructorsOnEveryTarget) {
  const std::string text = R"(@n = global i32 1
    @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
      [{ i32, ptr, ptr } { i32 9, ptr @times, ptr null }, { i32, ptr, ptr } { i32 3, ptr @plus, ptr null }]
    define void @plus() { %a = load i32, ptr @n  %b = add i32 %a, 2  store i32 %b, ptr @n  ret void }
    define void @times() { %a = load i32, ptr @n  %b = mul i32 %a, 5  store i32 %b, ptr @n  ret void }
    define void @get(ptr %out) { %a = load i32, ptr @n  store i32 %a, ptr %out  ret void }
    define i32 @main() { %a = load i32, ptr @n  ret i32 %a })";
  for (const char* target : {"host", "ref", "sparc", "mipsel"}) {
    EXPECT_EQ(runProgram({kLockstep, "run", "-", "-t", target}, text).status, 15) << target;
    EXPECT_EQ(runProgram({kLockstep, "run", "-", "-t", target, "-f", "get", "i32[0]"}, text).out,
              "%out = i32[15]\n");
  }
}

TEST(Module, RunsConstructorsAndDestructors) {
  int log = 0;
  {
    const Result<Module> module =
        Module::compile(kCounting, Options().define("log", &log).useProcessSymbols().threads(0));
    ASSERT_TRUE(module) << module.error().toString();
    EXPECT_EQ(log, 12);
  }
  EXPECT_EQ(log, 1231);

  const Result<Module> refused = Module::compile(kCounting, Options().define("log", &log));
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().cause, HasSubstr("nothing defines @atexit"));
  EXPECT_EQ(log, 1231);
}

}  // namespace
}  // namespace lockstep::test
