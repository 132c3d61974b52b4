// Tail calls, coldcc, and what decides the registers of a vector.
#include "jit/support/strings.h"
#include "tests/abi/levels.h"

namespace lockstep::test {
namespace {

TEST(TailCalls, KeepTheirArgumentsOnEveryCpu) {
  const std::string file = cat(kProgramFolder, "tail_calls.ll");
  const ProgramResult result = runProgram({kLockstep, "test", file, "-t", "cpu,ref", "--strict"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  for (const char* target : {"host", "sparc", "sparcv9", "mipsel"})
    EXPECT_EQ(runProgram({kLockstep, "run", file, "-t", target}).status, 42) << target;
}

/// Fills the registers, calls the function that `check` is given, and prints those that changed.
std::string coldCaller() {
  Words registers = {"rbx", "rcx", "rdx", "rsi", "rdi", "rbp"};
  for (int i = 8; i < 16; ++i) registers.push_back(cat('r', i));
  for (int i = 0; i < 16; ++i) registers.push_back(cat("xmm", i));
  std::string fill;
  std::string save;
  std::string names;
  for (std::size_t i = 0; i < registers.size(); ++i) {
    const char* move = registers[i][0] == 'x' ? "movups " : "mov ";
    append(fill, move, "before+", 16 * i, "(%rip), %", registers[i], ';');
    append(save, move, '%', registers[i], ", after+", 16 * i, "(%rip);");
    append(names, '"', registers[i], "\",");
  }
  return cat(R"(#include <stdio.h>
#include <string.h>
__attribute__((visibility("hidden"))) unsigned char before[30][16], after[30][16];
__attribute__((visibility("hidden"))) void* callee;
__attribute__((visibility("hidden"))) void probe(void);
asm("probe: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax;)",
             fill, "call *callee(%rip);", save,
             R"(pop %rax; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
void spoil(void) { asm("xor %ecx, %ecx; xor %r10d, %r10d; xor %r11d, %r11d; pxor %xmm3, %xmm3; pxor %xmm15, %xmm15"); }
void check(void* function) {
  callee = function;
  const char* names[] = {)",
             names, R"(};
  for (int i = 0; i < 30 * 16; ++i) before[i / 16][i % 16] = i + i / 256;
  probe();
  for (int i = 0; i < 30; ++i)
    if (memcmp(before[i], after[i], names[i][0] == 'x' ? 16 : 8) != 0) printf("%s ", names[i]);
})");
}

TEST(ColdCc, ChangesOnlyTheRegistersOfItsResult) {
  const TempDir folder;
  const std::string caller = folder.path("caller.so");
  outputOf({"clang-19", "-shared", "-fPIC", folder.write("caller.c", coldCaller()), "-o", caller});
  const std::pair<const char*, const char*> cases[] = {
      {"i8 @cold(i8 %a, i64 %b, float %c) {\n%q = udiv i64 99, %b\n%x = fmul float %c, %c\n%y = fptosi float "
       "%x to i8\n"
       "%n = trunc i64 %q to i8\n%s = add i8 %a, %n\n%r = shl i8 %s, %y\nret i8 %r",
       ""},
      {"void @cold(i32 %unused, <4 x i32> %a) {\ncall void @spoil()\nret void", ""},
      {"void @cold() {\ntail call void @spoil()\nret void", ""},
      {"void @cold() {\n%f = load volatile ptr, ptr @next\ncall void @spoil()\nmusttail call coldcc void "
       "%f()\nret void",
       ""},
      {"{i64, i64, double} @cold() {\ncall void @spoil()\nret {i64, i64, double} zeroinitializer",
       "rdx xmm0 "}};
  for (const auto& [function, changed] : cases) {
    const std::string text = folder.write("cold.ll", cat(R"(declare void @spoil()
declare void @check(ptr)
define i32 @main() {
  call void @check(ptr @cold)
  ret i32 0
}
@next = internal global ptr @inner
define internal coldcc void @inner() {
  call void @spoil()
  ret void
}
define coldcc )",
                                                         function, "\n}\n"));
    for (const char* target : {"x86-64+sse4.1", "host"}) {
      outputOf({kLockstep, "compile", text, "-t", target, "-o", folder.path("cold.o")});
      outputOf({"clang-19", folder.path("cold.o"), caller, "-o", folder.path("program")});
      EXPECT_EQ(outputOf({folder.path("program")}), changed) << function;
    }
    EXPECT_EQ(outputOf({kLockstep, "run", text, "--lazy", "--load", caller}), changed) << function;
  }
}

/// The widest kind of register that `compiler` names in handing on a vector of 64 bytes.
std::string widestRegister(Words compiler, const Words& flags, std::string_view attributes) {
  compiler.insert(compiler.end(), flags.begin(), flags.end());
  const ProgramResult result = runProgram(
      compiler,
      cat("declare <16 x float> @g(<16 x float>)\ndefine void @f(<16 x float> %a, <16 x float> %b) ",
          attributes, " {\ncall <16 x float> @g(<16 x float> %b)\nret void\n}"));
  if (result.status != 0) return result.err;
  // The second argument is in the fifth xmm register, the third ymm register or the second zmm register.
  return result.out.find("zmm") != std::string::npos   ? "zmm"
         : result.out.find("mm7") != std::string::npos ? "xmm"
                                                       : "ymm";
}

TEST(VectorRegisters, AreThoseThatLlcChooses) {
  const std::pair<Words, const char*> cases[] = {
      {{}, ""},
      {{"-mcpu=sandybridge"}, ""},
      {{"-mattr=+avx"}, ""},
      {{"-mcpu=haswell"}, ""},
      {{"-mcpu=x86-64-v4"}, ""},
      {{"-mcpu=haswell", "-mattr=-avx"}, ""},
      {{"-mcpu=haswell", "-mattr=-avx2"}, ""},
      {{"-mcpu=haswell"}, R"("target-cpu"="x86-64")"},
      {{"-mcpu=haswell"}, R"("target-features"="+sse2")"},
      {{"-mattr=+avx"}, R"("target-cpu"="x86-64" "target-features"="+sse2,-avx")"},
      {{}, R"("target-features"="+f16c")"},
      {{}, R"("target-features"="+avx2,-sse4.2")"},
      {{}, R"("target-features"="+avx512f" "min-legal-vector-width"="0")"},
      {{}, R"("target-features"="+avx512f,-evex512")"},
      {{}, R"("target-features"="+avx512vl" "min-legal-vector-width"="256" "prefer-vector-width"="256")"},
      {{}, R"("target-cpu"="btver2")"},
      {{}, R"("target-cpu"="tremont")"},
      {{}, R"("target-cpu"="skx" "min-legal-vector-width"="256")"},
      {{}, R"("target-cpu"="skx" "min-legal-vector-width"="512")"},
      {{}, R"("target-cpu"="skx" "min-legal-vector-width"="0" "prefer-vector-width"="512")"},
      {{}, R"("target-cpu"="skx" "min-legal-vector-width"="0" "tune-cpu"="generic")"},
      {{}, R"("target-cpu"="znver4" "min-legal-vector-width"="0")"},
      {{}, R"("target-cpu"="znver4" "target-features"="-avx512f")"}};
  for (const auto& [flags, attributes] : cases) {
    EXPECT_EQ(widestRegister({kLockstep, "llc", "-"}, flags, attributes),
              widestRegister({"llc-19"}, flags, attributes))
        << testing::PrintToString(flags) << attributes;
  }
}

TEST(VectorRegisters, FollowACalleeThatTheModuleDefines) {
  const TempDir folder;
  const std::string file = folder.write("mixed.ll", R"(
define <8 x i32> @narrow(<8 x i32> %a, <8 x i32> %b) noinline "target-cpu"="x86-64" {
  %r = sub <8 x i32> %a, %b
  ret <8 x i32> %r
}
; run: @wide(<1, 2, 3, 4, 5, 6, 7, 8>, <10, 20, 30, 40, 50, 60, 70, 80>) == <9, 18, 27, 36, 45, 54, 63, 72>
define <8 x i32> @wide(<8 x i32> %a, <8 x i32> %b) "target-cpu"="sandybridge" {
  %r = tail call <8 x i32> @narrow(<8 x i32> %b, <8 x i32> %a)
  ret <8 x i32> %r
})");
  const ProgramResult result = runProgram({kLockstep, "test", file, "-t", "x86-64+sse4.1,host", "--strict"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

class FirstCall : public AtLevel {};

TEST_P(FirstCall, KeepsTheWholeOfAVector) {
  const std::string file = folder_.write("lazy.ll", cat(R"(
define i32 @last(<16 x i32> %a, <16 x i32> %b) noinline #0 {
  %difference = sub <16 x i32> %a, %b
  %r = extractelement <16 x i32> %difference, i32 15
  ret i32 %r
}
define i32 @main() #0 {
  %r = call i32 @last(<16 x i32> splat (i32 50), <16 x i32> splat (i32 8))
  ret i32 %r
}
attributes #0 = { "target-cpu"=")",
                                                        GetParam().processor, "\" }"));
  for (const std::string& target : GetParam().targets())
    EXPECT_EQ(runProgram({kLockstep, "run", file, "--lazy", "-t", target}).status, 42) << target;
}

INSTANTIATE_TEST_SUITE_P(Abi, FirstCall, testing::ValuesIn(levels()), testing::PrintToStringParamName());

TEST(VaArg, TakesWideScalarsAsTheAbiPlacesThem) {
  const TempDir folder;
  const std::string text = folder.write("take.ll", R"(
define void @take(ptr %out, ...) {
  %list = alloca [3 x i64]
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i128
  %b = va_arg ptr %list, i128
  %c = va_arg ptr %list, i128
  %d = va_arg ptr %list, i64
  %e = va_arg ptr %list, x86_fp80
  %f = va_arg ptr %list, fp128
  %ab = sub i128 %a, %b
  %abc = sub i128 %ab, %c
  %first = insertvalue { i128, i64, x86_fp80, fp128 } poison, i128 %abc, 0
  %second = insertvalue { i128, i64, x86_fp80, fp128 } %first, i64 %d, 1
  %third = insertvalue { i128, i64, x86_fp80, fp128 } %second, x86_fp80 %e, 2
  %all = insertvalue { i128, i64, x86_fp80, fp128 } %third, fp128 %f, 3
  store { i128, i64, x86_fp80, fp128 } %all, ptr %out
  ret void
})");
  const std::string caller = folder.write("caller.cpp", R"(#include <stdio.h>
struct { __int128 a; long d; long double e; __float128 f; } out;
extern "C" void take(void*, ...);
int main() {
  const __int128 unit = ((__int128)1 << 64) + 1;
  take(&out, 900 * unit, 80 * unit, 7 * unit, 6L, 5.5L, (__float128)4.5);
  printf("%ld %ld %ld %Lg %g", (long)(out.a >> 64), (long)out.a, out.d, out.e, (double)out.f);
})");
  outputOf({kLockstep, "compile", text, "-o", folder.path("take.o")});
  // GCC, since clang 19 does not put the long in r9.
  outputOf({"g++", caller, folder.path("take.o"), "-o", folder.path("program")});
  EXPECT_EQ(outputOf({folder.path("program")}), "813 813 6 5.5 4.5");
}

}  // namespace
}  // namespace lockstep::test
