// The embedding API, and x86-64 code against clang's and llvm-mc.
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>
#include <thread>

#include "jit/support/strings.h"
#include "lockstep/jit.h"
#include "tests/support/programs.h"
#include "tests/support/xxhash.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kCommand = LOCKSTEP_BINARY_DIR "/lockstep";

Module moduleOf(std::string_view text, const Options& options = {}) {
  Result<Module> module = Module::compile(text, options);
  if (!module) throw std::runtime_error(module.error().toString());
  return *std::move(module);
}

TEST(Embedding, LooksUpTypedFunctionsAndVariables) {
  const Module module = moduleOf(R"(
    @calls = global i32 40
    define i64 @scale(i32 %x, ptr %factor) {
      %n = load i32, ptr @calls
      %more = add i32 %n, 1
      store i32 %more, ptr @calls
      %wide = sext i32 %x to i64
      %f = load i64, ptr %factor
      %r = mul i64 %wide, %f
      ret i64 %r
    })");
  const i64 factor = 1'000'000'007;
  EXPECT_EQ((*module.function<i64(int, const i64*)>("scale"))(-3, &factor), -3'000'000'021);
  EXPECT_EQ(*static_cast<int*>(*module.address("calls")), 41);
  EXPECT_EQ(module.function<int(int)>("scale").error().cause, "@scale is i64 (i32, ptr), not i32 (i32)");
  EXPECT_EQ(module.function<int()>("calls").error().cause, "@calls is not a function");
  EXPECT_EQ(module.address("absent").error().cause, "the module does not define @absent");
}

TEST(Embedding, PlacesErrors) {
  const Result<Module> module =
      Module::compile("define i32 @f() {\n  ret i32 %x\n}\n", Options().fileName("a.ll"));
  ASSERT_FALSE(module);
  EXPECT_THAT(module.error().toString(), StartsWith("a.ll:2:11: error: "));
  EXPECT_FALSE(Module::compile("", Options().target("sparc")));
}

TEST(Embedding, RefusesOnlyWhatItCannotCompile) {
  const Module module = moduleOf(R"(
    declare i32 @getpid()
    define void @odd() { call void asm "frob", ""() ret void }
    define void @caller() { call void @odd() ret void }
    define i32 @curious() { %r = call i32 @getpid() ret i32 %r }
    define i32 @fine() { ret i32 42 })");
  EXPECT_EQ(module.address("odd").error().kind, Error::Kind::Unsupported);
  EXPECT_THAT(module.address("caller").error().cause, HasSubstr("in @odd"));
  EXPECT_THAT(module.address("curious").error().cause, HasSubstr("nothing defines @getpid"));
  EXPECT_EQ((*module.function<int()>("fine"))(), 42);
}

i64 weigh(i8 a, u16 b, int c, i64 d, bool e, int f, i64 g, i16 h) {
  return a + 2 * b + 3 * c + 5 * d + (e ? 7 : 0) + 11 * f + 13 * g + 17 * h;
}

TEST(Embedding, CallsTheHostAndIsCalledWithStackArguments) {
  int limit = 1000;
  const Module module = moduleOf(
      R"(
    @limit = external global i32
    @format = constant [6 x i8] c"%d/%d\00"
    declare i64 @weigh(i8 signext, i16 zeroext, i32, i64, i1 zeroext, i32, i64, i16 signext)
    declare i32 @sprintf(ptr, ptr, ...)
    define i64 @reversed(i16 %h, i64 %g, i32 %f, i1 %e, i64 %d, i32 %c, i16 %b, i8 %a) {
      %r = call i64 @weigh(i8 signext %a, i16 zeroext %b, i32 %c, i64 %d, i1 zeroext %e, i32 %f, i64 %g, i16 signext %h)
      ret i64 %r
    }
    define void @describe(ptr %out, i32 %n) {
      %limit = load i32, ptr @limit
      call i32 (ptr, ptr, ...) @sprintf(ptr %out, ptr @format, i32 %n, i32 %limit)
      ret void
    })",
      Options().define("weigh", reinterpret_cast<void*>(&weigh)).define("limit", &limit).useProcessSymbols());
  auto* reversed = *module.function<i64(i16, i64, int, bool, i64, int, u16, i8)>("reversed");
  EXPECT_EQ(reversed(-8, 7, -6, true, 4, 3, 65000, -1), weigh(-1, 65000, 3, 4, true, -6, 7, -8));
  std::array<char, 16> text{};
  (*module.function<void(char*, int)>("describe"))(text.data(), -5);
  EXPECT_STREQ(text.data(), "-5/1000");
}

TEST(Embedding, DspControlBelongsToTheThreadAndOutlastsCalls) {
  const Module writer =
      moduleOf("define void @set(i32 %x) { call void @llvm.mips.wrdsp(i32 %x, i32 1) ret void }");
  const Module reader = moduleOf("define i32 @get() { %r = call i32 @llvm.mips.rddsp(i32 1) ret i32 %r }");
  auto* get = *reader.function<int()>("get");
  (*writer.function<void(int)>("set"))(21);
  std::thread([&] { EXPECT_EQ(get(), 0); }).join();
  EXPECT_EQ(get(), 21);
}

// Fifty million calls fit in the stack only as jumps.
TEST(Embedding, TailCallsThatShareAReturnAreJumps) {
  const Module module = moduleOf(R"(
    define i64 @sum(i64 %n, i64 %total) {
    entry:
      %done = icmp eq i64 %n, 0
      br i1 %done, label %exit, label %more
    more:
      %less = add i64 %n, -1
      %next = add i64 %total, %n
      %rest = tail call i64 @sum(i64 %less, i64 %next)
      br label %exit
    exit:
      %r = phi i64 [ %total, %entry ], [ %rest, %more ]
      ret i64 %r
    })");
  EXPECT_EQ((*module.function<i64(i64, i64)>("sum"))(50'000'000, 0), 1'250'000'025'000'000);
}

TEST(Embedding, CallsInitArrayOnLoading) {
  const Module module = moduleOf(R"(
    @hook = global ptr @start, section ".init_array"
    @state = global i32 1
    define void @start() { store i32 2, ptr @state ret void }
    define i32 @f() { %s = load i32, ptr @state ret i32 %s })");
  EXPECT_EQ((*module.function<int()>("f"))(), 2);
}

TEST(Embedding, NoPageIsWritableAndExecutable) {
  const Module module = moduleOf("define i32 @f() { ret i32 1 }");
  EXPECT_THAT(readFile("/proc/self/maps"), Not(HasSubstr(" rwx")));
}

TEST(XxHash, GivesTheHashesOfClangsOwnBuild) {
  const TempDir folder;
  Hash* expected = loadHash(kHashSource, folder.path("clang.so"));
  std::vector<unsigned char> data(5000);
  for (std::size_t i = 0; i < data.size(); ++i) data[i] = i * i / 7;
  const auto compare = [&](Hash* actual, std::string_view how) {
    for (int kind = 0; kind < std::ssize(kHashNames); ++kind) {
      for (std::size_t size = 0; size < data.size(); size += 1 + size / 64) {
        ASSERT_EQ(actual(kind, data.data(), size, size % 3), expected(kind, data.data(), size, size % 3))
            << how << ' ' << kHashNames[kind] << ' ' << size;
      }
    }
  };
  for (const char* flag : {"-O2", "-O3", "-Os", "-march=x86-64-v3", "-g"}) {
    const std::string text = outputOf({"clang-19", "-O2", flag, "-S", "-emit-llvm", kHashSource, "-o", "-"});
    for (const char* target : {"host", "x86-64+sse4.1"}) {
      const Module module = moduleOf(text, Options().target(target).useProcessSymbols());
      const Result<Hash*> hash = module.function<Hash>("hash");
      ASSERT_TRUE(hash) << flag << ": " << hash.error().toString();
      compare(*hash, cat(flag, " on ", target));
    }
    if (flag != std::string_view("-O2")) continue;
    for (const auto& [mode, file] : {std::pair("-c", "ours.o"), std::pair("-S", "ours.s")}) {
      outputOf({kCommand, "compile", folder.write("xxhash.ll", text), mode, "-o", folder.path(file)});
      compare(loadHash(folder.path(file), folder.path(cat(file, ".so"))), file);
    }
  }
}

/// The instructions of an object, without their addresses, jumps or padding.
std::string disassembled(const std::string& object) {
  std::istringstream listing(
      outputOf({"llvm-objdump-19", "-d", "--no-show-raw-insn", "--no-leading-addr", object}));
  std::string text;
  for (std::string line; std::getline(listing, line);) {
    const auto mentions = [&](const char* word) { return line.find(word) != std::string::npos; };
    if (!mentions("\tj") && !mentions("nop") && !mentions("int3") && !mentions("call") &&
        !mentions("file format"))
      append(text, line.substr(0, line.find('#')), '\n');
  }
  return text;
}

TEST(X86Text, AssemblesToTheInstructionsOfTheObject) {
  std::string text;
  for (u64 seed = 0; seed < 150; ++seed)
    text += fuzz::generate(cat('f', seed), seed, fuzz::Dialect::Integers);
  const TempDir folder;
  const std::string input = folder.write("random.ll", text);
  for (const char* target : {"x86-64+sse4.1", "x86-64+avx2"}) {
    outputOf({kCommand, "compile", input, "-t", target, "-c", "-o", folder.path("ours.o")});
    outputOf({kCommand, "compile", input, "-t", target, "-S", "-o", folder.path("ours.s")});
    outputOf({"llvm-mc-19", "-triple=x86_64-linux", "-filetype=obj", folder.path("ours.s"), "-o",
              folder.path("theirs.o")});
    std::istringstream ours(disassembled(folder.path("ours.o")));
    std::istringstream theirs(disassembled(folder.path("theirs.o")));
    int count = 0;
    for (std::string a, b; std::getline(ours, a) && std::getline(theirs, b); ++count)
      ASSERT_EQ(a, b) << target << ", instruction " << count;
    EXPECT_GT(count, 10000);
  }
}

}  // namespace
}  // namespace lockstep::test
