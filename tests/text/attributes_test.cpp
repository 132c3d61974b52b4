// Nothing that changes behaviour is skipped: it is kept, known to be harmless, or refused by name.
#include <gmock/gmock.h>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

std::string refusalOf(const std::string& text) {
  const Result<ir::Module> module = text::readModule(text, "a.ll");
  return module ? module->globals[module->find("f")].unsupported : module.error().toString();
}

TEST(Attributes, WhatChangesTheCodeAndIsNotDoneIsRefusedByName) {
  for (const std::string attribute :
       {"naked", "safestack", "from_a_later_llvm", R"("use-soft-float"="true")", R"("split-stack")",
        R"("patchable-function-entry"="4")", R"("zero-call-used-regs"="all")",
        R"("instrument-function-entry-inlined"="mcount")"}) {
    const std::string name = attribute.substr(0, attribute.find('='));
    EXPECT_THAT(refusalOf(cat("define void @f() ", attribute, " { ret void }")), HasSubstr(name));
    EXPECT_THAT(
        refusalOf(cat("define void @f() #3 { ret void }\nattributes #3 = { nounwind ", attribute, " }")),
        HasSubstr(name));
    EXPECT_THAT(refusalOf(cat("define void @f(ptr %g) { call void %g() #3\n ret void }\nattributes #3 = { ",
                              attribute, " }")),
                HasSubstr(name));
  }
  EXPECT_THAT(refusalOf(R"(define void @f() "target-features"="+sse2,+soft-float" { ret void })"),
              HasSubstr("+soft-float"));
  EXPECT_THAT(refusalOf("define void @f(i32 from_a_later_llvm %x) { ret void }"),
              HasSubstr("from_a_later_llvm"));
  EXPECT_THAT(refusalOf("define void @f(i32 alignstack(16) %x) { ret void }"), HasSubstr("alignstack"));
  EXPECT_THAT(refusalOf(R"(define void @f() gc "ocaml" { ret void })"), HasSubstr("ocaml"));
  EXPECT_THAT(refusalOf("$f = comdat largest\n@f = global i8 0, comdat"), HasSubstr("largest"));
  EXPECT_THAT(
      refusalOf(
          "declare void @g() \"no_callee_saved_registers\"\ndefine void @f() { call void @g()\n ret void }"),
      HasSubstr("no_callee_saved_registers"));
}

TEST(Attributes, ThoseThatAreOffOrHarmlessAreTaken) {
  EXPECT_EQ(refusalOf(R"($c = comdat any
define hidden noundef i32 @f(ptr captures(none) writable initializes((0, 4)) %p, i32 returned %x) local_unnamed_addr #0
    section ".text.hot" partition "p" comdat($c) align 32 { ret i32 %x }
attributes #0 = { cold uwtable(sync) memory(argmem: write) allockind("alloc,zeroed") "use-soft-float"="false"
                  "patchable-function-entry"="0" "a-front-ends-note"="1" })"),
            "");
}

TEST(Attributes, AreKeptAsWritten) {
  const ir::Module module = *text::readModule(R"(
define void @f() noinline #0 !reqd_work_group_size !0 { ret void }
attributes #0 = { alignstack=32 "target-features"="+avx2,+sse4.1,-avx,+avx512f,-avx2" "no-builtin-sqrt" }
!llvm.module.flags = !{!1, !2}
!0 = !{i32 8, i32 4, i32 1}
!1 = !{i32 7, !"PIE Level", i32 2}
!2 = !{i32 1, !"stack-protector-guard", !"global"})",
                                              "a.ll");
  const ir::Function& function = module.functions[0];
  EXPECT_TRUE(function.attrs.has(ir::Attr::NoInline));
  EXPECT_EQ(function.attrs.value(ir::Attr::AlignStack), "32");
  EXPECT_EQ(targetFeature(function.attrs, "avx2"), false);
  EXPECT_EQ(targetFeature(function.attrs, "avx"), false);
  EXPECT_EQ(targetFeature(function.attrs, "sse4.1"), true);
  EXPECT_EQ(targetFeature(function.attrs, "sse"), std::nullopt);
  EXPECT_TRUE(disablesBuiltin(function.attrs, "sqrt"));
  EXPECT_FALSE(disablesBuiltin(function.attrs, "sqrtf"));
  EXPECT_THAT(function.requiredGroupSize, testing::ElementsAre(8, 4, 1));
  EXPECT_EQ(module.flag("PIE Level"), "2");
  EXPECT_EQ(module.flag("stack-protector-guard"), "global");
}

TEST(Attributes, ModuleAsmIsRefusedUnlessItIsHarmless) {
  const auto with = [](const std::string& assembly) {
    return refusalOf(cat("module asm \"", assembly, "\"\ndefine internal void @f() { ret void }"));
  };
  for (const char* harmless :
       {"", "# a note; more", ".globl _ZSt21ios_base_library_initv", "\\09.ident \\22x\\22; .text"})
    EXPECT_EQ(with(harmless), "") << harmless;
  for (const char* effective : {"g: ret", ".text; .quad 0", ".globl f", ".symver a, a@V1", ".set a, f"})
    EXPECT_THAT(with(effective), HasSubstr("module asm")) << effective;
}

}  // namespace
}  // namespace lockstep::test
