// The optimiser through the API: its option, lazy modules and linked ones.
#include <gmock/gmock.h>

#include "jit/support/failure.h"
#include "lockstep/jit.h"

namespace lockstep::test {
namespace {

void* latestCaller = nullptr;
void noteCaller() { latestCaller = __builtin_return_address(0); }

constexpr const char* kHelper = R"(
  @calls = internal global i32 0
  declare void @noteCaller()
  define i32 @helper() {
    call void @noteCaller()
    %old = load i32, ptr @calls
    %new = add i32 %old, 1
    store i32 %new, ptr @calls
    ret i32 %new
  })";
constexpr const char* kCaller = R"(
  define i32 @f() {
    %r = call i32 @helper()
    ret i32 %r
  })";

Options offering() { return Options().define("noteCaller", &noteCaller); }

/// The helper's code is not the same place as `f`'s copy of it.
bool inlines(const Module& caller, const Module& helper) {
  EXPECT_EQ(orThrow(helper.function<int()>("helper"))(), 1);
  const void* own = latestCaller;
  EXPECT_EQ(orThrow(caller.function<int()>("f"))(), 2);
  return latestCaller != own;
}

TEST(Optimiser, RunsUnlessItIsTurnedOffOrADebuggerIsWanted) {
  const auto inlinesWith = [](const Options& options) {
    const Module module = orThrow(Module::compile(std::string(kHelper) + kCaller, options));
    return inlines(module, module);
  };
  EXPECT_TRUE(inlinesWith(offering()));
  EXPECT_TRUE(inlinesWith(offering().lazy()));
  EXPECT_FALSE(inlinesWith(offering().optimise(false)));
  EXPECT_FALSE(inlinesWith(offering().optimise(false).lazy()));
  EXPECT_FALSE(inlinesWith(offering().debugger()));
}

TEST(Optimiser, InlinesFromALinkedModuleAndSharesItsVariables) {
  for (const bool isLazy : {false, true}) {
    const Module helper = orThrow(Module::compile(kHelper, offering()));
    const Module caller = orThrow(
        Module::compile(std::string("declare i32 @helper()") + kCaller, Options().link(helper).lazy(isLazy)));
    EXPECT_TRUE(inlines(caller, helper));
    EXPECT_FALSE(caller.address("helper"));
  }
}

TEST(Optimiser, SaysWhyAnInternalFunctionIsGone) {
  const char* text = "define internal void @hidden() { ret void }";
  EXPECT_THAT(orThrow(Module::compile(text)).address("hidden").error().cause,
              testing::HasSubstr("internal function"));
  EXPECT_TRUE(orThrow(Module::compile(text, Options().optimise(false))).address("hidden"));
}

TEST(Optimiser, LeavesALazyCallerAliveIfItsHelperLacksASymbol) {
  const Module module = orThrow(Module::compile(R"(
    declare void @missing()
    define void @helper() {
      call void @missing()
      ret void
    }
    define i32 @f(i1 %calls) {
      br i1 %calls, label %call, label %out
    call:
      call void @helper()
      br label %out
    out:
      ret i32 7
    })",
                                                Options().lazy()));
  EXPECT_EQ(orThrow(module.function<int(bool)>("f"))(false), 7);
}

}  // namespace
}  // namespace lockstep::test
