// Testing other compilers: --llc, --against, shards and reports. The llc is LLVM 19's.
#include <gmock/gmock.h>

#include <sstream>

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

/// Such as `f:ok g:mismatch `.
std::string verdictsOf(const ProgramResult& result) {
  const auto field = [](const std::string& line, std::string_view name) {
    const std::size_t start = line.find(cat('"', name, "\": \"")) + name.size() + 5;
    return line.substr(start, line.find('"', start) - start);
  };
  std::string text;
  std::istringstream lines(result.out);
  for (std::string line; std::getline(lines, line);)
    append(text, field(line, "function"), ':', field(line, "verdict"), ' ');
  return text + result.err;
}

TEST(WithLlc, CorrectCodeRaisesNoAlarmAndGetsItsHelpers) {
  const std::string text = R"(
@table = private constant [3 x i64] [i64 5, i64 -7, i64 11]
define i64 @divide(i64 %a, i64 %b) {
  %i = urem i64 %a, 3
  %p = getelementptr i64, ptr @table, i64 %i
  %c = load i64, ptr %p
  %q = sdiv i64 %b, %c
  ret i64 %q
}
define i32 @quads(ptr %p, double %x, i32 %n) {
  %a = load fp128, ptr %p
  %b = fpext double %x to fp128
  %c = sitofp i32 %n to fp128
  %d = fmul fp128 %a, %b
  %e = fadd fp128 %d, %c
  store fp128 %e, ptr %p
  %less = fcmp ult fp128 %e, %a
  %r = zext i1 %less to i32
  ret i32 %r
}
define i64 @floats(i16 %bits, double %x) {
  %h = bitcast i16 %bits to half
  %w = fpext half %h to double
  %m = frem double %x, %w
  %f = call double @llvm.floor.f64(double %m)
  %r = fptoui double %f to i64
  ret i64 %r
}
define i64 @field(ptr %p) {
  %at = getelementptr { i8, i128, i64 }, ptr %p, i32 0, i32 2
  %r = load i64, ptr %at
  ret i64 %r
})";
  const ProgramResult result = lockstep({"diff", "-", "--llc", "llc-19", "-t",
                                         "x86-64+sse4.1,sparc,sparcv9,mipsel", "--inputs", "32", "--strict"},
                                        text);
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(WithLlc, WhatHardwareOrTheLanguageAllowsRaisesNoAlarm) {
  const std::string text = R"(
define amdgpu_kernel void @negative_base(ptr addrspace(1) %p) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %item to i64
  %high = shl nuw nsw i64 %wide, 32
  %later = add nuw nsw i64 %high, 8589934592
  %i = lshr exact i64 %later, 32
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
  store volatile i32 7, ptr addrspace(1) %q
  %before = getelementptr inbounds i32, ptr addrspace(1) %q, i64 -1
  store volatile i32 9, ptr addrspace(1) %before
  ret void
}
define float @either_zero(float %a, float %b) {
  %greater = fcmp nnan nsz oge float %a, %b
  %r = select i1 %greater, float %a, float %b
  ret float %r
}
define float @"\01verbatim"(float %x) {
  %r = call float asm "", "=v,0"(float %x)
  ret float %r
}
define i32 @wild_index(<8 x i32> %v, i32 %i) {
  %r = extractelement <8 x i32> %v, i32 %i
  ret i32 %r
})";
  const ProgramResult result = lockstep({"diff", "-", "-t", "x86-64+avx2,gpu", "--llc", "llc-19"}, text);
  EXPECT_THAT(result.out, HasSubstr("5 targets: 19 ok, 1 unsupported"));
}

TEST(WithLlc, AModulesOwnNamesAndAliasesRaiseNoAlarm) {
  const std::string text = R"(
@fmod = global double 1.0
define double @floor(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}
define ptr @address_of_floor() { ret ptr @floor }
define i32 @memmove(i32 %x) { ret i32 %x }
define void @keeps_remainder(ptr %p, double %x, i3 %n) {
  %r = frem double %x, 3.0
  store double %r, ptr @fmod
  %size = zext i3 %n to i64
  %next = getelementptr i8, ptr %p, i32 1
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %next, i64 %size, i1 false)
  ret void
}
define i32 @widen(i8 signext %x) noinline {
  %r = sext i8 %x to i32
  ret i32 %r
}
@other_name = alias i32 (i8), ptr @widen
define i32 @through_alias(i8 zeroext %x) {
  %r = call i32 @other_name(i8 %x)
  ret i32 %r
})";
  const ProgramResult result =
      lockstep({"diff", "-", "-t", "x86-64+sse4.1,sparc,mipsel", "--llc", "llc-19", "--strict"}, text);
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(WithLlc, WhatIsForeignOrOpenOnAGpuRaisesNoAlarm) {
  const std::string text = R"(
define i32 @copied(ptr byval(i32) %p) noinline {
  %r = load i32, ptr %p
  ret i32 %r
}
define void @cleared(ptr %p) {
  call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 4, i1 false)
  ret void
}
define float @clamped(float %x) {
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %x)
  ret float %r
})";
  EXPECT_EQ(
      verdictsOf(lockstep({"diff", "-", "-t", "tonga,redwood", "--llc", "llc-19", "--json"}, text)),
      "copied:unsupported copied:unsupported cleared:ok cleared:unsupported clamped:ok clamped:unsupported ");
}

TEST(WithLlc, FindsEachListedFaultFromItsIrAlone) {
  for (const fs::directory_entry& file : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/examples/llc-faults")) {
    SCOPED_TRACE(file.path());
    const std::string text = readFile(file.path());
    EXPECT_EQ(lockstep({"diff", file.path(), "-t", "run-lines", "--strict"}).status, 0);
    if (text.find("; Not in llc 19") != std::string::npos) continue;
    const ProgramResult result = lockstep({"diff", file.path(), "-t", "run-lines", "--llc", "llc-19"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, AllOf(ContainsRegex(": (mismatch|trap): "), HasSubstr("  input:    @"),
                                  HasSubstr("--llc llc-19"), HasSubstr("  IR:\n    ; RUN: llc-19 -O2 "),
                                  HasSubstr("  assembly:\n")));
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

/// An llc that runs this shell text, except for `--version`.
std::string wrapper(const TempDir& folder, const std::string& text) {
  const std::string path =
      folder.write("llc", cat("#!/bin/sh\n[ \"$1\" = --version ] && exec llc-19 \"$@\"\n", text, '\n'));
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  return path;
}

TEST(WithLlc, ABrokenLlcIsBlamedAndAMissingBackEndIsNot) {
  const TempDir folder;
  const auto verdictsWith = [&](const std::string& text) {
    return verdictsOf(
        lockstep({"diff", "-", "-t", "mipsel", "--json", "--llc", wrapper(folder, text)}, kIncrement));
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
  const std::string llc = wrapper(folder, cat("tee '", folder.path("seen.ll"), "' | llc-19 \"$@\""));
  const std::string text = R"(
define dso_local i32 @f(i32 %x) minsize #0 {
  %r = mul i32 %x, 3
  ret i32 %r
}
attributes #0 = { optsize memory(none) "frame-pointer"="all" "target-features"="+avx512f" })";
  EXPECT_THAT(lockstep({"diff", "-", "-t", "x86-64+sse4.1", "--fold", "--llc", llc}, text), ExitsWith(0));
  EXPECT_THAT(readFile(folder.path("seen.ll")),
              AllOf(HasSubstr(R"(define dso_local i32 @f(i32 %x) minsize optsize "frame-pointer"="all" {)"),
                    ContainsRegex("mul i32 -?[0-9]+, 3")));

  // This llc trusts the caller to have extended the argument.
  const std::string trusting =
      wrapper(folder, "sed 's/(i8 %x)/(i32 %x)/; s/zext i8/bitcast i32/' | llc-19 \"$@\"");
  const std::string widens = "define i32 @f(i8 %x) {\n  %r = zext i8 %x to i32\n  ret i32 %r\n}";
  EXPECT_EQ(
      verdictsOf(lockstep({"diff", "-", "-t", "sparcv9,mips+dspr2", "--json", "--llc", trusting}, widens)),
      "f:mismatch f:mismatch ");
}

TEST(WithLlc, FlagsForAnotherMachineRaiseNoAlarm) {
  const std::string text = R"(
define double @f(double %x, float %y) {
  %w = fpext float %y to double
  %less = fcmp olt double %x, %w
  %p = fmul double %x, %w
  %r = select i1 %less, double %p, double %x
  ret double %r
})";
  const auto statusWith = [&](const char* targets, const char* flags) {
    return lockstep(
               {"diff", "-", "-t", targets, "--inputs", "32", "--llc", "llc-19", cat("--llc-args=", flags)},
               text)
        .status;
  };
  EXPECT_EQ(statusWith("x86-64+sse4.1,sparc,sparcv9,mipsel,mips+dspr2", "-mattr=+soft-float"), 0);
  EXPECT_EQ(statusWith("mipsel", "-mcpu mips32"), 0);
  EXPECT_EQ(statusWith("mipsel,sparc", "-mcpu=mips32r6"), 3);
  EXPECT_EQ(statusWith("mipsel", "-mattr=+fp64"), 3);
  EXPECT_EQ(statusWith("mipsel,tonga", "-mtriple=mips-linux-gnu"), 3);
  EXPECT_EQ(statusWith("sparc", "-mcpu=v9"), 3);
  EXPECT_THAT(lockstep({"diff", "-", "-t", "sparc", "--llc", "llc-19"},
                       "define i32 @f(x86_fp80 %x) { %r = fptosi x86_fp80 %x to i32 ret i32 %r }"),
              ExitsWith(3));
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
  const std::string llc = wrapper(folder, "sed 's/ xor / or /' | llc-19 \"$@\"");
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
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s
; RUN: llc -mtriple=aarch64 < %s
define i8 @f(i8 %x) { ret i8 %x })");
  EXPECT_EQ(verdictsOf(result), "f:ok f:ok ");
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
            "hoisted:ok dropped:ok poisoned:ok folded:mismatch ");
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
  EXPECT_THAT(page, AllOf(HasSubstr("<th>&#60;script&#62;&#38;&#34;<td class=\"mismatch\""),
                          Not(HasSubstr("<script")), HasSubstr("<h3>assembly</h3>"), HasSubstr("retl")));
}

}  // namespace
}  // namespace lockstep::test
