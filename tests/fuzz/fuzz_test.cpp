#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "tests/support/programs.h"
#include "tools/fuzz/generator.h"
#include "tools/fuzz/reducer.h"
#include "tools/fuzz/writer.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
namespace fs = std::filesystem;

constexpr const char* kCommand = LOCKSTEP_BINARY_DIR "/lockstep";

/// An llc that takes every unsigned minimum for a signed one.
std::string faultyLlc(const TempDir& dir) {
  std::string path =
      dir.write("llc", "#!/bin/sh\nsed 's/call \\(.*\\)@llvm.umin/call \\1@llvm.smin/' | llc-19 \"$@\"\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

u64 instructionsIn(const std::string& path) {
  const ir::Module module = *text::readModule(readFile(path), path);
  return fuzz::instructionCount(module, module.functions.back().global);
}

TEST(Generator, WritesWhatLlvmAcceptsInEveryDialect) {
  std::string text;
  for (u8 dialect = 0; dialect <= static_cast<u8>(fuzz::Dialect::R600); ++dialect) {
    for (u64 seed = 0; seed < 200; ++seed)
      text += fuzz::generate(cat('f', seed, '_', dialect), seed, static_cast<fuzz::Dialect>(dialect));
  }
  const Result<ir::Module> module = text::readModule(text, "generated.ll");
  EXPECT_TRUE(module) << module.error().toString();
  const ProgramResult theirs = runProgram({"llvm-as-19", "--disable-output"}, text);
  EXPECT_EQ(theirs.status, 0) << theirs.err.substr(0, 1000);
}

TEST(Generator, ConvertsVectorsThatNoIntegerCanHold) {
  const ir::Type wide = ir::Type::vector(ir::Type::integer(200), 32);
  std::string text;
  for (u64 seed = 0; seed < 20; ++seed) {
    fuzz::Writer out(seed, fuzz::Dialect::Everything);
    const fuzz::Named back = out.convert(out.convert({wide, "%given"}, ir::kI64), wide);
    append(text, "define ", spell(wide), " @f", seed, '(', spell(wide), " %given) {\n", out.text, "ret ",
           back.typed(), "\n}\n");
  }
  const Result<ir::Module> module = text::readModule(text, "generated.ll");
  ASSERT_TRUE(module) << module.error().toString();
  for (const ir::Global& global : module->globals) EXPECT_EQ(global.unsupported, "");
}

TEST(Fuzz, FindsNothingInLockstepsOwnCode) {
  const TempDir dir;
  const ProgramResult result = runProgram({kCommand, "fuzz", "--count", "300", "-o", dir.path("out")});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("300 functions on 16 targets"));
  EXPECT_TRUE(fs::is_empty(dir.path("out"))) << result.out;
}

TEST(Fuzz, ShardsAddUpToTheWhole) {
  const TempDir dir;
  const auto calls = [&](const std::string& shard) {
    const std::string out =
        outputOf({kCommand, "fuzz", "-t", "host", "--count", "41", "--shard", shard, "-o", dir.path("out")});
    return std::stoul(out.substr(out.find("; ") + 2));
  };
  EXPECT_EQ(calls("1/3") + calls("2/3") + calls("3/3"), calls("1/1"));
}

TEST(Fuzz, SavesAPlantedFaultInReducedForm) {
  const TempDir dir;
  const std::string llc = faultyLlc(dir);
  const ProgramResult result = runProgram(
      {kCommand, "fuzz", "-t", "x86-64+avx2", "--llc", llc, "--count", "200", "-o", dir.path("out")});
  EXPECT_EQ(result.status, 1) << result.err;
  int planted = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(dir.path("out"))) {
    const fs::path& path = entry.path();
    if (path.extension() != ".ll" || readFile(path).find("llvm.umin") == std::string::npos) continue;
    ++planted;
    EXPECT_LE(instructionsIn(path), 15);
    EXPECT_EQ(runProgram({kCommand, "test", path, "-t", "x86-64+avx2", "--llc", llc}).status, 1);
    EXPECT_EQ(runProgram({kCommand, "test", path, "-t", "ref,host"}).status, 0);
    EXPECT_THAT(readFile(path), HasSubstr("; compiler: LLVM version 19"));
    EXPECT_EQ(runProgram({kCommand, "test", path, "-t", "run-lines", "--llc", llc}).status, 1);
  }
  EXPECT_GT(planted, 0) << result.out;
}

/// It has no remainder, but some of its mutants do.
constexpr const char* kSeed = R"(
define i32 @seed(i32 %a, i32 %b, i32 %c) {
  %sum = add i32 %a, %b
  %product = mul i32 %sum, %c
  %mixed = xor i32 %product, 12
  ret i32 %mixed
})";

std::string wrapper(const TempDir& dir, const std::string& text) {
  std::string path = dir.write("wrapper", "#!/bin/sh\n" + text + '\n');
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

TEST(Fuzz, MutantsReachAFaultThatABaselineThenKnows) {
  const TempDir dir;
  const std::string llc = wrapper(dir, "sed 's/= urem/= srem/' | llc-19 \"$@\"");
  const auto fuzz = [&](const std::string& compiler, const std::string& folder, const std::string& baseline) {
    fs::create_directories(dir.path(baseline));
    return runProgram({kCommand, "fuzz", "-t", "mipsel", "--llc", compiler, "--mutate",
                       dir.write("seed.ll", kSeed), "--count", "100", "-o", dir.path(folder), "--baseline",
                       dir.path(baseline)});
  };
  const ProgramResult first = fuzz(llc, "first", "empty");
  EXPECT_EQ(first.status, 1) << first.err;
  EXPECT_THAT(first.out, HasSubstr("2 instructions (urem i32)"));
  const ProgramResult second = fuzz(llc, "second", "first");
  EXPECT_EQ(second.status, 0) << second.out;
  EXPECT_TRUE(fs::is_empty(dir.path("second")));
  EXPECT_THAT(fuzz("llc-19", "third", "first").out, HasSubstr("0 new, 0 known, 1 fixed"));
}

TEST(Fuzz, ReducesACrash) {
  const TempDir dir;
  const std::string llc = wrapper(
      dir, "text=$(cat); case $text in *'= mul'*) kill -SEGV $$;; esac; echo \"$text\" | llc-19 \"$@\"");
  runProgram({kCommand, "fuzz", "-t", "sparc", "--llc", llc, "--mutate", dir.write("seed.ll", kSeed),
              "--count", "3", "-o", dir.path("out")});
  const std::vector<fs::path> found(fs::directory_iterator(dir.path("out/compile-errors")), {});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(instructionsIn(found[0]), 2);
  EXPECT_NE(runProgram({llc}, readFile(found[0])).status, 0);
}

TEST(Fuzz, ChecksThatAnOptimiserRefines) {
  const TempDir dir;
  EXPECT_EQ(runProgram({kCommand, "fuzz", "--opt", "opt-19", "--count", "40", "-o", dir.path("none")}).status,
            0);
  const std::string opt = wrapper(dir, "opt-19 \"$@\" | sed 's/= mul i32/= mul nsw i32/'");
  const ProgramResult result =
      runProgram({kCommand, "fuzz", "--opt", opt + " -passes=instcombine", "--mutate",
                  dir.write("seed.ll", kSeed), "--count", "5", "-o", dir.path("out")});
  EXPECT_THAT(result.out, HasSubstr("2 instructions (mul i32)")) << result.err;
  const std::string text = readFile(fs::directory_iterator(dir.path("out"))->path());
  const std::size_t start = text.find("repeat: ") + 8;
  EXPECT_EQ(runProgram({"sh", "-c", text.substr(start, text.find('\n', start) - start)}).status, 1);
}

TEST(Reduce, KeepsOnlyTheOperationAtFault) {
  const TempDir dir;
  const std::string input = dir.write("in.ll", R"(
define internal i16 @least(i16 %a, i16 %b) noinline {
  %m = call i16 @llvm.umin.i16(i16 %a, i16 %b)
  %r = xor i16 %m, 5
  ret i16 %r
}
define void @fold(ptr %p, i16 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %low = phi i16 [%start, %entry], [%lower, %loop]
  %at = getelementptr i16, ptr %p, i32 %i
  %x = load i16, ptr %at
  %lower = call i16 @least(i16 %low, i16 %x)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  store i16 %lower, ptr %p
  ret void
}
; run: @fold(i16[-3, 9, 20], 7), %p == i16[2, 9, 20]
)");
  const std::string output = dir.path("out.ll");
  const std::string llc = faultyLlc(dir);
  outputOf({kCommand, "reduce", input, "-t", "mipsel", "--llc", llc, "-o", output});
  EXPECT_EQ(instructionsIn(output), 2) << readFile(output);
  EXPECT_EQ(runProgram({kCommand, "test", output, "-t", "mipsel", "--llc", llc}).status, 1);

  const ProgramResult sound = runProgram({kCommand, "reduce", input, "-t", "mipsel", "-o", output});
  EXPECT_EQ(sound.status, 2);
  EXPECT_THAT(sound.err, HasSubstr("nothing to reduce"));
}

}  // namespace
}  // namespace lockstep::test
