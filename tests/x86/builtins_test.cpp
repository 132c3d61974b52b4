#include <gmock/gmock.h>

#include "jit/support/strings.h"
#include "tests/support/whole_programs.h"
#include "tests/x86/beside_clang.h"

namespace lockstep::test {
namespace {

TEST(Builtins, ReachFramesThreadsAndPairsOfWords) { expectAsClang(x86Program("frames.c"), {"-mcx16"}); }

TEST(Builtins, ConstrainedFloatsFollowTheEnvironment) {
  expectAsClang(x86Program("strict.c"), {"-fno-math-errno"});
}

TEST(Builtins, GiveTheStatedAnswersAndTheReferences) {
  for (const auto& [file, targets] : {std::pair("portable.ll", "x86-64+sse4.1,host,sparc,mipsel"),
                                      std::pair("native.ll", "x86-64+sse4.1,host")}) {
    outputOf({kLockstep, "test", x86Program(file), "--strict", "-t", cat(targets, ",ref")});
    outputOf({kLockstep, "diff", x86Program(file), "--strict", "-t", targets});
  }
}

TEST(Builtins, BfloatsTravelAsInClangsCode) {
  const TempDir folder;
  const std::string callee = folder.write("callee.ll", R"(
    define <4 x bfloat> @mix(i32 %i, bfloat %a, <4 x bfloat> %v) {
      %r = insertelement <4 x bfloat> %v, bfloat %a, i32 %i
      ret <4 x bfloat> %r
    }
    define bfloat @first(<16 x bfloat> %v) {
      %r = extractelement <16 x bfloat> %v, i32 9
      ret bfloat %r
    })");
  const std::string caller = folder.write("caller.ll", R"(@format = constant [7 x i8] c"%lx %x\00"
    declare i32 @printf(ptr, ...)
    declare <4 x bfloat> @mix(i32, bfloat, <4 x bfloat>)
    declare bfloat @first(<16 x bfloat>)
    define i32 @main() {
      %v = call <4 x bfloat> @mix(i32 2, bfloat -2.0, <4 x bfloat> splat (bfloat 1.0))
      %s = call bfloat @first(<16 x bfloat> insertelement (<16 x bfloat> zeroinitializer, bfloat 0.5, i32 9))
      %bits = bitcast <4 x bfloat> %v to i64
      %half = bitcast bfloat %s to i16
      %word = zext i16 %half to i32
      call i32 (ptr, ...) @printf(ptr @format, i64 %bits, i32 %word)
      ret i32 0
    })");
  outputOf(
      {kLockstep, "llc", callee, "-relocation-model=pic", "-filetype=obj", "-o", folder.path("callee.o")});
  clang({"-O2", caller, folder.path("callee.o"), "-o", folder.path("program")});
  EXPECT_EQ(outputOf({folder.path("program")}), "3f80c0003f803f80 3f00");
}

}  // namespace
}  // namespace lockstep::test
