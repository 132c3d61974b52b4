// Wrong files, lost output, interrupts and limits, as a user meets them.
#include "jit/support/strings.h"
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Runs a script in `folder`, where "$0" is the command and the words are "$@".
ProgramResult inShell(const TempDir& folder, const std::string& script, Words words = {},
                      const std::string& input = {}) {
  words.insert(words.begin(), {"env", "-C", folder.path(""), "bash", "-c", script, kLockstep});
  return runProgram(words, input);
}

Words filesIn(const TempDir& folder) {
  Words names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path("")))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string replaced(const std::string& text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

std::string repeated(std::string_view text, unsigned count) {
  std::string result;
  for (unsigned i = 0; i < count; ++i) result += text;
  return result;
}

TEST(SavedFiles, GiveTheSameVerdictsAsCleanOnes) {
  const std::string clean =
      "; run: @größe(i32[@\"a b.bin\"]) == 7\n; Größe → 大小\ndefine i32 @\"größe\"(ptr %\"π\") {\n"
      "  %x = load i32, ptr %\"π\"\n  ret i32 %x\n}\n; run: @\"größe\"(i32[1]) == 2\n";
  const TempDir folder;
  fs::create_directory(folder.path("my tests"));
  folder.write("my tests/a b.bin", {"\7\0\0\0", 4});
  const auto verdicts = [&](const std::string& text) {
    return lockstep({"test", folder.write("my tests/größe (1).ll", text), "-t", "ref", "--json"}).out;
  };
  const std::string expected = verdicts(clean);
  ASSERT_THAT(expected,
              AllOf(HasSubstr(R"("compared": 2)"), HasSubstr(R"("line": 7)"), HasSubstr(R"("actual": "1")")));
  for (const std::string& variant :
       {replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"), "\ufeff" + clean,
        replaced(clean, '\n', " \t\n\t"), clean.substr(0, clean.size() - 1)})
    EXPECT_EQ(verdicts(variant), expected) << variant;
}

TEST(NearMisses, AreNamed) {
  const TempDir folder;
  const std::string good = folder.write("good.ll", kIncrement);
  const std::pair<std::string, const char*> rows[] = {
      {"", "1:1: error: the file is empty"},
      {"\ufeff\r\n", "the file is empty"},
      {outputOf({"llvm-as-19", good, "-o", "-"}).substr(0, 100), "of the bitcode: the file is cut short"},
      {outputOf({"llc-19", good, "-o", "-"}), "this is assembly"},
      {outputOf({"llc-19", good, "-march=amdgcn", "-o", "-"}), "this is assembly"},
      {lockstep({"compile", good, "-t", "sparc"}).out, "this is assembly"},
      {"inc:\n        lea     eax, [rdi + 1]\n        ret\n", "this is assembly"},
      {outputOf({"llc-19", good, "-stop-after=finalize-isel", "-o", "-"}), "(MIR)"},
      {outputOf({"llc-19", good, "-filetype=obj", "-o", "-"}), "ELF"},
      {outputOf({"gzip", "-c", good}), "compressed"},
      {outputOf({"iconv", "-tUTF-16", good}), "UTF-16"},
      {runProgram({"diff", "-u", "/dev/null", good}).out, "3:1: error: this is a diff"},
      {runProgram({"git", "diff", "--no-index", "/dev/null", good}).out, "1:1: error: this is a diff"},
      {"define void @main() {\n<<<<<<< HEAD\n  ret void\n=======\n>>>>>>> b\n}\n",
       "2:1: error: this is a merge conflict"},
      {"/* Adds. */\nint inc(int x) { return x + 1; }\n", "this is C source"},
      {"<!DOCTYPE html>\n", "web page"},
      {cat("```llvm\n", kIncrement, "```\n"), "Markdown"},
      {cat("// Adds.\n", kIncrement), "a comment starts with ';'"},
      {cat(kIncrement, "\ufeff@g = global i8 0"), "5:1: error: a byte-order mark"},
      {"define\u00a0void @f()", "1:7: error: this is a no-break"},
      {"declare void @größe()", "needs quotes"},
      {"declare void @π()", "needs quotes"},
      {"  %r = add i32 %x, 1\n", "an instruction must be inside a function"}};
  for (const auto& [text, cause] : rows) {
    const std::string file = folder.write("a.ll", text);
    for (const Words& words : {Words{"diff", file}, {"compile", file}, {"run", file, "--lazy"}}) {
      const ProgramResult result = lockstep(words);
      EXPECT_THAT(result, ExitsWith(2));
      EXPECT_THAT(result.err, AllOf(HasSubstr("a.ll:"), HasSubstr(cause)));
    }
  }
  EXPECT_THAT(lockstep({"compile", "-"}, "\x1b[2J").err, Not(HasSubstr("\x1b")));
  const ProgramResult asLlc = lockstep({"llc"});
  EXPECT_THAT(asLlc, ExitsWith(0));
  EXPECT_THAT(asLlc.err, HasSubstr("warning: the file is empty"));
}

TEST(NearMisses, OfRunLinesAreNeverSilent) {
  const auto test = [](const std::string& line) {
    return lockstep({"test", "-", "-t", "ref"}, cat(kIncrement, "; run: @inc(1) == 2\n", line));
  };
  for (const char* line :
       {"; rum: @inc(1) == 3", "; rnu: @inc(1) == 3", "; ru: @inc(1) == 3", "; runn: @inc(1) == 3",
        "; run; @inc(1) == 3", "; run : @inc(1)", "; Run: inc(1) == 3", "; Run: @inc(1) = 3",
        "; run @inc (1) == 3", ";\u00a0run: @inc(1) == 3", "; - run: @inc(1) == 3", "/* run: @inc(1) == 3 */",
        "; note ; run: @inc(1) == 3", "; run: @inc(1) == 2; run: @inc(1) == 3"}) {
    const ProgramResult result = test(line);
    EXPECT_THAT(result, ExitsWith(2)) << line;
    EXPECT_THAT(result.err, HasSubstr("<stdin>:6:")) << line;
  }
  for (const char* line : {"; RUN: @inc(1) == 3", "; @inc(1) == 3"}) {
    const ProgramResult result = test(line);
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_THAT(result.err, HasSubstr("<stdin>:6: warning: this is not checked"));
  }
  for (const char* line : {"; RUN: llc < %s | grep '@inc(1) == 3'", "; CHECK: call @inc(i32 1) == 3",
                           "; Run inc(x) with x = 1.", "; Write `; run: @inc(1) == 2` to check it."})
    EXPECT_EQ(test(line).err, "") << line;
}

TEST(NearMisses, OfNamesGetSuggestions) {
  const std::string text = cat(kIncrement, "define void @_Z5totalPi() { ret void }");
  const std::array<const char*, 3> rows[] = {{"x86_64", "inc", "'host'?"},
                                             {"avx2", "inc", "'x86-64+avx2'?"},
                                             {"TAHITI", "inc", "'tahiti'?"},
                                             {"sparc64-linux-gnu", "inc", "'sparcv9'?"},
                                             {"r600", "inc", "'redwood'?"},
                                             {"ref", "INC", "'inc'?"},
                                             {"ref", "increment", "'inc'?"},
                                             {"ref", "total", "'_Z5totalPi'?"},
                                             {"ref", "other", "there is 'inc', '_Z5totalPi'"}};
  for (const auto& [target, function, hint] : rows)
    EXPECT_THAT(lockstep({"run", "-", "-t", target, "-f", function}, text).err, HasSubstr(hint));
}

TEST(Output, ThatIsLostIsAnError) {
  const TempDir folder;
  folder.write("a.ll", kIncrement);
  folder.write("a.s", "precious");
  folder.write("yes.ll",
               "declare i32 @putchar(i32)\ndefine i32 @main() { br label %a\na: call i32 @putchar(i32 10) br "
               "label %a }");
  const std::pair<const char*, const char*> rows[] = {
      {R"("$0" compile a.ll >/dev/full)", "No space left"},
      {R"("$0" diff a.ll -t ref --junit /dev/full)", "No space left"},
      {R"(exec > >(true); wait $!; "$0" diff a.ll -t ref --json)", "Broken pipe"},
      {R"(exec > >(true); "$0" run yes.ll -t mipsel)", "Broken pipe"},
      {R"(set -o pipefail; (ulimit -f 0; exec "$0" compile a.ll -o a.s) 2>&1 | cat >&2)",
       "a.s: error: cannot write: File too large"},
      {R"("$0" compile a.ll -o .)", "Is a directory"},
      {R"("$0" compile - -o a.ll <a.ll)", "would replace the input"},
      // This one would search for a day first.
      {R"("$0" fuzz --seconds 86400 -o . --junit no/r.xml)", "no/r.xml: error: cannot write"}};
  for (const auto& [script, cause] : rows) {
    const ProgramResult result = inShell(folder, script);
    EXPECT_THAT(result, ExitsWith(2)) << script;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_THAT(filesIn(folder), ElementsAre("a.ll", "a.s", "yes.ll"));
  EXPECT_EQ(readFile(folder.path("a.s")), "precious");
}

TEST(Output, OfAFailedCommandReplacesNothing) {
  const TempDir folder;
  const std::string output = folder.write("out", "precious");
  const ProgramResult partial = lockstep({"compile", "-", "-o", output}, cat(kIncrement, kUnsupported));
  EXPECT_THAT(partial, ExitsWith(1));
  EXPECT_THAT(partial.err, HasSubstr("left as it was"));
  EXPECT_THAT(lockstep({"compile", "-", "-o", output}, ""), ExitsWith(2));
  EXPECT_THAT(lockstep({"diff", "-", "--junit", output}, "define"), ExitsWith(2));
  EXPECT_THAT(lockstep({"launch", "-", "-f", "k", "--global", "1", "--local", "1", "--save", "0=" + output,
                        "--save", "0=" + folder.path("no/b"), "i8[1]"},
                       "define amdgpu_kernel void @k(ptr addrspace(1) %p) { ret void }"),
              ExitsWith(2));
  EXPECT_EQ(readFile(output), "precious");
}

TEST(Output, KeepsLinksAndPermissions) {
  const TempDir folder;
  const std::string file = folder.write(std::string(255, 'x'), "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file, folder.path("link"));
  EXPECT_THAT(lockstep({"compile", "-", "-o", folder.path("link")}, kIncrement), ExitsWith(0));
  EXPECT_THAT(readFile(file), HasSubstr("inc:"));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(inShell(folder, R"(echo first; "$0" compile - -o /dev/stdout)", {}, kIncrement).out,
              AllOf(testing::StartsWith("first\n"), HasSubstr("inc:")));
}

/// Every process that the command starts inherits a pipe, so `cat` ends only when all of them have.
TEST(Interrupts, LeaveNoProcessBehind) {
  const TempDir folder;
  folder.write("a.ll", kIncrement);
  folder.write("a.c", "");
  folder.write("spin.ll",
               "@s = constant i8 10\ndeclare i64 @write(i32, ptr, i64)\n"
               "define i32 @main() { call i64 @write(i32 7, ptr @s, i64 1) br label %a\na: br label %a }");
  for (const char* name : {"llc", "clang-999"}) {
    fs::permissions(
        folder.write(
            name,
            "#!/bin/sh\n[ \"$1\" != --version ] || exec llc-19 --version\necho >&7\nsleep 100\nexit 1\n"),
        fs::perms::owner_all);
  }
  constexpr const char* kScript = R"(
    set -m; signal=$1; shift; rm -f pipe; mkfifo pipe
    PATH=$PWD:$PATH "$0" "$@" 7>pipe &
    { head -c1 && kill -s "$signal" $! && timeout 60 cat; } <pipe)";
  for (const Words& command : {Words{"diff", "a.ll", "-t", "host", "--llc", "./llc"},
                               {"compile", "a.c", "-o", "a.s"},
                               {"run", "spin.ll"}}) {
    for (const char* signal : {"INT", "TERM", "KILL"}) {
      Words words = command;
      words.insert(words.begin(), signal);
      const ProgramResult result = inShell(folder, kScript, words);
      EXPECT_THAT(result, ExitsWith(0)) << signal << ' ' << command[0];
      EXPECT_NE(result.out, "") << result.err;
    }
  }
  EXPECT_THAT(filesIn(folder), ElementsAre("a.c", "a.ll", "clang-999", "llc", "pipe", "spin.ll"));
}

TEST(Paths, ReachOtherProgramsAsArguments) {
  const TempDir folder;
  const std::string name = "-a b;$(touch x)`touch y`'\".c";
  folder.write(name, "int f(void) { return 7; }");
  fs::create_symlink("/usr/bin/llc-19", folder.path("my llc;touch z"));
  EXPECT_EQ(inShell(folder, R"("$0" run "./$1" -f f --llc "./$2")", {name, "my llc;touch z"}).out, "7\n");
  EXPECT_EQ(filesIn(folder).size(), 2);
}

ProgramResult capped(const TempDir& folder, unsigned mebibytes, const Words& words,
                     const std::string& input) {
  return inShell(folder, cat("ulimit -v ", 1024 * mebibytes, R"(; exec "$0" "$@")"), words, input);
}

TEST(Capped, AllTargetsRunIn2GiB) {
  const TempDir folder;
  EXPECT_THAT(capped(folder, 2048, {"diff", "-", "--strict"}, kIncrement), ExitsWith(0));
  constexpr const char* kAllocates = R"(declare ptr @malloc(i32)
    define i1 @gets(i32 %n) { %p = call ptr @malloc(i32 %n)  %r = icmp ne ptr %p, null  ret i1 %r }
    define i32 @main() {
      %much = call i1 @gets(i32 400000000)  %some = call i1 @gets(i32 200000000)
      %a = select i1 %much, i32 10, i32 0  %b = zext i1 %some to i32  %r = add i32 %a, %b  ret i32 %r })";
  EXPECT_THAT(capped(folder, 2048, {"run", "-", "-t", "mipsel"}, kAllocates), ExitsWith(1));
  EXPECT_THAT(lockstep({"run", "-", "-t", "mipsel"}, kAllocates), ExitsWith(11));
}

TEST(Capped, TooSmallAnAddressSpaceIsNamed) {
  const TempDir folder;
  for (const auto& [engine, name] : {std::pair{"unicorn", "Unicorn"}, {"qemu", "QEMU"}}) {
    for (const Words& words : {Words{"diff", "-", "--engine", engine},
                               {"run", "-", "-t", "sparc", "--engine", engine, "-f", "inc", "1"}}) {
      const ProgramResult result = capped(folder, 1400, words, kIncrement);
      EXPECT_THAT(result, ExitsWith(2));
      EXPECT_THAT(result.err, HasSubstr(cat("the address space is too small for ", name)));
    }
  }
  EXPECT_THAT(capped(folder, 512, {"diff", "-", "-t", "host,gpu", "--strict"}, kIncrement), ExitsWith(0));
}

TEST(Capped, EachLimitIsNamed) {
  const TempDir folder;
  fs::resize_file(folder.write("huge.ll", ""), u64{3} << 30);
  const auto body = [](const std::string& text) {
    return cat("define i8 @f(i8 %x) {\n", text, "\nret i8 %x\n}\n; run: @f(1) == 1\n");
  };
  const Words compile{"compile", "-"};
  const auto call = [](const char* target) { return Words{"run", "-", "-f", "f", "1", "-t", target}; };
  const auto launch = [](const char* global, const char* local, const char* buffer) {
    return Words{"launch", "-", "-f", "k", "--global", global, "--local", local, buffer};
  };
  const std::string kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %p) { ret void }";
  const std::string global =
      "@g = global [4000000000 x i8] zeroinitializer\n" + body("store volatile i8 1, ptr @g");
  const std::string frame = body("%a = alloca [4000000000 x i8]\nstore volatile i8 1, ptr %a");
  const std::tuple<Words, std::string, const char*> rows[] = {
      {{"compile", "huge.ll"}, "", "file size"},
      {{"run", "/dev/zero"}, "", "file size"},
      {compile, body("zext i8 %x to i8000000"), "integer width"},
      {{"diff", "-"}, body("freeze <2 x i4097> undef"), "integer width"},
      {compile, body("freeze <2000000000 x i8> undef"), "vector length"},
      {compile, "@g = global " + repeated("[1 x ", 1'000'000), "nesting"},
      {compile, "@g = global i8 " + repeated("add (i8 ", 1'000'000), "nesting"},
      {launch("1", "1", "f32[0; 4000000000]"), kernel, "buffer size"},
      {launch("1", "1", "f32[@huge.ll]"), kernel, "buffer size"},
      {launch("4000000000,4000000000", "1,1", "null"), kernel, "launch size"},
      {launch("2048", "2048", "null"), kernel, "group size"},
      {call("host"), global, "global size"},
      {call("ref"), global, "global size"},
      {call("sparc"), global, "global size"},
      {call("host"), frame, "stack size"},
      {call("ref"), frame, "stack size"},
      {call("tonga"), frame, "stack size"},
      {{"test", "-", "-t", "ref"}, body("br label %a\na: br label %a\nb:"), "steps"}};
  for (const auto& [words, input, limit] : rows) {
    const ProgramResult result = capped(folder, 2048, words, input);
    EXPECT_THAT(result.status, testing::AnyOf(1, 2, 3)) << limit;
    EXPECT_THAT(result.out + result.err, HasSubstr(cat("limit on ", limit)));
  }
  EXPECT_THAT(capped(folder, 2048, launch("1", "1", "i8[0; 2147483648]"), kernel).err,
              HasSubstr("error: out of memory"));
}

}  // namespace
}  // namespace lockstep::test
