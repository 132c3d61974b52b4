// The floating-point environment and the x87 stack, beside clang's builds.
#include <gmock/gmock.h>

#include <random>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

using Words = std::vector<std::string>;

/// Writes the IR of `source` to a.ll, and gives what clang's build of that prints.
std::string clangsOutput(const TempDir& folder, const std::string& source, const std::string& level) {
  outputOf(
      {"clang-19", "-w", level, "-fno-math-errno", "-S", "-emit-llvm", source, "-o", folder.path("a.ll")});
  outputOf({"clang-19", "-w", folder.path("a.ll"), "-lm", "-lstdc++", "-o", folder.path("theirs")});
  return outputOf({folder.path("theirs")});
}

TEST(Floats, FollowTheRoundingModeAndRaiseExceptions) {
  const TempDir folder;
  const std::string expected = clangsOutput(folder, cat(kProgramFolder, "rounding.c"), "-O1");
  for (const char* target : {"x86-64+sse4.1", "host"})
    EXPECT_EQ(outputOf({kLockstep, "run", folder.path("a.ll"), "-t", target}), expected) << target;
}

TEST(Floats, AreComputedAgainAfterAChangeOfMode) {
  const TempDir folder;
  const std::string expected = clangsOutput(folder, folder.write("twice.c", R"(#include <fenv.h>
#include <math.h>
#include <stdio.h>
int main(int count, char** words) {
  double x = count + 0.5;
  fesetround(FE_UPWARD);
  double above = rint(x), more = 1 / x;
  fesetround(FE_DOWNWARD);
  double below = rint(x), less = 1 / x;
  printf("%g %g %d", above, below, more > less);
})"),
                                            "-O0");
  ASSERT_EQ(expected, "2 1 1");
  EXPECT_EQ(outputOf({kLockstep, "run", folder.path("a.ll")}), expected);
}

TEST(Floats, FollowTheRoundingModeInObjectsForSparcAndMips) {
  const std::pair<std::string, Words> machines[] = {
      {"sparc", {"qemu-sparc32plus"}}, {"sparcv9", {"qemu-sparc64"}}, {"mipsel", {"qemu-mipsel"}}};
  for (const auto& [target, emulator] : machines) {
    const TempDir folder;
    const Words clang = {
        "clang-19", "-w", "-O1", "-fno-pic", "-fno-math-errno", cat("--target=", target, "-linux-gnu")};
    const auto with = [](Words words, const Words& more) {
      words.insert(words.end(), more.begin(), more.end());
      return outputOf(words);
    };
    const auto outputOfBuild = [&](const std::string& file) {
      with(clang, {file, "-static", "-lm", "-o", folder.path("program")});
      return with(emulator, {folder.path("program")});
    };
    with(clang, {"-S", "-emit-llvm", cat(kProgramFolder, "rounding.c"), "-o", folder.path("a.ll")});
    outputOf({kLockstep, "compile", folder.path("a.ll"), "-t", target, "-o", folder.path("a.o")});
    EXPECT_EQ(outputOfBuild(folder.path("a.o")), outputOfBuild(folder.path("a.ll"))) << target;
  }
}

/// C++ in which more long doubles than the x87 stack holds live across branches, loops, calls and exceptions.
class ExtendedProgram {
 public:
  explicit ExtendedProgram(unsigned seed) : random_(seed) {}

  std::string text() {
    std::string text = R"(#include <fenv.h>
#include <stdio.h>
using T = long double;
[[gnu::noinline]] T mean(T a, T b) { return (a + b) / 2; }
[[gnu::noinline]] T risky(T a, int n) { if (n % 3 == 0) throw n; return -a; }
[[gnu::noinline]] _Complex long double both(T a, T b) { return {b, a}; }
)";
    std::string calls;
    for (int function = 0; function < 30; ++function) {
      variables_ = 1 + random_() % 11;
      append(text, "[[gnu::noinline]] void f", function, "(T x, int n) {\n");
      for (unsigned i = 0; i < variables_; ++i) append(text, "T v", i, " = x + ", i, ";\n");
      for (int i = 0; i < 5; ++i) text += statement(3);
      for (unsigned i = 0; i < variables_; ++i)
        append(text, "printf(\"%La \", v", i, " == v", i, " ? v", i, " : 0);\n");
      text += "}\n";
      append(calls, 'f', function, "(n / 7.L, n);\n");
    }
    // The tag word tells whether each place of the stack is empty.
    return cat(text, "int main() { for (int n = 1; n < 7; ++n) {\n", calls,
               "fenv_t state; fegetenv(&state); printf(\"tags %x\\n\", state.__tags); } }\n");
  }

 private:
  template <class List>
  auto pick(const List& list) {
    return list[random_() % list.size()];
  }
  std::string variable() { return cat('v', random_() % variables_); }

  std::string condition() {
    if (random_() % 3 == 0) return cat("n++ % 4 ", pick(std::array{"<", ">", "=="}), " 2");
    const std::string left = variable();
    const char* relation = pick(std::array{" < ", " <= ", " > ", " >= ", " == ", " != "});
    return cat(random_() % 3 == 0 ? "!(" : "(", left, relation, variable(), ')');
  }

  std::string expression(int depth) {
    if (depth == 0)
      return random_() % 5 != 0 ? variable() : pick(std::array{"0.L", "1.L", "-2.5L", "0.1L", "(T)n"});
    const std::string left = expression(random_() % depth);
    if (random_() % 5 == 0)
      return cat(
          pick(std::array{"-(", "__builtin_fabsl(", "(T)(double)(", "(T)(float)(", "__builtin_rintl("}), left,
          ')');
    return cat('(', left, pick(std::array{" + ", " - ", " - ", " * ", " / "}), expression(random_() % depth),
               ')');
  }

  std::string statement(int depth) {
    const std::string target = variable();
    const std::string value = expression(random_() % 4);
    const auto inner = [&] { return cat("{\n", statement(depth - 1), statement(depth - 1), "}\n"); };
    switch (random_() % (depth == 0 ? 12 : 24)) {
      case 0: return cat(target, " = mean(", value, ", ", variable(), ");\n");
      case 1: return cat(target, " = ", pick(std::array{"__real", "__imag"}), " both(", value, ", 3);\n");
      case 2:
      case 3: return cat(target, " = ", condition(), " ? ", value, " : ", variable(), ";\n");
      case 4:
      case 5: {
        const std::string other = variable();
        return cat("{ T t = ", target, "; ", target, " = ", other, "; ", other, " = t; }\n");
      }
      case 12: return cat("try { ", target, " = risky(", value, ", n++); } catch (int) ", inner());
      case 13:
        return cat("switch (n++ % 5) { case 0: ", inner(), "case 1: ", inner(), "break; case 2: ", inner(),
                   "break; case 3: ", target, " = 4; }\n");
      case 14:
      case 15:
      case 16: return cat("if (", condition(), ") ", inner(), "else ", inner());
      case 17:
      case 18:
      case 19: return cat("for (int i = n % 4; i > 0; --i) ", inner());
      default: return cat(target, " = ", value, ";\n");
    }
  }

  std::mt19937 random_;
  unsigned variables_ = 0;
};

TEST(Floats, KeepTheirPlacesOnTheX87Stack) {
  const unsigned seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
  const TempDir folder;
  const std::string source = folder.write("a.cpp", ExtendedProgram(seed).text());
  for (const char* level : {"-O0", "-O1"}) {
    const std::string expected = clangsOutput(folder, source, level);
    ASSERT_THAT(expected, testing::EndsWith("tags ffff\n"));
    for (const char* form : {"ours.o", "ours.s"}) {
      outputOf({kLockstep, "compile", folder.path("a.ll"), "-o", folder.path(form)});
      outputOf({"clang-19", folder.path(form), "-lm", "-lstdc++", "-o", folder.path("ours")});
      EXPECT_TRUE(outputOf({folder.path("ours")}) == expected) << "seed " << seed << level << ' ' << form;
    }
  }
}

}  // namespace
}  // namespace lockstep::test
