// Under `diff`, a call of an external function is an event, and an external variable has storage.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

std::string caller(std::string_view body, std::string_view attributes = "") {
  return cat(
      "@limit = external global i32\ndeclare void @see(i32)\ndeclare void @hear(<2 x float>)\ndeclare i32 "
      "@ask(i32) ",
      attributes, "\ndefine i32 @f(i32 %x) {\n", body, "\n}\n");
}

constexpr const char* kBody = R"(call void @see(i32 %x)
call void @hear(<2 x float> zeroinitializer)
%a = call i32 @ask(i32 1)
%b = load i32, ptr @limit
%r = add i32 %a, %b
ret i32 %r)";

std::string against(const std::string& original, const std::string& other) {
  const TempDir folder;
  return verdictsOf(lockstep({"diff", "-", "--against", folder.write("b.ll", other), "--json"}, original));
}

std::string edited(std::string_view from, std::string_view to) {
  std::string body = kBody;
  return caller(body.replace(body.find(from), from.size(), to));
}

TEST(Externals, AnOptimiserMustKeepEachCallItsArgumentsAndTheirOrder) {
  const std::string original = caller(kBody);
  EXPECT_EQ(against(original, edited("add i32 %a, %b", "add i32 %b, %a")), "f:ok ");
  EXPECT_EQ(against(original, edited("@see(i32 %x)", "@see(i32 0)")), "f:mismatch ");
  EXPECT_EQ(against(original, edited("call void @see(i32 %x)", "")), "f:mismatch ");
  EXPECT_EQ(against(original, edited("call void @see(i32 %x)\ncall void @hear(<2 x float> zeroinitializer)",
                                     "call void @hear(<2 x float> zeroinitializer)\ncall void @see(i32 %x)")),
            "f:mismatch ");
  EXPECT_EQ(against(original, edited("add i32 %a, %b", "add i32 %b, 12345")), "f:mismatch ");
  EXPECT_EQ(against(original, edited("add i32 %a, %b", "add i32 %a, 0")), "f:mismatch ");
}

TEST(Externals, ACallThatMayBeDroppedIsNoEvent) {
  constexpr const char* kUnused = "%a = call i32 @ask(i32 1)\nret i32 %x";
  EXPECT_EQ(against(caller(kUnused, "nounwind willreturn memory(none)"), caller("ret i32 %x")),
            "f:unsupported lockstep: nothing could be compared\n");
  EXPECT_EQ(against(caller("%a = call i32 @ask(i32 1) #4\nret i32 %x") + "attributes #4 = { readnone }",
                    caller("ret i32 %x")),
            "f:unsupported lockstep: nothing could be compared\n");
}

TEST(Externals, CodeOnEveryTargetPassesWhatTheReferencePasses) {
  EXPECT_THAT(lockstep({"diff", "-", "--strict"}, caller(kBody)), ExitsWith(0));
  const TempDir folder;
  const std::string llc =
      llcWrapper(folder, "sed 's/call void @see(i32 %x)/call void @see(i32 7)/' | llc-19 \"$@\"");
  EXPECT_THAT(lockstep({"diff", "-", "-t", "sparc", "--llc", llc}, caller(kBody)).out,
              testing::HasSubstr("@see.argument0 differs"));
}

}  // namespace
}  // namespace lockstep::test
