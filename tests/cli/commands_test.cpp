#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kDemo = LOCKSTEP_SOURCE_DIR "/examples/demo.ll";

TEST(Run, PrintsTheResultAndChangedBuffers) {
  const std::string text = R"(define ptr @f(ptr %in, ptr %out, [2 x i8] %pair, i8 %k) {
    %x = load i8, ptr %in
    %y = extractvalue [2 x i8] %pair, 1
    %s = add i8 %x, %y
    %t = mul i8 %s, %k
    %at = getelementptr i8, ptr %out, i32 1
    store i8 %t, ptr %at
    ret ptr %at })";
  for (const char* target : {"ref", "host"}) {
    const ProgramResult result =
        lockstep({"run", "-", "-t", target, "-f", "f", "i8[1]", "i8[0; 3]", "[1, 2]", "-2"}, text);
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_EQ(result.out, "&%out+1\n%out = i8[0, -6, 0]\n");
  }
  EXPECT_EQ(lockstep({"run", kDemo, "-f", "gcd", "--json", "--", "12", "18"}).out,
            "{\"verdict\": \"ok\", \"result\": \"6\", \"buffers\": {}}\n");
}

TEST(Diff, FollowsRelativeTables) {
  const std::string cases = LOCKSTEP_SOURCE_DIR "/tests/backend/cases.ll";
  EXPECT_EQ(lockstep({"run", cases, "-t", "ref", "-f", "initial", "4"}).out, "110\n");
}

TEST(Diff, SpellsControlBytesInNames) {
  const std::string text = R"(declare void @"b\1B"()
    define void @"a\0A"() { call void @"b\1B"() ret void })";
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host"}, text).out,
              AllOf(HasSubstr(R"(@"a\0A")"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(lockstep({"compile", "-", "-t", "tahiti"}, text).err,
              AllOf(HasSubstr(R"(@"a\0A")"), Not(HasSubstr("\x1b"))));
}

TEST(Run, MainGetsArgvAndGivesTheStatus) {
  const std::string text = R"(declare i64 @strlen(ptr)
    define i32 @main(i32 %argc, ptr %argv) {
      %slot = getelementptr ptr, ptr %argv, i32 2
      %word = load ptr, ptr %slot
      %length = call i64 @strlen(ptr %word)
      %short = trunc i64 %length to i32
      %status = mul i32 %short, %argc
      ret i32 %status })";
  for (const char* target : {"ref", "host"}) {
    const ProgramResult result = lockstep({"run", "-", "-t", target, "--", "a", "--four"}, text);
    EXPECT_THAT(result, ExitsWith(18));
    EXPECT_EQ(result.out + result.err, "");
  }
}

TEST(Run, AloneReachesTheCLibrary) {
  const std::string text =
      "declare i32 @putchar(i32)\n; run: @main() == 65\ndefine i32 @main() {\n %r = call i32 @putchar(i32 "
      "65)\n ret i32 %r\n}";
  EXPECT_EQ(lockstep({"run", "-"}, text).out, "A");
  EXPECT_EQ(lockstep({"run", "-", "-f", "main"}, text).out, "A65\n");
  for (const char* command : {"test", "diff"}) {
    const ProgramResult result = lockstep({command, "-", "-t", "host", "--json"}, text);
    EXPECT_THAT(result, ExitsWith(3));
    EXPECT_THAT(result.out, AllOf(StartsWith("{"), HasSubstr("unsupported"), HasSubstr("@putchar")));
  }
}

TEST(Run, NamesAMissingSymbol) {
  const std::string text =
      "declare void @nowhere()\ndefine void @main() {\n call void @nowhere()\n ret void\n}";
  EXPECT_THAT(lockstep({"run", "-"}, text).err, HasSubstr("nowhere"));
  EXPECT_THAT(lockstep({"run", "-", "-f", "main"}, text).err, HasSubstr("nowhere"));
}

TEST(Run, FaultsExitWithOne) {
  const std::string text =
      "define i32 @load(ptr %p) {\n %r = load i32, ptr %p\n ret i32 %r\n}\n"
      "define void @spin() {\n br label %a\na:\n br label %a\n}";
  for (const char* target : {"ref", "host"}) {
    const ProgramResult trap = lockstep({"run", "-", "-t", target, "-f", "load", "null"}, text);
    EXPECT_THAT(trap, ExitsWith(1));
    EXPECT_THAT(trap.err, HasSubstr("trap: @load"));
    EXPECT_THAT(lockstep({"run", "-", "-t", target, "-f", "spin", "--timeout", "0.05"}, text).err,
                HasSubstr("timeout: @spin"));
  }
}

TEST(Check, TheDemoHolds) {
  EXPECT_THAT(lockstep({"test", kDemo, "-t", "ref,host", "--strict"}), ExitsWith(0));
  const ProgramResult result = lockstep({"diff", kDemo, "--fold", "-j", "2"});
  EXPECT_THAT(result, ExitsWith(0));
  EXPECT_THAT(result.out, HasSubstr("6 functions on 16 targets"));
  for (std::size_t at = result.out.find("x86-64"), end = 0; result.out[at] != '\n'; at = end + 1) {
    end = result.out.find('\n', at);
    EXPECT_LE(end - at, 100);
  }
}

TEST(Check, AMismatchComesWithCommandsThatRepeatIt) {
  const TempDir dir;
  const std::string file =
      dir.write("it's $here.ll", std::string(kIncrement) + "; run: @inc(1) == 2\n; run: @inc(-5) == 7\n");
  const ProgramResult result = lockstep({"test", file, "-t", "host"});
  EXPECT_THAT(result, ExitsWith(1));
  EXPECT_THAT(result.out, AllOf(HasSubstr(".ll:6: mismatch: @inc on host"), HasSubstr("expected: 7"),
                                HasSubstr("actual:   -4")));
  const auto follow = [&](const std::string& label) {
    const std::size_t start = result.out.find(label) + label.size();
    return runProgram({"sh", "-c", result.out.substr(start, result.out.find('\n', start) - start)}).out;
  };
  EXPECT_EQ(follow("repeat:"), result.out);
  EXPECT_EQ(follow("one call:"), "-4\n");
}

TEST(Check, JsonAndJunit) {
  const TempDir dir;
  const std::string text =
      std::string(kIncrement) + kUnsupported +
      "; run: @odd()\n; run: @inc(1) == 3\n"
      "define i1 @\"<&\\FF\\EF\\BF\\BF\"() { ret i1 true }\n; run: @\"<&\\FF\\EF\\BF\\BF\"() == true\n";
  const ProgramResult result =
      lockstep({"test", "-", "-t", "ref", "--json", "--junit", dir.path("r.xml")}, text);
  EXPECT_THAT(
      result.out,
      StartsWith(
          R"({"file": "<stdin>", "function": "inc", "target": "ref", "verdict": "mismatch", "compared": 1)"));
  EXPECT_THAT(result.out, HasSubstr(R"("input": "1", "arguments": ["1"], "expected": "3", "actual": "2")"));
  const std::string script =
      "import json, sys, xml.etree.ElementTree as x\n"
      "print([json.loads(line)['verdict'] for line in sys.stdin])\n"
      "print([[child.tag for child in case] for case in x.parse(sys.argv[1]).iter('testcase')])";
  EXPECT_EQ(runProgram({"python3", "-c", script, dir.path("r.xml")}, result.out).out,
            "['mismatch', 'unsupported', 'ok']\n[['failure'], ['skipped'], []]\n");
}

TEST(Check, ExitStatuses) {
  const std::string mixed = std::string(kIncrement) + kUnsupported;
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host"}, mixed), ExitsWith(0));
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host", "--strict"}, mixed), ExitsWith(1));
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host", "-f", "odd"}, mixed), ExitsWith(3));
  EXPECT_THAT(lockstep({"test", "-", "-t", "host"}, mixed), ExitsWith(3));
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host", "--inputs", "7", "--json"}, kIncrement).out,
              HasSubstr("\"compared\": 7}"));
}

TEST(Check, ABadFileDoesNotStopTheRestOfItsFolder) {
  const TempDir dir;
  dir.write("a.ll", "define i32 @f() {\n  ret i32 %missing\n}\n");
  dir.write("b.ll", kIncrement);
  dir.write("notes.txt", "not IR");
  const ProgramResult result = lockstep({"diff", dir.path(""), "-t", "host", "--json"});
  EXPECT_THAT(result, ExitsWith(2));
  EXPECT_THAT(result.err, AllOf(HasSubstr("a.ll:2:11: error: "), HasSubstr("^"), Not(HasSubstr("notes"))));
  EXPECT_THAT(result.out, HasSubstr(R"("function": "inc", "target": "host", "verdict": "ok")"));
}

TEST(Usage, MistakesAreExplained) {
  const std::pair<Words, std::string> rows[] = {
      {{"dif", kDemo}, "did you mean 'diff'?"},
      {{"diff", kDemo, "-t", "cpu,tongo"}, "did you mean 'tonga'?"},
      {{"diff", kDemo, "-f", "gdc"}, "did you mean 'gcd'?"},
      {{"diff", kDemo, "--inputs", "0"}, "--inputs"},
      {{"diff", "no-such.ll"}, "no-such.ll: error: cannot read"},
      {{"run", kDemo, "-f", "gcd", "1"}, "takes 2 arguments"},
      {{"run", kDemo, "-f", "gcd", "1", "x"}, "<argument %b>:1:1: error: expected an integer"},
      {{"run", kDemo, "--fold"}, "no flag --fold"},
      {{"run", kDemo}, "main"},
      {{"run", kDemo, "-t", "all"}, "one target"},
      {{"compile", kDemo, "-S", "-c"}, "excludes"},
      {{"compile", kDemo, "--print-after=x"}, "the passes are"},
      {{"llc", kDemo, "-mtriple=arm64"}, "no back end for 'arm64'"},
      {{"llc", kDemo, "-march=amdgcn", "-mcpu=gfx1030"}, "tonga"},
  };
  for (const auto& [words, message] : rows) {
    const ProgramResult result = lockstep(words);
    EXPECT_THAT(result, ExitsWith(2));
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(result.out, "");
  }
}

TEST(Compile, WritesTheRestOfAModuleWithARefusal) {
  const TempDir dir;
  const ProgramResult result =
      lockstep({"compile", "-", "-o", dir.path("a.o")}, std::string(kIncrement) + kUnsupported);
  EXPECT_THAT(result, ExitsWith(1));
  EXPECT_THAT(result.err, AllOf(HasSubstr("<stdin>:5:1: error: @odd"), HasSubstr("inline assembly")));
  EXPECT_THAT(runProgram({"llvm-nm-19", dir.path("a.o")}).out, HasSubstr("T inc"));
}

TEST(Compile, LosesNothing) {
  const TempDir dir;
  const std::string output = dir.write("a.s", "precious");
  EXPECT_THAT(lockstep({"compile", "-", "-o", output}, "define"), ExitsWith(2));
  EXPECT_EQ(readFile(output), "precious");
  const std::string input = dir.write("a.ll", kIncrement);
  EXPECT_THAT(lockstep({"compile", input, "-o", input}), ExitsWith(2));
  EXPECT_EQ(readFile(input), kIncrement);
  EXPECT_THAT(lockstep({"compile", input, "-o", dir.path("no/a.s")}), ExitsWith(2));
}

TEST(Llc, TakesLlcsFlagsAndDefaults) {
  const std::string text =
      "define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) {\n %r = add <8 x i32> %a, %b\n ret <8 x i32> %r\n}\n";
  EXPECT_THAT(
      lockstep({"llc", "-mtriple=x86_64-unknown-unknown", "-mattr=+avx2", "-O2", "-verify-machineinstrs"},
               text)
          .out,
      HasSubstr("vpaddd"));
  EXPECT_THAT(lockstep({"llc", "-mattr=-sse4.1"}, text).err, HasSubstr("always needs SSE4.1"));
  EXPECT_THAT(lockstep({"llc", "-mcpu", "haswell", "-mattr=-avx2", "-o", "-"}, text).out,
              AllOf(HasSubstr("paddd"), Not(HasSubstr("vpaddd"))));
  EXPECT_THAT(lockstep({"llc"}, "target triple = \"riscv64\"\n").err, HasSubstr("riscv64"));
  const TempDir dir;
  EXPECT_THAT(lockstep({"llc", dir.write("a.ll", text), "-filetype=obj"}), ExitsWith(0));
  EXPECT_THAT(readFile(dir.path("a.o")), StartsWith("\177ELF"));
}

TEST(Llc, WarnsOfWhatItDoesNotHonour) {
  const std::pair<Words, const char*> rows[] = {
      {{"llc", "-relocation-model=pic", "-asm-verbose=false"}, "^$"},
      {{"llc", "-march=mipsel", "-mcpu=mips32", "-mattr=+dsp", "-relocation-model=static"}, "^$"},
      {{"llc", "-mtriple=x86_64-apple-darwin"}, "warning: writing ELF"}};
  for (const auto& [words, message] : rows) {
    const ProgramResult result = lockstep(words, kIncrement);
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_THAT(result.err, testing::ContainsRegex(message));
  }
  EXPECT_THAT(lockstep({"llc", "-march=mipsel", "-mcpu=mips32"}, kIncrement), ExitsWith(2));
  EXPECT_THAT(lockstep({"llc", "-march=sparc", "-mattr=+soft-float"}, kIncrement), ExitsWith(2));
}

TEST(Targets, AreListed) {
  EXPECT_EQ(std::ranges::count(lockstep({"targets"}).out, '\n'),
            __builtin_cpu_supports("avx512vl") ? 37 : 36);
  EXPECT_THAT(lockstep({"targets", "--json"}).out, HasSubstr(R"({"name": "redwood", "group": "gpu")"));
}

}  // namespace
}  // namespace lockstep::test
