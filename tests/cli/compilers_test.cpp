// Testing other compilers: --llc, --against, shards and reports. The llc is LLVM 19's.
#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/cli/common.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(WithLlc, FindsEachListedFaultFromItsIrAlone) {
  for (const fs::directory_entry& file : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/examples/llc-faults")) {
    SCOPED_TRACE(file.path());
    const std::string text = readFile(file.path());
    const auto says = [&](std::string_view words) { return text.find(words) != std::string::npos; };
    // Lockstep has no back end for the newer GPUs.
    EXPECT_EQ(lockstep({"diff", file.path(), "-t", "run-lines", "--strict"}).status,
              says("-mcpu=gfx") ? 1 : 0);
    if (says("; Not in llc 19")) continue;
    const std::string llc = says("; New in llc 22") ? "llc-22" : "llc-19";
    const ProgramResult result = lockstep({"diff", file.path(), "-t", "run-lines", "--llc", llc});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(
        result.out,
        AllOf(ContainsRegex(": (mismatch|trap): "), HasSubstr("  input:    @"), HasSubstr("--llc " + llc),
              HasSubstr("  IR:\n    ; RUN: " + llc + " -mtriple="), HasSubstr("  assembly:\n")));
  }
}

TEST(WithLlc, OneFunctionsFailureHidesNoOther) {
  const std::string text = R"(
define i32 @first(i32 %x) { ret i32 %x }
define float @crashes(double %x) {
  %y = fmul double %x, %x
  %r = fptrunc double %y to float
  ret float %r
}
define i1 @newer(i32 %x) {
  %r = icmp samesign ult i32 %x, 5
  ret i1 %r
}
define i32 @foreign(i32 %x) {
  %r = call i32 @llvm.mips.bitrev(i32 %x)
  ret i32 %r
}
define amdgpu_kernel void @last(ptr addrspace(1) %out, i32 %x) {
  store i32 %x, ptr addrspace(1) %out
  ret void
})";
  EXPECT_EQ(verdictsOf(
                lockstep({"diff", "-", "--llc", "llc-19", "-t", "redwood", "--json", "--inputs", "4"}, text)),
            "first:ok crashes:compile-error newer:unsupported foreign:unsupported last:ok ");
}

TEST(WithLlc, PassesFlagsAndUpgradesOldKernels) {
  const std::string text = R"(define void @k(i32 addrspace(1)* %out, i32 %x) {
  %r = call i32 @llvm.AMDGPU.bfe.i32(i32 %x, i32 4, i32 4)
  store i32 %r, i32 addrspace(1)* %out
  ret void
})";
  EXPECT_EQ(
      lockstep({"run", "-", "-t", "tahiti", "--llc", "llc-19", "--llc-args=-O0", "-f", "k", "i32[0]", "160"},
               text)
          .out,
      "%out = i32[-6]\n");
  EXPECT_THAT(
      lockstep({"diff", "-", "-t", "tahiti", "--llc", "llc-19", "--llc-args=-no-such-flag"}, text).err,
      HasSubstr("Unknown command line argument '-no-such-flag'"));
  EXPECT_THAT(lockstep({"diff", "-", "--llc", "true"}, text).err, HasSubstr("true is not llc"));
}

TEST(WithLlc, ABrokenLlcIsBlamedAndAMissingBackEndIsNot) {
  const TempDir folder;
  const auto verdictsWith = [&](const std::string& text) {
    return verdictsOf(
        lockstep({"diff", "-", "-t", "mipsel", "--json", "--llc", llcWrapper(folder, text)}, kIncrement));
  };
  EXPECT_EQ(verdictsWith("sed 's/ add / sub /' | llc-19 \"$@\""), "inc:mismatch ");
  EXPECT_EQ(verdictsWith("kill -SEGV $$"), "inc:compile-error ");
  EXPECT_EQ(verdictsWith("echo hello"), "inc:compile-error ");
  EXPECT_EQ(verdictsWith("llc-19 \"$@\" | head -c 300"), "inc:compile-error ");
  EXPECT_THAT(verdictsWith("sed s/mipsel/tce/ | llc-19 \"$@\""), testing::StartsWith("inc:unsupported "));
  EXPECT_THAT(lockstep({"diff", "-", "--llc", ""}, kIncrement), ExitsWith(2));
}

TEST(WithLlc, IsGivenHintsConstantsAndJunk) {
  const TempDir folder;
  const std::string llc = llcWrapper(folder, cat("tee '", folder.path("seen.ll"), "' | llc-19 \"$@\""));
  const std::string text = R"(
define dso_local i32 @f(i32 %x) minsize #0 {
  %r = mul i32 %x, 3
  ret i32 %r
}
attributes #0 = { optsize memory(none) "frame-pointer"="all" })";
  EXPECT_THAT(lockstep({"diff", "-", "-t", "x86-64+sse4.1", "--fold", "--llc", llc}, text), ExitsWith(0));
  EXPECT_THAT(readFile(folder.path("seen.ll")),
              AllOf(HasSubstr(R"(define dso_local i32 @f(i32 %x) minsize optsize "frame-pointer"="all" {)"),
                    ContainsRegex("mul i32 -?[0-9]+, 3")));

  // This llc trusts the caller to have extended the argument.
  const std::string trusting =
      llcWrapper(folder, "sed 's/(i8 %x)/(i32 %x)/; s/zext i8/bitcast i32/' | llc-19 \"$@\"");
  const std::string widens = "define i32 @f(i8 %x) {\n  %r = zext i8 %x to i32\n  ret i32 %r\n}";
  EXPECT_EQ(
      verdictsOf(lockstep({"diff", "-", "-t", "sparcv9,mips+dspr2", "--json", "--llc", trusting}, widens)),
      "f:mismatch f:mismatch ");
}

TEST(WithLlc, PrintedNumbersAreComparedAndReduced) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", R"(
@format = private constant [6 x i8] c"%d %f\00"
@x = global i32 7
declare i32 @printf(ptr, ...)
define i32 @main() {
  %x = load i32, ptr @x
  %y = xor i32 %x, 2
  %n = call i32 (ptr, ...) @printf(ptr @format, i32 %y, double 1.5)
  ret i32 0
})");
  EXPECT_EQ(verdictsOf(lockstep({"diff", file, "-t", "mipsel", "--json", "--llc", "llc-19"})), "main:ok ");
  const std::string llc = llcWrapper(folder, "sed 's/ xor / or /' | llc-19 \"$@\"");
  EXPECT_THAT(lockstep({"diff", file, "-t", "mipsel", "--llc", llc}).out,
              AllOf(HasSubstr("@printed differs"), HasSubstr("expected: [5, "), HasSubstr("actual:   [7, ")));
  EXPECT_THAT(lockstep({"reduce", file, "-t", "mipsel", "--llc", llc, "-o", "-"}).out,
              HasSubstr(" = xor i32 "));
}

TEST(RunLines, NameTheTargets) {
  const ProgramResult result = lockstep({"diff", "-", "-t", "run-lines", "--json", "--inputs", "1"}, R"(
; RUN: llc -march=mipsel -mcpu=mips32 \
; RUN:   -mattr=+dsp < %s | FileCheck %s -march=sparc
; RUN: llc --mtriple r600-- -mcpu=cypress < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx950 < %s
; RUN: llc -mtriple=aarch64 < %s
define i8 @f(i8 %x) { ret i8 %x })");
  EXPECT_EQ(verdictsOf(result), "f:ok f:ok f:unsupported f:unsupported ");
  EXPECT_THAT(result.out, AllOf(HasSubstr("\"mipsel+dsp\""), HasSubstr("\"redwood\"")));
  EXPECT_EQ(lockstep({"diff", "-", "-t", "run-lines"}, "define void @f() { ret void }").status, 3);
}

TEST(Against, AllowsMoreDefinedResultsButNoLess) {
  const TempDir folder;
  const std::string original = folder.write("a.ll", R"(
@count = global i32 0
define i1 @folded(i32 %x) {
  %y = add nsw i32 %x, 1
  %r = icmp sgt i32 %y, %x
  ret i1 %r
}
define i32 @poisoned(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
define void @dropped(i32 %x) {
  store i32 %x, ptr @count
  ret void
}
define i32 @hoisted(i32 %x) { ret i32 %x })");
  const std::string optimised = folder.write("b.ll", R"(
define i32 @hoisted(i32 %x) {
  %q = udiv i32 1, %x
  ret i32 %x
}
define void @dropped(i32 %x) { ret void }
define i32 @poisoned(i32 %x) {
  %r = add nsw i32 %x, 1
  ret i32 %r
}
define i1 @folded(i32 %x) { ret i1 true }
@count = global i32 0)");
  EXPECT_EQ(verdictsOf(lockstep({"diff", original, "--against", optimised, "--json"})),
            "folded:ok poisoned:mismatch dropped:mismatch hoisted:trap ");
  EXPECT_EQ(verdictsOf(lockstep({"diff", optimised, "--against", original, "--json"})),
            "hoisted:ok dropped:mismatch poisoned:ok folded:mismatch ");
  EXPECT_EQ(lockstep({"diff", original, "--against", optimised, "-f", "folded", "-t", "mipsel"}).status, 0);

  const std::string demo = LOCKSTEP_SOURCE_DIR "/examples/demo.ll";
  outputOf({"opt-19", "-O2", "-S", demo, "-o", optimised});
  EXPECT_EQ(lockstep({"diff", demo, "--against", optimised}).status, 0);
}

TEST(Against, PointersOfDifferentTypesStayApart) {
  const TempDir folder;
  const std::string original = folder.write("a.ll", R"(
define i32 @f(ptr %a, ptr %b) {
  store i32 1, ptr %a, !tbaa !{!1, !1, i64 0}
  store float 2.0, ptr %b, !tbaa !{!2, !2, i64 0}
  %r = load i32, ptr %a, !tbaa !{!1, !1, i64 0}
  ret i32 %r
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0})");
  const std::string optimised = outputOf({"opt-19", "-O2", "-S", original});
  EXPECT_THAT(optimised, HasSubstr("ret i32 1"));
  EXPECT_THAT(lockstep({"diff", original, "--against", "-"}, optimised), ExitsWith(0));
}

TEST(Shards, UnderGnuParallelCoverEachFileOnceAndMerge) {
  const TempDir folder;
  for (int i = 0; i < 4; ++i)
    folder.write(cat(i, ".ll"), cat("; run: @f() == 2\ndefine i8 @f() { ret i8 ", i, " }\n"));
  const std::string lines =
      runProgram({"parallel", "--will-cite", "-q", "-j2", kLockstep, "test", folder.path(""), "-t", "host",
                  "--json", "--shard", "{}/5", ":::", "1", "2", "3", "4", "5"})
          .out;
  EXPECT_EQ(std::ranges::count(lines, '\n'), 4);
  const ProgramResult merged = lockstep({"report", "-"}, lines + lines);
  EXPECT_THAT(merged.out, testing::EndsWith("4 functions on 1 target: 1 ok, 3 mismatch; 4 calls compared\n"));
  EXPECT_EQ(merged.status, 1);
  EXPECT_EQ(verdictsOf(lockstep({"report", "-", "--json"}, lines + lines)),
            "f:mismatch f:mismatch f:ok f:mismatch ");
  EXPECT_THAT(
      lockstep({"report", "-", "--junit", "-"}, lines + lines).out,
      AllOf(HasSubstr(R"(<testsuites tests="4" failures="3")"), HasSubstr("expected: 2&#10;actual: 3")));
  EXPECT_EQ(lockstep({"test", folder.path(""), "--shard", "5/5"}).status, 0);
  EXPECT_EQ(lockstep({"test", folder.path(""), "--shard", "0/5"}).status, 2);
  EXPECT_THAT(lockstep({"report", "-"}, lines + "{\"file\": 1\n").err,
              HasSubstr("<stdin>:5:1: error: this is not a line of"));
}

TEST(Report, NamesStayText) {
  const std::string text = R"(; run: @"<script>&\22"() == 1
define i8 @"<script>&\22"() { ret i8 0 })";
  const std::string page =
      lockstep({"report", "-", "-o", "-"}, lockstep({"test", "-", "-t", "sparc", "--json"}, text).out).out;
  EXPECT_THAT(page, AllOf(HasSubstr("&#60;script&#62;&#38;"), Not(HasSubstr("<script")),
                          HasSubstr("<h3>assembly</h3>"), HasSubstr("retl")));
}

}  // namespace
}  // namespace lockstep::test
