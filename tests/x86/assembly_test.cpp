#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/support/whole_programs.h"
#include "tests/x86/beside_clang.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

TEST(InlineAssembly, DoesWhatClangsBuildDoes) { expectAsClang(x86Program("assembly.c")); }
TEST(InlineAssembly, MayBeInIntelsSyntax) { expectAsClang(x86Program("intel.c"), {"-masm=intel"}); }

TEST(InlineAssembly, JumpsToLabelsAsLlvm14WritesThem) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", R"(define i32 @f(i32 %x) {
      callbr void asm sideeffect "cmpl $$1, $0; jb ${1:l}; je ${2:l}", "r,i,i,~{flags}"(i32 %x,
          i8* blockaddress(@f, %none), i8* blockaddress(@f, %one)) to label %more [label %none, label %one]
    none: ret i32 10
    one: ret i32 11
    more: ret i32 12
  })");
  for (int x = 0; x < 3; ++x)
    EXPECT_EQ(outputOf({kLockstep, "run", file, "-f", "f", cat(x)}), cat(10 + x, '\n'));
}

TEST(InlineAssembly, ReadsANamedRegisterOnlyWhereThatIsKnown) {
  const TempDir folder;
  const std::string file = folder.write("a.ll", R"(define i1 @f() {
    %slot = alloca i8
    store volatile i8 0, ptr %slot
    %top = call ptr asm "", "={rsp}"()
    %end = getelementptr i8, ptr %top, i64 256
    %r = icmp ult ptr %slot, %end
    ret i1 %r
  })");
  EXPECT_EQ(outputOf({kLockstep, "run", file, "-f", "f"}), "true\n");
  for (const char* target : {"ref", "sparc"})
    EXPECT_THAT(runProgram({kLockstep, "run", file, "-f", "f", "-t", target}).err,
                HasSubstr("inline assembly"));
}

TEST(InlineAssembly, LeavesProbesThatADebuggerFinds) {
  expectAsClang(x86Program("probes.c"));
  const TempDir folder;
  clang({"-O2", "-S", "-emit-llvm", x86Program("probes.c"), "-o", folder.path("a.ll")});
  outputOf({kLockstep, "compile", folder.path("a.ll"), "-c", "-o", folder.path("a.o")});
  clang({folder.path("a.o"), "-o", folder.path("program")});
  EXPECT_THAT(outputOf({"gdb", "-batch", "-ex", "break -probe-stap demo:step", "-ex", "ignore 1 3", "-ex",
                        "run", "-ex", "printf \"seen %d %d %d\\n\", $_probe_arg0, $_probe_arg2, $_probe_arg3",
                        folder.path("program")}),
              HasSubstr("seen 3 3 7"));
}

TEST(InlineAssembly, RefusesByNameAndOnlyItsFunction) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(call void asm "frob %eax", ""())", "the instruction frob, in 'frob %eax'"},
      {R"(call void asm "add %eax, %bx", ""())", "these operands of add"},
      {R"(call void asm "pushw $$1", ""())", "the instruction pushw"},
      {R"(call void asm ".incbin x", ""())", "the directive .incbin"},
      {R"(call void asm ".macro m; m; .endm; m", ""())", "macros more than 32 deep"},
      {R"(call void asm "jmp 1f", ""())", "the label 1f"},
      {R"(call void asm "call nowhere", ""())", "the symbol nowhere"},
      {R"(call void asm "mov environ(%rip), %rax", ""())", "the external @environ"},
      {R"(call void asm ".globl x; x: nop", ""())", "a symbol for other code"},
      {R"(call void asm ".pushsection .init_array; .quad 0; .popsection", ""())", "the section .init_array"},
      {R"(call void asm "vpaddd %zmm0, %zmm1, %zmm2{%k1}", ""())", "a mask"},
      {R"(call void asm ".rept 1000000000; nop; .endr", ""())", "more than 4194304 bytes"},
      {R"(call void asm "inc $1", "r"(i32 %a))", "the operand $1"},
      {R"(call void asm "int $0", "i"(i32 %a))", "the constraint i on i32"},
      {R"(call void asm "nop", "y"(i32 %a))", "the constraint y"},
      {R"(call void asm "nop", "{ax},{eax}"(i32 %a, i32 1))", "two operands in %eax"},
      {R"(call ptr @llvm.frameaddress(i32 0) call void asm "nop", "~{rbp}"())",
       "%rbp, which this frame needs"},
      {R"(call void asm "nop", "r,r,~{ax},~{bx},~{cx},~{dx},~{si},~{di},~{bp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14}"(i32 %a, i32 1))",
       "more registers than there are"},
  };
  const TempDir folder;
  for (const auto& [statement, cause] : cases) {
    const std::string file =
        folder.write("a.ll", cat("@environ = external global ptr\ndefine void @f(i32 %a) {\n", statement,
                                 "\nret void }\ndefine i32 @g() { ret i32 4 }"));
    EXPECT_THAT(runProgram({kLockstep, "run", file, "-f", "f", "1"}).err,
                testing::AllOf(HasSubstr("unsupported"), HasSubstr(cause)));
    EXPECT_EQ(outputOf({kLockstep, "run", file, "-f", "g"}), "4\n");
  }
}

}  // namespace
}  // namespace lockstep::test
