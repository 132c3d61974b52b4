// `-t run-lines`, and a function's own processor: what is reported is what was asked for.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The verdicts of `diff -t run-lines` on one function under these lines.
std::string verdictsOn(const std::string& lines, const Words& more = {"--llc", "llc-19"}) {
  Words words{"diff", "-", "-t", "run-lines", "--json", "--inputs", "8"};
  words.insert(words.end(), more.begin(), more.end());
  const std::string verdicts = verdictsOf(lockstep(words, lines + kIncrement));
  return verdicts.substr(0, verdicts.find("lockstep:"));
}

TEST(RunLines, EachGivesLlcItsOwnFlagsAndNoOthers) {
  const TempDir folder;
  const std::string llc =
      llcWrapper(folder, cat("echo \"$@\" >> '", folder.path("log"), "'; exec llc-19 \"$@\""));
  EXPECT_EQ(verdictsOn("; RUN: llc -march=mips -O0 -o - %s 2>&1 | FileCheck %s -mattr=+dsp\n"
                       "; RUN: llvm-as < %s | llc --mtriple x86_64-- -mattr '-cx8' \\\n"
                       "; RUN:   -fast-isel -filetype=asm<%s > %t && cat %t\n",
                       {"--llc", llc}),
            "inc:ok inc:ok ");
  EXPECT_THAT(readFile(folder.path("log")),
              AllOf(HasSubstr("\n-mtriple=mips-unknown-linux-gnu -O0 -filetype=obj -o -\n"),
                    HasSubstr("\n-mtriple=x86_64-- -mattr=-cx8 -fast-isel -filetype=obj -o -\n")));
}

TEST(RunLines, ThoseThatCannotBeFollowedAreUnsupported) {
  for (const char* line :
       {"llc -mtriple=powerpc64", "llc -mtriple=x86_64-apple-ios", "llc -mtriple=mips -mattr=+micromips",
        "llc -mtriple=mips -target-abi n32", "llc -mtriple=amdgcn -mcpu=gfx950", "llc -mtriple=r600",
        "llc -mcpu=no-such-processor", "llc -mattr=+no-such-feature", "llc -no-such-flag",
        "llc -stop-after=finalize-isel", "llc -load=plugin.so", "llc -pass-remarks-output=x", "llc @flags",
        "not llc -O0", "opt -O2 %s | llc", "llc < %t", "llc -O0 %s && llc -O1 %s"})
    EXPECT_EQ(verdictsOn(cat("; RUN: ", line, '\n')), "inc:unsupported ") << line;
}

TEST(RunLines, LockstepsBackEndTakesOnlyWhatItsLlcCommandTakes) {
  EXPECT_EQ(
      verdictsOn("; RUN: llc -mtriple=mips -O1\n; RUN: llc -mattr=+avx512f\n; RUN: llc -global-isel\n", {}),
      "inc:ok inc:unsupported inc:unsupported ");
}

TEST(RunLines, OnlyAThunkMayLeaveGlobalIsel) {
  // GlobalISel makes calls only for Linux, and has no variadic functions.
  EXPECT_EQ(
      verdictsOn("; RUN: llc -mtriple=x86_64-- -global-isel\ndefine i32 @any(i32 %x, ...) { ret i32 %x }\n"),
      "any:compile-error inc:ok ");
}

TEST(RunLines, StaticCodeWithAbsoluteAddressesRuns) {
  const std::string text = R"(; RUN: llc -mtriple=x86_64-linux-gnu
@squares = constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
define i32 @square(i2 %n) {
  %i = zext i2 %n to i64
  %p = getelementptr i32, ptr @squares, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
})";
  EXPECT_EQ(verdictsOf(lockstep({"diff", "-", "-t", "run-lines", "--llc", "llc-19", "--json"}, text)),
            "square:ok ");
}

TEST(RunLines, EachResultNamesItsLineAndCanBeRepeated) {
  const TempDir folder;
  const std::string llc =
      llcWrapper(folder, R"(case "$*" in *-O0*) sed 's/ add / sub /' ;; *) cat ;; esac | llc-19 "$@")");
  const std::string file =
      folder.write("a.ll", cat("; RUN: llc -mtriple=sparc\n;\n; RUN: llc -mtriple=sparc -O0\n", kIncrement));
  const ProgramResult text = lockstep({"diff", file, "-t", "run-lines", "--llc", llc});
  EXPECT_THAT(text.out, AllOf(HasSubstr("sparc:1 "), HasSubstr("mismatch: @inc on sparc (RUN line 3): "),
                              HasSubstr(" -t run-lines --run-line 3 -f inc --llc ")));
  EXPECT_EQ(
      verdictsOf(lockstep({"diff", file, "-t", "run-lines", "--run-line", "3", "--llc", llc, "--json"})),
      "inc:mismatch ");
  EXPECT_THAT(lockstep({"diff", file, "-t", "sparc", "--run-line", "3"}), ExitsWith(2));

  const std::string junit = folder.path("a.xml");
  const std::string lines =
      lockstep({"diff", file, "-t", "run-lines", "--llc", llc, "--json", "--junit", junit}).out;
  EXPECT_THAT(lines, AllOf(HasSubstr(R"("run_line": 1, "verdict": "ok")"),
                           HasSubstr(R"("run_line": 3, "verdict": "mismatch")")));
  EXPECT_THAT(readFile(junit), HasSubstr("name=\"inc on sparc (RUN line 3)\"><failure"));

  // As the first release stored it.
  const std::string old =
      R"({"file": "b.ll", "function": "g", "target": "sparc", "verdict": "ok", "compared": 2})";
  EXPECT_THAT(lockstep({"report", "-"}, lines + old).out,
              AllOf(HasSubstr("@inc on sparc (RUN line 3): mismatch"),
                    HasSubstr("2 functions on 1 target: 2 ok, 1 mismatch")));
  EXPECT_THAT(lockstep({"report", "-", "-o", "-"}, lines).out, HasSubstr("@inc on sparc (RUN line 3)"));
}

TEST(OwnProcessor, ReachesLlcOrIsUnsupported) {
  const TempDir folder;
  const std::string llc = llcWrapper(folder, cat("tee '", folder.path("seen.ll"), "' | llc-19 \"$@\""));
  const auto verdictWith = [&](const char* target, const char* triple, const char* attributes) {
    return verdictsOf(lockstep(
        {"diff", "-", "-t", target, "--json", "--inputs", "4", "--llc", llc},
        cat("target triple = \"", triple, "\"\ndefine i32 @f(i32 %x) ", attributes, " { ret i32 %x }")));
  };
  EXPECT_EQ(verdictWith("x86-64+sse4.1", "x86_64-linux", R"("target-features"="+popcnt")"), "f:ok ");
  EXPECT_THAT(readFile(folder.path("seen.ll")), HasSubstr(R"(@f(i32 %x) "target-features"="+popcnt")"));
  EXPECT_THAT(verdictWith("mipsel", "mipsel-linux", R"("target-cpu"="mips32r6")"),
              HasSubstr("f:unsupported"));
  EXPECT_THAT(verdictWith("mipsel", "mipsel-linux", R"("target-features"="+msa")"),
              HasSubstr("f:unsupported"));
  EXPECT_THAT(verdictWith("tonga", "amdgcn--", R"("target-cpu"="gfx900")"), HasSubstr("f:unsupported"));
  // Another architecture's names mean nothing to llc.
  EXPECT_EQ(verdictWith("mipsel", "x86_64-linux", R"("target-cpu"="haswell")"), "f:ok ");
  EXPECT_THAT(readFile(folder.path("seen.ll")), Not(HasSubstr("haswell")));
}

}  // namespace
}  // namespace lockstep::test
