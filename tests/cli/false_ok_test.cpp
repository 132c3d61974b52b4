// Faults that are easy to miss, and must not end in `ok`.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

/// What the command says of an llc that first edits its input with this script for sed.
ProgramResult withEdit(const std::string& script, const std::string& target, const std::string& text,
                       const std::string& command = "diff") {
  const TempDir folder;
  const std::string llc = llcWrapper(folder, cat("sed -E '", script, "' | llc-19 \"$@\""));
  return lockstep({command, "-", "-t", target, "--json", "--llc", llc}, text);
}

TEST(StrayStores, ShowInPadding) {
  EXPECT_EQ(verdictsOf(withEdit("s/store i40 0/store i64 0/", "host,mipsel", R"(
define void @f(ptr %p) {
  store i40 0, ptr %p
  ret void
})")),
            "f:mismatch f:mismatch ");
  EXPECT_EQ(verdictsOf(withEdit("s/store i16 0/store i32 0/", "host", R"(
define void @f(ptr %node) {
  store ptr %node, ptr %node
  %count = getelementptr i8, ptr %node, i64 8
  store i16 0, ptr %count
  ret void
})")),
            "f:mismatch ");
}

TEST(StrayStores, ShowAroundBuffers) {
  const std::string text = R"(; run: @f(i8[1]), %p == i8[0]
define void @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 0
  store i8 0, ptr %q
  ret void
})";
  for (const char* target : {"host", "sparc"}) {
    EXPECT_THAT(withEdit("s/store i8 0/store i16 0/", target, text, "test").out,
                HasSubstr("the memory after %p differs"));
    EXPECT_THAT(
        withEdit("s/%p, i32 0/%p, i32 -1/; s/store i8 0, ptr %q/&\\nstore i8 0, ptr %p/", target, text).out,
        HasSubstr("the memory before %p differs"));
  }
}

TEST(StrayStores, ShowInOtherVariables) {
  EXPECT_THAT(withEdit("s/store i8 0, ptr @a/store i8 0, ptr @b\\n&/", "sparc", R"(
@a = global i8 1
@b = global i8 2
define i8 @f() {
  %r = load i8, ptr @b
  store i8 0, ptr @a
  ret i8 %r
})")
                  .out,
              HasSubstr("@b differs"));
}

TEST(Floats, DoubleRoundingInFmaShowsAtTheDefaultCount) {
  const TempDir folder;
  for (const auto& [type, wide] : {std::pair{"half", "float"}, {"float", "double"}, {"double", "fp128"}}) {
    const auto module = [&](const std::string& body) {
      return cat("define ", type, " @f(i32 %n, ", type, " %a, ptr %p, ", type, " %b) {\n%c = load ", type,
                 ", ptr %p\n", body, "ret ", type, " %r\n}");
    };
    std::string twice;
    for (const char* name : {"a", "b", "c"})
      append(twice, "%w", name, " = fpext ", type, " %", name, " to ", wide, '\n');
    append(twice, "%m = fmul ", wide, " %wa, %wb\n%s = fadd ", wide, " %m, %wc\n%r = fptrunc ", wide,
           " %s to ", type, '\n');
    const std::string fused = folder.write(
        "a.ll", module(cat("%r = call ", type, " @llvm.fma(", type, " %a, ", type, " %b, ", type, " %c)\n")));
    for (const char* seed : {"0", "1", "2"})
      EXPECT_EQ(
          verdictsOf(lockstep({"diff", fused, "--against", "-", "--json", "--seed", seed}, module(twice))),
          "f:mismatch ")
          << type;
  }
}

TEST(Floats, AStoredValueThatIsLeftOpenIsNoComparison) {
  EXPECT_THAT(verdictsOf(lockstep({"diff", "-", "-t", "host", "--json"}, R"(
define void @f(ptr %p, float %x) {
  %r = fdiv fast float 3.0, %x
  store float %r, ptr %p
  ret void
})")),
              StartsWith("f:skipped"));
}

/// Holds the text, with `from` replaced, against itself.
ProgramResult refined(const std::string& text, const std::string& from, const std::string& to,
                      const char* target = "ref") {
  const TempDir folder;
  std::string other = text;
  other.replace(other.find(from), from.size(), to);
  return lockstep({"diff", folder.write("a.ll", text), "--against", "-", "--json", "-t", target}, other);
}

TEST(Against, PassesPoison) {
  const std::string either = R"(define i1 @f(i32 %x, i1 %y) {
  %c = icmp eq i32 %x, 77
  %r = select i1 %c, i1 true, i1 %y
  ret i1 %r
})";
  EXPECT_THAT(
      refined(either, "select i1 %c, i1 true, i1 %y", "or i1 %c, %y").out,
      AllOf(HasSubstr(R"("input": "77, poison")"), HasSubstr(R"("expected": "true", "actual": "poison")")));
  EXPECT_EQ(lockstep({"run", "-", "-t", "ref", "-f", "f", "1", "poison"}, either).out, "poison\n");
  const std::string frozen = "define i8 @f(ptr %p) {\n%x = load i8, ptr %p\n%r = freeze i8 %x\nret i8 %r\n}";
  EXPECT_EQ(verdictsOf(refined(frozen, "ret i8 %r", "ret i8 %x")), "f:mismatch ");
}

TEST(Against, PassesPoisonInOneFieldOrLane) {
  const std::string fields = R"(define i1 @f(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %c = icmp sgt i32 %x, 0
  %d = icmp sgt i32 %y, 0
  %r = select i1 %c, i1 %d, i1 false
  ret i1 %r
})";
  const std::string lanes = R"(define i1 @f(<2 x i1> %v) {
  %c = extractelement <2 x i1> %v, i32 0
  %d = extractelement <2 x i1> %v, i32 1
  %r = select i1 %c, i1 %d, i1 false
  ret i1 %r
})";
  for (const std::string& text : {fields, lanes})
    EXPECT_EQ(verdictsOf(refined(text, "select i1 %c, i1 %d, i1 false", "and i1 %c, %d")), "f:mismatch ");
  EXPECT_EQ(lockstep({"run", "-", "-t", "ref", "-f", "f", "<false, poison>"}, lanes).out, "false\n");
}

TEST(Against, VariesExportedVariables) {
  const std::string text = R"(@limit = global i32 0
@own = internal global i32 0
define i32 @f(i32 %x) {
  %l = load i32, ptr @limit
  %o = load i32, ptr @own
  %s = sub i32 %x, %l
  %r = xor i32 %s, %o
  ret i32 %r
})";
  EXPECT_THAT(refined(text, "sub", "add").out, HasSubstr("the result differs, with @limit = "));
  EXPECT_EQ(verdictsOf(refined(text, "ptr @limit", "ptr @limit, !noundef !{}")), "f:trap ");
  EXPECT_EQ(verdictsOf(refined(text, "ret i32 %r", "ret i32 %s")), "f:ok ");
}

TEST(Against, CountsVolatileAccesses) {
  const std::string text =
      "define void @f(ptr %p) {\nstore volatile i8 1, ptr %p\nstore i8 2, ptr %p\nret void\n}";
  EXPECT_EQ(verdictsOf(refined(text, "store volatile i8 1, ptr %p", "")), "f:mismatch ");
}

TEST(Against, PassesUndef) {
  const std::string doubled = "define i8 @f(i8 %x) {\n%r = shl i8 %x, 1\nret i8 %r\n}";
  EXPECT_THAT(refined(doubled, "shl i8 %x, 1", "add i8 %x, %x").out, HasSubstr(R"("input": "undef")"));
  EXPECT_EQ(verdictsOf(refined(doubled, "shl i8 %x, 1", "mul i8 %x, 2")), "f:ok ");
  EXPECT_EQ(verdictsOf(refined(doubled, "ret i8 %r", "ret i8 undef")), "f:mismatch ");
  // The reference knows too little of this result, which is no fault of the code's.
  const std::string safe =
      "define i1 @f(i8 %x) {\n%f = freeze i8 %x\n%m = urem i8 %f, 5\n%r = icmp ult i8 %m, 5\nret i1 true\n}";
  EXPECT_EQ(verdictsOf(refined(safe, "ret i1 true", "ret i1 %r")), "f:ok ");
}

TEST(Against, NoticesAddedPromises) {
  const std::string text = R"(define float @f(ptr %p, ptr %q, i32 %n) {
  %m = add nsw i32 %n, 1
  store i32 %m, ptr %q, align 2
  %x = load float, ptr %p, align 1
  %r = fmul float %x, 2.0
  ret float %r
})";
  EXPECT_EQ(verdictsOf(refined(text, "fmul", "fmul nsz")), "f:mismatch ");
  for (const auto& [from, to] : {std::pair{"align 1", "align 2"},
                                 {"align 2", "align 4"},
                                 {"i32 %n)", "i32 noundef %n)"},
                                 {"define float", "define noundef float"},
                                 {"(ptr %p", "(ptr noalias %p"},
                                 {"(ptr %p", "(ptr dereferenceable(8) %p"}})
    EXPECT_EQ(verdictsOf(refined(text, from, to)), "f:trap ") << to;
  EXPECT_EQ(verdictsOf(refined(text, "(ptr %p", "(ptr noundef readonly dereferenceable(4) %p")), "f:ok ");
  EXPECT_EQ(verdictsOf(refined("define i8 @f(i8 noundef %x) {\n%r = add nuw i8 %x, 1\nret i8 %r\n}", "define",
                               "define noundef")),
            "f:trap ");
}

TEST(Against, ReadOnlyPointersStillShareBuffers) {
  EXPECT_EQ(verdictsOf(refined(R"(define i32 @f(ptr readonly %p, ptr %q) {
  %early = load i32, ptr %p
  store i32 9, ptr %q
  %late = load i32, ptr %p
  ret i32 %late
})",
                               "ret i32 %late", "ret i32 %early")),
            "f:mismatch ");
}

TEST(Against, NoticesAStoreThatWasAdded) {
  for (const char* target : {"ref", "host"})
    EXPECT_EQ(verdictsOf(refined("@g = global i8 3\ndefine void @f() {\nret void\n}", "ret",
                                 "store i8 4, ptr @g\nret", target)),
              "f:mismatch ");
}

TEST(Variables, ThoseWithoutALastingAddressAreCompared) {
  for (const auto& [target, kind, pointer] :
       {std::tuple{"host", "thread_local global i32 0", "ptr"},
        {"mipsel", "thread_local global i32 0", "ptr"},
        {"tonga", "addrspace(3) global i32 undef", "ptr addrspace(3)"}}) {
    const std::string text =
        cat("@v = ", kind, "\ndefine void @f(i32 %x) {\nstore i32 %x, ", pointer, " @v\nret void\n}");
    EXPECT_EQ(verdictsOf(refined(text, "store", "store", target)), "f:ok ") << target;
    EXPECT_EQ(verdictsOf(refined(text, "store i32 %x", "store i32 1", target)), "f:mismatch ") << target;
  }
}

TEST(Constructors, RunBeforeTheCallsThatNeedThem) {
  const std::string text = R"(; run: @get() == 42
@llvm.global_ctors = appending global [3 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 2, ptr @second, ptr null},
    {i32, ptr, ptr} {i32 1, ptr @first, ptr null}, {i32, ptr, ptr} {i32 3, ptr @foreign, ptr null}]
@seed = internal global i32 0
@value = internal global i32 0
declare void @external()
define internal void @foreign() {
  call void @external()
  ret void
}
define internal void @first() {
  store i32 21, ptr @seed
  ret void
}
define internal void @second() {
  %s = load i32, ptr @seed
  %v = mul i32 %s, 2
  store i32 %v, ptr @value
  ret void
}
define i32 @get() {
  %r = load i32, ptr @value
  ret i32 %r
})";
  EXPECT_THAT(lockstep({"test", "-", "-t", "ref,host,sparc,tonga", "--strict"}, text), ExitsWith(0));
  EXPECT_THAT(verdictsOf(refined(text, "i32 21", "i32 20")), HasSubstr("get:mismatch"));
}

}  // namespace
}  // namespace lockstep::test
