// Inlining, scalar replacement, and what is known of values and memory.
#include "tests/optimiser/common.h"

namespace lockstep::test {
namespace {

/// A variable in memory makes the optimiser look at a function, however small.
std::string function(std::string_view signature, std::string_view body) {
  return cat("define ", signature,
             " {\n%slot = alloca i8\nstore i8 0, ptr %slot\n%unused = load i8, ptr %slot\n", body, "\n}\n");
}

constexpr std::string_view kDivide = R"(
  define LINKAGE i64 @divide(i64 %a, i64 %b) ATTRIBUTES {
    %r = sdiv i64 %a, %b
    ret i64 %r
  }
  define i64 @f(i64 %x) {
    %r = call i64 @divide(i64 %x, i64 100)
    ret i64 %r
  })";

std::string divider(std::string_view linkage, std::string_view attributes = "") {
  std::string text(kDivide);
  text.replace(text.find("LINKAGE"), 7, linkage);
  return text.replace(text.find("ATTRIBUTES"), 10, attributes);
}

TEST(Inliner, TakesWhatIsSureToBeCalled) {
  for (const char* linkage : {"internal", "", "linkonce_odr", "available_externally"})
    EXPECT_THAT(simplified(divider(linkage)), Not(HasSubstr("call"))) << linkage;
  EXPECT_THAT(checked(divider("internal")), HasSubstr(", 100"));
  EXPECT_THAT(simplified(divider("weak")), HasSubstr("call"));
  EXPECT_THAT(simplified(divider("internal", "noinline")), HasSubstr("call"));
  EXPECT_THAT(simplified(divider("internal", "noinline optnone")), HasSubstr("call"));
}

TEST(Inliner, LeavesNoUnusedFunction) {
  const ir::Module module = orThrow(text::readModule(divider("internal"), "test.ll"));
  const auto backend = orThrow(targets::createBackend(targets::host()));
  const auto hasHelper = [&](bool optimises) {
    return std::ranges::count(isel::compile(module, *backend, {.optimises = optimises}).symbols, "divide",
                              &isel::Symbol::name) != 0;
  };
  EXPECT_FALSE(hasHelper(true));
  EXPECT_TRUE(hasHelper(false));
}

TEST(Inliner, CopiesWhatIsPassedByValue) {
  EXPECT_THAT(checked(R"(
    define internal i32 @spoil(ptr byval([2 x i32]) %p) {
      %old = load i32, ptr %p
      store i32 0, ptr %p
      ret i32 %old
    }
    define i32 @f(ptr dereferenceable(8) align 4 %p) {
      %r = call i32 @spoil(ptr byval([2 x i32]) %p)
      ret i32 %r
    })"),
              testing::AllOf(Not(HasSubstr("call")), Not(HasSubstr("store"))));
}

TEST(Inliner, FollowsFunctionPointersAndTables) {
  EXPECT_THAT(checked(R"(
    @table = internal constant [2 x ptr] [ptr null, ptr @twice]
    define internal i32 @twice(i32 %x) {
      %r = mul i32 %x, 6
      ret i32 %r
    }
    define internal i32 @apply(ptr %methods, i32 %x) {
      %place = getelementptr ptr, ptr %methods, i32 1
      %method = load ptr, ptr %place
      %r = call i32 %method(i32 %x)
      ret i32 %r
    }
    define i32 @f(i32 %x) {
      %r = call i32 @apply(ptr @table, i32 %x)
      ret i32 %r
    })"),
              Not(HasSubstr("call")));
}

TEST(Inliner, DecidesWhatIsConstantInTheCaller) {
  EXPECT_THAT(simplified(R"(
    define internal i1 @isKnown(i32 %x) {
      %r = call i1 @llvm.is.constant.i32(i32 %x)
      ret i1 %r
    }
    define i1 @f() {
      %r = call i1 @isKnown(i32 5)
      ret i1 %r
    })"),
              HasSubstr("ret i1 true"));
}

TEST(Inliner, GoesThroughInvoke) {
  const std::string text = simplified(R"(
    declare void @mayThrow()
    declare void @cleanUp() nounwind
    declare i32 @personality(...)
    define internal void @helper() personality ptr @personality {
      call void @mayThrow()
      invoke void @mayThrow() to label %done unwind label %pad
    done:
      ret void
    pad:
      %e = landingpad { ptr, i32 } cleanup
      call void @cleanUp()
      resume { ptr, i32 } %e
    }
    define i32 @f() personality ptr @personality {
      invoke void @helper() to label %done unwind label %pad
    done:
      ret i32 0
    pad:
      %e = landingpad { ptr, i32 } catch ptr null
      ret i32 1
    })");
  EXPECT_THAT(text, Not(HasSubstr("@helper")));
  EXPECT_EQ(countOf(text, "invoke "), 2);
  EXPECT_EQ(countOf(text, "catch ptr null"), 2);
  EXPECT_THAT(text, Not(HasSubstr("resume")));
}

TEST(ScalarReplacement, SeesThroughCopiesAndUnions) {
  EXPECT_THAT(checked(R"(
    define i64 @f(i32 %a, float %b, i8 %c) {
      %first = alloca { i32, float, [8 x i8] }, align 8
      %second = alloca [16 x i8], align 8
      call void @llvm.memset.p0.i64(ptr %first, i8 %c, i64 16, i1 false)
      store i32 %a, ptr %first
      %real = getelementptr { i32, float }, ptr %first, i32 0, i32 1
      store float %b, ptr %real
      call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 16, i1 false)
      %across = getelementptr i8, ptr %second, i32 2
      %r = load i64, ptr %across, align 2
      ret i64 %r
    })"),
              testing::AllOf(Not(HasSubstr("alloca")), Not(HasSubstr("load"))));
}

TEST(ScalarReplacement, KeepsWhatIsVolatileOrSurvivesALongjmp) {
  EXPECT_THAT(simplified(function("i8 @f()", "%r = load volatile i8, ptr %slot\nret i8 %r")),
              HasSubstr("alloca"));
  EXPECT_THAT(
      simplified("declare i32 @setjmp(ptr) returns_twice\n" +
                 function("i8 @f(ptr %p)", "call i32 @setjmp(ptr %p)\n%r = load i8, ptr %slot\nret i8 %r")),
      HasSubstr("alloca"));
}

std::size_t loadsAround(std::string_view parameters, std::string_view between, std::string_view tag = "") {
  return countOf(
      simplified(function(cat("i32 @f(", parameters, ')'),
                          cat("%a = load i32, ptr %p", tag, '\n', between, "\n%b = load i32, ptr %p", tag,
                              "\n%r = mul i32 %a, %b\nret i32 %r")) +
                 R"(
    @count = global i32 0
    declare void @unknown()
    declare void @looks() memory(read)
    define void @sets(ptr %q) noinline {
      store i32 1, ptr %q
      ret void
    }
    !0 = !{!"root"}
    !1 = !{!"char", !0, i64 0}
    !2 = !{!"int", !1, i64 0}
    !3 = !{!"float", !1, i64 0}
    !4 = !{!"pair", !2, i64 0, !2, i64 4}
    !5 = !{!"int", !1, i64 0}
    !6 = !{!"pair", !5, i64 0, !5, i64 4}
    !10 = !{!1, !1, i64 0}
    !11 = !{!2, !2, i64 0}
    !12 = !{!3, !3, i64 0}
    !13 = !{!4, !2, i64 0}
    !14 = !{!4, !2, i64 4}
    !15 = !{!5, !5, i64 0}
    !16 = !{!6, !5, i64 4})"),
      "load ");
}

TEST(Loads, AreReusedOnlyPastWhatCannotChangeThem) {
  const char* both = "ptr %p, ptr %q";
  EXPECT_EQ(loadsAround(both, "store i32 1, ptr %q"), 2);
  EXPECT_EQ(loadsAround("ptr noalias %p, ptr %q", "store i32 1, ptr %q"), 1);
  EXPECT_EQ(loadsAround(both, "%n = getelementptr i8, ptr %p, i32 4\nstore i32 1, ptr %n"), 1);
  EXPECT_EQ(loadsAround(both, "%n = getelementptr i8, ptr %p, i32 3\nstore i32 1, ptr %n"), 2);
  EXPECT_EQ(loadsAround(both, "store i32 1, ptr @count"), 2);
  EXPECT_EQ(loadsAround(both, "fence seq_cst"), 2);
  EXPECT_EQ(loadsAround(both, "call void @unknown()"), 2);
  EXPECT_EQ(loadsAround(both, "call void @looks()"), 1);
  EXPECT_EQ(loadsAround(both, "call void @sets(ptr %q)"), 2);
  EXPECT_EQ(loadsAround(both, "%own = alloca i32\ncall void @sets(ptr %own)"), 1);
}

TEST(Loads, IncludeThoseOfTheDspExtension) {
  checked(function("i32 @f(i32 %x)", R"(
    %word = alloca i32
    store i32 1, ptr %word
    %a = call i32 @llvm.mips.lwx(ptr %word, i32 0)
    store i32 %x, ptr %word
    %b = call i32 @llvm.mips.lwx(ptr %word, i32 0)
    %r = sub i32 %a, %b
    ret i32 %r)"));
}

TEST(Loads, FollowTypeTags) {
  const auto loads = [](const char* stored, const char* loaded) {
    return loadsAround("ptr %p, ptr %q", cat("store i32 1, ptr %q, !tbaa !", stored),
                       cat(", !tbaa !", loaded));
  };
  EXPECT_EQ(loads("12", "11"), 1);
  EXPECT_EQ(loads("10", "11"), 2);
  EXPECT_EQ(loads("11", "14"), 2);
  EXPECT_EQ(loads("14", "11"), 2);
  EXPECT_EQ(loads("13", "14"), 1);
  // A type that is written twice is one type.
  EXPECT_EQ(loads("15", "11"), 2);
  EXPECT_EQ(loads("15", "14"), 2);
  EXPECT_EQ(loads("16", "14"), 2);
}

TEST(Loads, AreReusedOnlyAcrossWhatIsReallyOfLibm) {
  const auto loads = [](std::string_view callee, std::string_view argument) {
    return countOf(simplified(cat("declare ", callee, '(', argument, ")\n") +
                              function("i64 @f(ptr %p)", cat("%a = load i64, ptr %p\ncall ", callee, '(',
                                                             argument, " zeroinitializer)", R"(
      %b = load i64, ptr %p
      %r = mul i64 %a, %b
      ret i64 %r)"))),
                   "load ");
  };
  EXPECT_EQ(loads("double @cos", "double"), 1);
  EXPECT_EQ(loads("float @cosf", "float"), 1);
  EXPECT_EQ(loads("x86_fp80 @cosl", "x86_fp80"), 1);
  EXPECT_EQ(loads("float @cost", "float"), 2);
  EXPECT_EQ(loads("double @log", "ptr"), 2);
}

TEST(Stores, GoIfTheyAreOverwrittenUnread) {
  const auto stores = [](const char* between) {
    return countOf(
        checked(function("i32 @f(ptr dereferenceable(4) %p, ptr dereferenceable(4) %q, i32 %x)",
                         cat("store i32 1, ptr %p\n%r = ", between, "\nstore i32 %x, ptr %p\nret i32 %r"))),
        "store ");
  };
  EXPECT_EQ(stores("add i32 %x, 1"), 1);
  EXPECT_EQ(stores("load i32, ptr %q"), 2);
}

TEST(Branches, AreDecidedByEarlierOnes) {
  EXPECT_THAT(checked(function("i32 @f(i32 %x, i32 %n)", R"(
      %below = icmp ult i32 %x, 10
      br i1 %below, label %again, label %out
    again:
      %fits = icmp slt i32 %x, 20
      br i1 %fits, label %out, label %never
    never:
      ret i32 12345
    out:
      ret i32 %n)")),
              Not(HasSubstr("12345")));
}

TEST(Branches, AreThreaded) {
  EXPECT_THAT(checked(function("void @f(i1 %c, ptr dereferenceable(4) %p)", R"(
      br i1 %c, label %a, label %b
    a:
      store volatile i32 1, ptr %p
      br label %join
    b:
      store volatile i32 2, ptr %p
      br label %join
    join:
      %kind = phi i32 [ 7, %a ], [ 9, %b ]
      %isSeven = icmp eq i32 %kind, 7
      br i1 %isSeven, label %more, label %out
    more:
      store volatile i32 3, ptr %p
      br label %out
    out:
      ret void)")),
              Not(HasSubstr("phi")));
}

TEST(Floats, AreNotReusedAcrossACallThatMaySetTheRoundingMode) {
  const auto quotients = [](const char* attributes) {
    return countOf(simplified(cat("declare void @g() ", attributes, '\n') + function("float @f(float %x)", R"(
      %a = fdiv float %x, 3.0
      call void @g()
      %b = fdiv float %x, 3.0
      %r = fsub float %a, %b
      ret float %r)")),
                   "fdiv");
  };
  EXPECT_EQ(quotients(""), 2);
  EXPECT_EQ(quotients("memory(read)"), 1);
}

TEST(TailRecursion, BecomesALoop) {
  EXPECT_THAT(checked(R"(
    define i32 @f(i4 %n, i32 %x) {
      %done = icmp eq i4 %n, 0
      br i1 %done, label %out, label %more
    out:
      ret i32 %x
    more:
      %less = sub i4 %n, 1
      %next = mul i32 %x, 3
      %rest = call i32 @f(i4 %less, i32 %next)
      %r = add i32 %rest, %x
      ret i32 %r
    })"),
              Not(HasSubstr("call")));
}

}  // namespace
}  // namespace lockstep::test
