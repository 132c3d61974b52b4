// What --llc must not hold against llc. The llc is LLVM 19's.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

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
define ptr @mempcpy(ptr %to, ptr %from, i64 %size) nobuiltin { ret ptr %to }
define ptr @copies_nothing(ptr %to, ptr %from) {
  %r = call ptr @mempcpy(ptr %to, ptr %from, i64 1)
  ret ptr %r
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
define i32 @circular(i32 %x) {
  ret i32 %x
dead:
  %p = getelementptr i8, ptr %p, i32 1
  store i32 %x, ptr %p
  br label %dead
}
define float @clamped(float %x) {
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %x)
  ret float %r
})";
  EXPECT_EQ(verdictsOf(lockstep({"diff", "-", "-t", "tonga,redwood", "--llc", "llc-19", "--json"}, text)),
            "copied:unsupported copied:unsupported cleared:ok cleared:unsupported circular:ok "
            "circular:unsupported clamped:ok clamped:unsupported ");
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

TEST(WithLlc, ALaunchsRecordsAndDeepRecursionRaiseNoAlarm) {
  const std::string text = R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @group_size(ptr addrspace(1) %out) {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %at = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size = load i16, ptr addrspace(4) %at
  store i16 %size, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @second_argument(ptr addrspace(1) %out, i32 %x) {
  %segment = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %at = getelementptr i8, ptr addrspace(4) %segment, i32 8
  %same = load i32, ptr addrspace(4) %at
  store i32 %same, ptr addrspace(1) %out
  ret void
}
define i32 @nested(i5 %depth) {
  %frame = alloca [500 x i32], addrspace(5)
  store volatile i32 1, ptr addrspace(5) %frame
  %done = icmp eq i5 %depth, 0
  br i1 %done, label %stop, label %deeper
deeper:
  %less = sub i5 %depth, 1
  %below = call i32 @nested(i5 %less)
  %own = load volatile i32, ptr addrspace(5) %frame
  %sum = add i32 %below, %own
  ret i32 %sum
stop:
  ret i32 0
}
define float @newer_than_llc(float %x, float %y) {
  %r = call float @llvm.minimumnum.f32(float %x, float %y)
  ret float %r
})";
  EXPECT_EQ(verdictsOf(lockstep({"diff", "-", "-t", "tonga", "--llc", "llc-19", "--json"}, text)),
            "group_size:ok second_argument:unsupported nested:ok newer_than_llc:unsupported ");
  EXPECT_THAT(verdictsOf(lockstep({"diff", "-", "-t", "redwood", "--llc", "llc-19", "--json"}, text)),
              HasSubstr("newer_than_llc:unsupported "));
}

TEST(WithLlc, FastMathRaisesNoAlarm) {
  const std::string text = R"(
define float @only_reciprocals(float %a) {
  %part = fmul float %a, 0x3FF19999A0000000
  %r = call arcp float @llvm.fma.f32(float %a, float 0x3FF3333340000000, float %part)
  ret float %r
}
define float @factored(float %a) {
  %part = fmul float %a, 0x3FF19999A0000000
  %r = call fast float @llvm.fma.f32(float %a, float 0x3FF3333340000000, float %part)
  ret float %r
}
define half @inverse_root(half %a) {
  %root = call contract half @llvm.sqrt.f16(half %a)
  %r = fdiv contract half 1.0, %root
  ret half %r
}
define float @plus_zero(float %a) {
  %r = fadd float %a, 0.0
  ret float %r
})";
  const Words command{"diff", "-", "-t", "x86-64+avx2,tonga", "--llc", "llc-19", "--json"};
  EXPECT_THAT(lockstep(command, text), ExitsWith(0));
  const auto plusZeroWith = [&](const std::string& flag) {
    return verdictsOf(lockstep(
        {"diff", "-", "-t", "mipsel", "-f", "plus_zero", "--llc", "llc-19", "--json", "--llc-args=" + flag},
        text));
  };
  EXPECT_THAT(plusZeroWith("-enable-no-signed-zeros-fp-math"), StartsWith("plus_zero:unsupported "));
  EXPECT_THAT(plusZeroWith("-fp-contract fast"), StartsWith("plus_zero:unsupported "));
  EXPECT_EQ(plusZeroWith("-enable-no-signed-zeros-fp-math=false -fp-contract=on"), "plus_zero:ok ");
}

TEST(WithLlc, FlagsThatOneBackEndRejectsLeaveTheOthers) {
  const auto run = [](const char* targets) {
    return lockstep({"diff", "-", "-t", targets, "--llc", "llc-19", "--llc-args=-global-isel", "--json"},
                    kIncrement);
  };
  EXPECT_EQ(verdictsOf(run("x86-64+sse4.1,sparc")), "inc:ok inc:unsupported ");
  EXPECT_THAT(run("sparc"), ExitsWith(2));
}

}  // namespace
}  // namespace lockstep::test
