// The processors that run only llc's code.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

/// Between them they need helpers on the host, the routines on memory, a jump table and a table of offsets.
constexpr const char* kProgram = R"(
@total = global i64 5
@steps = internal constant [4 x i16] [i16 3, i16 1, i16 4, i16 1]
define i64 @divide(i64 %a, i64 %b) {
  %q = sdiv i64 %a, %b
  %old = load i64, ptr @total
  %new = add i64 %old, %q
  store i64 %new, ptr @total
  ret i64 %q
}
define double @floats(double %a, float %b) {
  %wide = fpext double %a to fp128
  %other = fpext float %b to fp128
  %product = fmul fp128 %wide, %other
  %narrow = fptrunc fp128 %product to double
  %r = call double @llvm.floor.f64(double %narrow)
  ret double %r
}
define void @shift(ptr %p, i8 %n) {
  %size = and i8 %n, 15
  %count = zext i8 %size to i32
  %next = getelementptr i8, ptr %p, i32 1
  call void @llvm.memmove.p0.p0.i32(ptr %next, ptr %p, i32 %count, i1 false)
  ret void
}
define i32 @choose(i32 %x) {
  %low = and i32 %x, 7
  switch i32 %low, label %other [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 5, label %e]
a:
  ret i32 17
b:
  ret i32 %x
c:
  %twice = shl i32 %x, 1
  ret i32 %twice
d:
  %flipped = xor i32 %x, 99
  ret i32 %flipped
e:
  %at = lshr i32 %x, 30
  %place = getelementptr i16, ptr @steps, i32 %at
  %step = load i16, ptr %place
  %r = zext i16 %step to i32
  ret i32 %r
other:
  ret i32 -1
})";

ProgramResult diff(const std::string& target, Words more, const std::string& text = kProgram) {
  more.insert(more.begin(), {"diff", "-", "-t", target, "--inputs", "32", "--json"});
  return lockstep(more, text);
}

class OtherCpu : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Each, OtherCpu,
                         testing::Values("aarch64", "riscv64", "riscv32", "i686", "mips64el", "mips64",
                                         "mips64el+r6", "mips+r6"),
                         [](const auto& info) { return cat(info.index); });

TEST_P(OtherCpu, RunsStaticAndPositionIndependentCode) {
  constexpr const char* kAllOk = "divide:ok floats:ok shift:ok choose:ok ";
  EXPECT_EQ(verdictsOf(diff(GetParam(), {"--llc", "llc-19"})), kAllOk);
  EXPECT_EQ(verdictsOf(diff(GetParam(),
                            {"--llc", "llc-22", "--llc-args=-relocation-model=pic", "--engine", "qemu"})),
            kAllOk);
}

TEST_P(OtherCpu, ShowsWrongCodeAndFaults) {
  const TempDir folder;
  const std::string llc = llcWrapper(folder,
                                     "sed 's/= sdiv/= udiv/; s/= getelementptr i8, ptr %p, i32 1/= inttoptr "
                                     "i32 64 to ptr/' | llc-19 \"$@\"");
  for (const char* engine : {"unicorn", "qemu"}) {
    const ProgramResult result = diff(GetParam(), {"--llc", llc, "--engine", engine});
    EXPECT_EQ(verdictsOf(result), "divide:mismatch floats:ok shift:trap choose:ok ");
    EXPECT_THAT(result.out, testing::ContainsRegex("bad address 0x4. in @helper.memmove"));
  }
}

TEST(OtherCpus, Mips32LinksPositionIndependentCodeToo) {
  EXPECT_EQ(verdictsOf(diff("mipsel", {"--llc", "llc-19", "--llc-args=-relocation-model=pic"})),
            "divide:ok floats:ok shift:ok choose:ok ");
}

TEST(OtherCpus, ExtensionsRunUnderQemuOrAreUnsupported) {
  const ProgramResult result = diff("run-lines", {"--llc", "llc-19"}, R"(
; RUN: llc -mtriple=riscv64 -mattr=+v,+zbb < %s
; RUN: llc -mtriple=aarch64 -mattr=+sve -force-streaming-compatible < %s
; RUN: llc -mtriple=i686 -mattr=+avx512vl < %s
; RUN: llc -mtriple=riscv32 -mattr=+v -riscv-v-vector-bits-min=256 < %s
; RUN: llc -mtriple=riscv32 -mattr=+zfinx < %s
define <2 x i64> @larger(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.umax.v2i64(<2 x i64> %a, <2 x i64> %b)
  ret <2 x i64> %r
})");
  EXPECT_EQ(verdictsOf(result),
            "larger:ok larger:ok larger:unsupported larger:unsupported larger:unsupported ");
}

TEST(OtherCpus, TheX87UnitsExtraPrecisionIsNoAlarm) {
  EXPECT_THAT(diff("run-lines", {"--llc", "llc-19"}, R"(; RUN: llc -mtriple=i386 < %s
define float @f(float %a, float %b) {
  %sum = fadd float %a, %b
  %r = fsub float %sum, %b
  ret float %r
})")
                  .out,
              HasSubstr("without SSE2"));
}

TEST(OtherCpus, AtomicBoundsOfWordsAreRightOnRiscV) {
  std::string text;
  for (const char* bound : {"min", "max", "umin", "umax"})
    append(text, "define i32 @", bound, "(ptr %p, i32 %x) {\n%r = atomicrmw ", bound,
           " ptr %p, i32 %x seq_cst\nret i32 %r\n}\n");
  EXPECT_EQ(verdictsOf(diff("riscv64", {"--llc", "llc-19"}, text)), "min:ok max:ok umin:ok umax:ok ");
}

TEST(OtherCpus, NeedAnotherCompiler) {
  EXPECT_THAT(diff("aarch64", {}, kIncrement).out, HasSubstr("no back end for aarch64"));
}

}  // namespace
}  // namespace lockstep::test
