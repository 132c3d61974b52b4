// `--cc`: a C compiler's code against the reference.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

constexpr const char* kSource = R"(
static int counter;
static const char steps[4] = {1, 2, 3, 4};
int total = 5;

int next(void) { return ++counter; }
int add(int x) { total += x & 7; return steps[x & 3]; }
unsigned long long ratio(unsigned long long a, unsigned long long b) { return a / (b | 1) + SHIFT; }
void scale(float* p, int n, float k) { for (int i = 0; i < (n & 7); ++i) p[i] = p[i] * k + 1; }
int isNegative(char c) { return c < 0; }
)";

/// A gcc that compiles an edited copy of the file.
std::string faultyCompiler(const TempDir& folder, const std::string& edit) {
  const std::string path =
      folder.write("cc", cat("#!/bin/sh\nfor word; do shift; case $word in *.c) sed '", edit,
                             "' \"$word\" > \"$word.$$.c\"; word=$word.$$.c;; esac; "
                             "set -- \"$@\" \"$word\"; done\nexec gcc \"$@\"\n"));
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

TEST(CCompilers, AgreeWithTheReferenceOnTheirOwnTargets) {
  const TempDir folder;
  const std::string file = folder.write("a b.c", kSource);
  for (const auto& [command, target] : {std::pair{"gcc -O2 -funsigned-char", "host"},
                                        {"clang-19 -O2 --target=mipsel-linux-gnu", "mipsel+dspr2"},
                                        {"clang-19 -O1 --target=sparc64-linux-gnu", "sparcv9+popc"}}) {
    const ProgramResult result = lockstep({"diff", file, "--cc", cat(command, " -D SHIFT=3"), "--json"});
    EXPECT_EQ(verdictsOf(result), "next:ok add:ok ratio:ok scale:ok isNegative:ok ") << command;
    EXPECT_THAT(result.out, HasSubstr(cat('"', target, '"')));
  }
}

TEST(CCompilers, WrongCodeShowsInResultsBuffersAndVariables) {
  const TempDir folder;
  const std::string compiler = faultyCompiler(folder, "s/x & 7/x \\& 3/; s/b | 1/b | 3/; s/k + 1/k + 2/");
  EXPECT_EQ(verdictsOf(lockstep(
                {"diff", folder.write("a.c", kSource), "--cc", compiler + " -O2 -DSHIFT=0", "--json"})),
            "next:ok add:mismatch ratio:mismatch scale:mismatch isNegative:ok ");
}

TEST(CCompilers, MayChooseWhereCLetsThem) {
  const TempDir folder;
  const std::string file = folder.write("a.c", R"(
int counter;
int next(void) { return ++counter; }
int less(int a, int b) { return a - b; }
int order(void) { return less(next(), next()); }
)");
  EXPECT_EQ(verdictsOf(lockstep({"diff", file, "--cc", "gcc -O2", "--json"})),
            "next:ok less:ok order:skipped ");
}

TEST(CCompilers, AreRefusedWhereTheyCannotBeChecked) {
  const TempDir folder;
  const std::string file = folder.write("a.c", "int f(void) { return 1; }");
  EXPECT_THAT(lockstep({"diff", file, "--cc", "gcc -Ofast"}).err, HasSubstr("with -Ofast cannot be checked"));
  EXPECT_THAT(lockstep({"diff", file, "--cc", "gcc -frobnicate"}).err, HasSubstr("-frobnicate"));
  EXPECT_THAT(lockstep({"diff", file, "--cc", "gcc", "-t", "sparc"}).err, HasSubstr("which -t leaves out"));
  EXPECT_THAT(lockstep({"diff", folder.write("a.ll", kIncrement), "--cc", "gcc"}).err,
              HasSubstr("takes C files"));
}

}  // namespace
}  // namespace lockstep::test
