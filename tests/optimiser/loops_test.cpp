#include "tests/optimiser/common.h"

namespace lockstep::test {
namespace {

/// `for (int i = 0; i < (n & 63); i++) body`, as a front end writes it. The body has `%i`, `%k`, the
/// variables
/// `%sum` and `%real`, the arrays `%a` and `%b` in one buffer with their elements `%ai` and `%bi`, and the
/// label `%out`.
std::string loop(std::string_view body, std::string_view limit = "and i32 %n, 63") {
  return cat(R"(
    define i32 @f(ptr align 4 dereferenceable(512) %buffer, i32 %n, i32 %k, i4 %shift) {
      %counter = alloca i32
      %sum = alloca i32
      %real = alloca float
      store float 0.0, ptr %real
      %distance = zext i4 %shift to i32
      %a = getelementptr i32, ptr %buffer, i32 8
      %b = getelementptr i32, ptr %buffer, i32 %distance
      %limit = )",
             limit, R"(
      store i32 0, ptr %counter
      store i32 0, ptr %sum
      br label %test
    test:
      %i = load i32, ptr %counter
      %more = icmp slt i32 %i, %limit
      br i1 %more, label %body, label %out
    body:
      %ai = getelementptr inbounds i32, ptr %a, i32 %i
      %bi = getelementptr inbounds i32, ptr %b, i32 %i
      %old = load i32, ptr %sum
      )",
             body, R"(
      %next = add nsw i32 %i, 1
      store i32 %next, ptr %counter
      br label %test
    out:
      %whole = load i32, ptr %sum
      %last = load float, ptr %real
      %bits = bitcast float %last to i32
      %r = xor i32 %whole, %bits
      ret i32 %r
    })");
}

constexpr const char* kSum = "%x = load i32, ptr %ai\n%new = add nsw i32 %old, %x\nstore i32 %new, ptr %sum";

TEST(Vectoriser, TakesReductions) {
  EXPECT_THAT(checked(loop(kSum)), HasSubstr("vector.reduce.add"));
  EXPECT_THAT(simplified(loop(kSum), "x86-64+sse4.1"), HasSubstr("<4 x i32>"));
  EXPECT_THAT(simplified(loop(kSum), "mipsel+dspr2"), Not(HasSubstr(" x i32>")));
}

TEST(Vectoriser, TestsArraysThatMayOverlap) {
  EXPECT_THAT(checked(loop("%x = load i32, ptr %bi\n%y = mul i32 %x, %k\nstore i32 %y, ptr %ai")),
              HasSubstr("store <8 x i32>"));
}

TEST(Vectoriser, KeepsADependenceBetweenRounds) {
  const auto ahead = [](int distance) {
    return checked(
        loop(cat("%x = load i32, ptr %ai\n%y = add i32 %x, %k\n%to = getelementptr i32, ptr %ai, i32 ",
                 distance, "\nstore i32 %y, ptr %to")));
  };
  EXPECT_THAT(ahead(1), Not(HasSubstr(" x i32>")));
  EXPECT_THAT(ahead(4), HasSubstr("store <4 x i32>"));
  EXPECT_THAT(ahead(-1), HasSubstr("store <8 x i32>"));
}

TEST(Vectoriser, MasksAConditionalStore) {
  const std::string text = loop(R"(
      %x = load i32, ptr %ai
      %big = icmp sgt i32 %x, %k
      br i1 %big, label %clip, label %on
    clip:
      store i32 %k, ptr %ai
      br label %on
    on:)");
  EXPECT_THAT(checked(text), HasSubstr("masked.store"));
  EXPECT_THAT(simplified(text, "x86-64+sse4.1"), Not(HasSubstr(" x i32>")));
}

TEST(Vectoriser, ReordersFloatsOnlyWithLeave) {
  const auto summing = [](const char* flags) {
    return simplified(loop(cat("%x = load float, ptr %ai\n%s = load float, ptr %real\n%new = fadd ", flags,
                               " float %s, %x\nstore float %new, ptr %real")));
  };
  EXPECT_THAT(summing("nnan ninf nsz arcp contract afn"), Not(HasSubstr(" x float>")));
  EXPECT_THAT(summing("reassoc"), HasSubstr(" x float>"));
}

TEST(RangeChecks, LeaveTheLoop) {
  EXPECT_THAT(
      checked(loop(cat("%fits = icmp ult i32 %i, %k\nbr i1 %fits, label %on, label %out\non:\n", kSum))),
      HasSubstr("vector.reduce.add"));
}

TEST(Unrolling, LeavesNoShortLoop) {
  const std::string text = checked(loop(kSum, "add i32 0, 5"));
  EXPECT_THAT(text, Not(HasSubstr("br ")));
  EXPECT_EQ(countOf(text, "load "), 5);
}

TEST(Counting, IsReplacedByItsResult) {
  const std::string text = checked(loop("%new = add i32 %old, %k\nstore i32 %new, ptr %sum"));
  EXPECT_THAT(text, HasSubstr("mul "));
  EXPECT_LE(countOf(text, "br i1"), 1);
}

TEST(Invariants, DoNotTrapBeforeTheirTime) {
  checked(loop(R"(
      %isZero = icmp eq i32 %k, 0
      br i1 %isZero, label %on, label %divide
    divide:
      %q = udiv i32 %n, %k
      store volatile i32 %q, ptr %ai
      br label %on
    on:)"));
}

TEST(Promotion, StoresOnceAfterTheLoop) {
  const std::string text =
      checked(loop("%x = load i32, ptr %a\n%y = mul i32 %x, %i\n%z = xor i32 %y, %k\nstore i32 %z, ptr %a"));
  EXPECT_LT(text.find("load "), text.find("phi "));
  EXPECT_GT(text.find("store "), text.rfind("br i1"));
}

TEST(StrengthReduction, StepsAddressesWhereTheMachineCannotScale) {
  EXPECT_THAT(simplified(loop(kSum), "sparcv9"), HasSubstr("phi ptr"));
}

}  // namespace
}  // namespace lockstep::test
