// Whole programs, held to what clang's own build does. `./dev programs` tries many more.
#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

using Words = std::vector<std::string>;

Words unoptimised() { return {"-O2", "-Xclang", "-disable-llvm-passes"}; }

/// The kinds of IR that users bring.
Words flavour(unsigned number) {
  const Words flavours[] = {{"-O2"},
                            {"-O2", __builtin_cpu_supports("avx2") ? "-march=x86-64-v3" : "-msse4.1"},
                            {"-O2", "-g"},
                            {"-O0"}};
  return flavours[number % std::size(flavours)];
}

void clang(Words flags, const Words& rest) {
  flags.insert(flags.begin(), {"clang-19", "-w", "-I/usr/include/csmith"});
  flags.insert(flags.end(), rest.begin(), rest.end());
  outputOf(flags);
}

void expectSameOutput(const WholeProgram& program, const std::string& source, const Words& flags) {
  SCOPED_TRACE(source + ' ' + flags.back());
  const TempDir folder;
  const std::string text = folder.path("a.ll");
  clang(flags, {"-S", "-emit-llvm", source, "-o", text});
  clang({"-O0"}, {text, "-lm", "-lstdc++", "-o", folder.path("a")});
  const std::string expected = outputOf(program.withArguments({folder.path("a")}, 2));
  ASSERT_NE(expected, "");
  EXPECT_EQ(outputOf(program.withArguments({kLockstep, "run", text, "--load", "libstdc++.so.6", "--"}, 2)),
            expected);
}

class OwnProgram : public testing::TestWithParam<std::size_t> {};

TEST_P(OwnProgram, PrintsWhatClangsBuildPrints) {
  const WholeProgram& program = kWholePrograms[GetParam()];
  // clang takes seconds over the libraries, so they get one flavour each.
  const std::string_view name = program.name;
  const bool isLarge = name == "images" || name == "hashes" || name == "javascript";
  for (unsigned i = 0; i < (isLarge ? 1 : 4); ++i)
    expectSameOutput(program, program.source(), flavour(GetParam() + i + 3));
  expectSameOutput(program, program.source(), unoptimised());
}

TEST(FrontEndPrograms, PrintWhatClangsBuildsPrint) {
  for (const WholeProgram& program : kFrontEndPrograms)
    expectSameOutput(program, program.source(), unoptimised());
}

INSTANTIATE_TEST_SUITE_P(Whole, OwnProgram, testing::Range<std::size_t>(0, kWholePrograms.size()),
                         [](const auto& info) { return kWholePrograms[info.param].name; });

TEST(Csmith, PrintsWhatClangsBuildPrints) {
  const TempDir folder;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    // Csmith leaves a file in its working directory.
    const std::string text = outputOf({"env", "-C", folder.path(""), "csmith", "--seed", cat(seed)});
    expectSameOutput({"csmith"}, folder.write("random.c", text), flavour(seed));
    expectSameOutput({"csmith"}, folder.path("random.c"), unoptimised());
  }
}

TEST(Threads, DoNotChangeTheOutput) {
  const TempDir folder;
  const std::string text = folder.path("a.ll");
  clang(unoptimised(), {"-S", "-emit-llvm", cat(kProgramFolder, "images.c"), "-o", text});
  for (const char* form : {"-c", "-S"}) {
    const std::string alone = outputOf({kLockstep, "compile", text, form, "-o", "-", "-j", "1"});
    ASSERT_GT(alone.size(), 50'000);
    for (const char* threads : {"2", "7"})
      EXPECT_TRUE(outputOf({kLockstep, "compile", text, form, "-o", "-", "-j", threads}) == alone) << threads;
  }
}

}  // namespace
}  // namespace lockstep::test
