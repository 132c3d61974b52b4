// What a campaign needs from one night to the next: baselines, passes, reports and lit.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kTwoFunctions = R"(; RUN: llc -mtriple=x86_64 < %s
define i32 @both(i32 %x, i32 %y) {
  %r = and i32 %x, %y
  ret i32 %r
}
define i32 @either(i32 %x, i32 %y) {
  %r = or i32 %x, %y
  ret i32 %r
})";

std::string llcThatBreaks(const TempDir& folder, const std::string& operation) {
  return llcWrapper(folder, cat("sed 's/= ", operation, " i32/= xor i32/' | llc-19 \"$@\""));
}

TEST(Baseline, FailsOnlyOnWhatIsNewAndListsWhatWasFixed) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", kTwoFunctions);
  const auto diff = [&](const std::string& broken, Words more) {
    more.insert(more.begin(), {"diff", file, "-t", "run-lines", "--llc", llcThatBreaks(folder, broken)});
    return lockstep(more);
  };
  const std::string earlier = folder.write("earlier.json", diff("and", {"--json"}).out);

  const ProgramResult same = diff("and", {"--baseline", earlier, "--junit", folder.path("junit.xml")});
  EXPECT_THAT(same, ExitsWith(0));
  EXPECT_THAT(same.out, AllOf(HasSubstr("0 new, 1 known, 0 fixed"), Not(HasSubstr("expected:"))));
  EXPECT_THAT(readFile(folder.path("junit.xml")),
              AllOf(HasSubstr("known mismatch"), Not(HasSubstr("<failure"))));

  const ProgramResult changed = diff("or", {"--baseline", earlier});
  EXPECT_THAT(changed, ExitsWith(1));
  EXPECT_THAT(changed.out,
              AllOf(HasSubstr(cat("new: ", file, ": @either")), HasSubstr(cat("fixed: ", file, ": @both"))));

  EXPECT_THAT(lockstep({"report", earlier, "--baseline", earlier}), ExitsWith(0));
  EXPECT_THAT(lockstep({"report", "-", "--baseline", earlier}, diff("or", {"--json"}).out), ExitsWith(1));
  EXPECT_THAT(diff("and", {"--baseline", earlier, "--junit", earlier}), ExitsWith(2));
  EXPECT_THAT(diff("and", {"--baseline", file}).err, HasSubstr("a.ll:1:1: error"));
}

TEST(Bisect, NamesThePassFromWhichTheCodeIsWrong) {
  const TempDir folder;
  // The fault appears with the last pass that llc says it ran, if that is the one that sinks code.
  const std::string llc = llcWrapper(folder, R"(input=$(cat)
case "$*" in
  *opt-bisect-limit*) echo "$input" | llc-19 "$@" 2>&1 >/dev/null | grep -aq 'T: running pass .*Machine code sinking' ;;
esac && input=$(echo "$input" | sed 's/= and i32/= xor i32/')
echo "$input" | llc-19 "$@")");
  const std::string lines =
      lockstep({"diff", "-", "-t", "run-lines", "--llc", llc, "--bisect", "--json"}, kTwoFunctions).out;
  EXPECT_THAT(lockstep({"report", "-"}, lines).out,
              HasSubstr("wrong from the pass: Machine code sinking\n  <stdin>: @both"));
  EXPECT_THAT(
      lockstep({"diff", "-", "-t", "host", "--llc", llcThatBreaks(folder, "or"), "--bisect"}, kTwoFunctions)
          .out,
      HasSubstr("pass:     one that always runs"));
}

TEST(Report, GroupsGlobalIselsFailuresByOperation) {
  const ProgramResult lines =
      lockstep({"diff", "-", "-t", "x86-64+avx2", "--llc", "llc-19", "--llc-args=-global-isel", "--json"}, R"(
define i16 @alone(i16 %a, i16 %b) {
  %r = call i16 @llvm.ssub.sat.i16(i16 %a, i16 %b)
  ret i16 %r
}
define i16 @later(i16 %a, i16 %b) {
  %c = add i16 %a, %b
  %r = call i16 @llvm.ssub.sat.i16(i16 %b, i16 %c)
  ret i16 %r
})");
  EXPECT_THAT(lockstep({"report", "-"}, lines.out).out,
              HasSubstr("in 2 functions: llc: unable to legalize instruction: G_SSUBSAT of s16\n"));
}

TEST(Report, PageOpensWithTheCompilerTotalsAndCauses) {
  const TempDir folder;
  const std::string text = cat(kTwoFunctions, R"(
define void @a(target("odd") %x) { ret void }
define void @b(target("odd") %x) { ret void })");
  const std::string lines =
      lockstep({"diff", "-", "-t", "sparc", "--llc", llcThatBreaks(folder, "and"), "--json"}, text).out;
  EXPECT_THAT(lockstep({"report", "-", "-o", "-"}, lines).out,
              testing::ContainsRegex("LLVM version 19.*<th>sparc<td class=\"ok\">1<td class=\"mismatch\">1.*"
                                     "Causes of unsupported.*<td>2<td.*Failures.*@both on sparc"));
}

TEST(TimeLimit, IsAFlag) {
  const TempDir folder;
  const std::string llc = llcWrapper(folder, R"sh(while [ "$(ulimit -t)" = unlimited ]; do sleep .01; done
ulimit -t > "$0.limit"; exec llc-19 "$@")sh");
  EXPECT_THAT(lockstep({"diff", "-", "-t", "host", "--llc", llc, "--llc-timeout", "77"}, kIncrement),
              ExitsWith(0));
  EXPECT_EQ(readFile(llc + ".limit"), "77\n");
}

TEST(Lit, RunsAFolderOfTests) {
  const TempDir folder;
  std::filesystem::create_directory(folder.path("tests"));
  folder.write("tests/wrong.ll", kTwoFunctions);
  folder.write("tests/right.ll", cat("; RUN: llc -mtriple=sparc < %s\n", kIncrement));
  folder.write("tests/other.ll", cat("; RUN: opt < %s\n", kIncrement));
  const ProgramResult result =
      runProgram({"python3", "-B", "/usr/lib/llvm-19/build/utils/lit/lit.py",
                  cat(LOCKSTEP_SOURCE_DIR, "/examples/lit"), "-Dtests=" + folder.path("tests"),
                  "-Dllc=" + llcThatBreaks(folder, "and"), cat("-Dlockstep=", kLockstep)});
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("FAIL: Lockstep :: wrong.ll"), HasSubstr("PASS: Lockstep :: right.ll"),
                    HasSubstr("UNSUPPORTED: Lockstep :: other.ll")))
      << result.err;
}

}  // namespace
}  // namespace lockstep::test
