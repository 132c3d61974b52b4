// Definitions that give way to another, calls that cannot be compiled, and hosts with another unwinder.
#include <csignal>

#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

constexpr const char* kDefaults = R"(
@level = weak global i32 1
@plain = global i32 1
@setting = weak alias i32, ptr @plain
define weak i32 @hook() { ret i32 1 }
@original = alias i32 (), ptr @hook
@action = weak alias i32 (), ptr @usual
define i32 @usual() { ret i32 1 }
define i32 @sum() {
  %a = load i32, ptr @level
  %b = load i32, ptr @setting
  %c = call i32 @hook()
  %d = call i32 @action()
  %e = call i32 @original()
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %four = add i32 %ab, %cd
  %r = add i32 %four, %e
  ret i32 %r
})";

int twoThousand() { return 2000; }

TEST(Replacement, WeakDefinitionsGiveWayToOfferedOnes) {
  const Module strong =
      orThrow(Module::compile("@level = global i32 20\ndefine i32 @hook() { ret i32 200 }"));
  int setting = 20000;
  for (const bool isLazy : {false, true}) {
    EXPECT_EQ(call<int()>(orThrow(Module::compile(kDefaults, Options().lazy(isLazy))), "sum"), 5);
    const Options options =
        Options().lazy(isLazy).link(strong).define("action", twoThousand).define("setting", &setting);
    EXPECT_EQ(call<int()>(orThrow(Module::compile(kDefaults, options)), "sum"), 22221);
  }
}

TEST(Replacement, ReachesCallsThroughAnAlias) {
  for (const bool isLazy : {false, true}) {
    const Module module = orThrow(Module::compile(kDefaults, Options().lazy(isLazy).replaceable("usual")));
    EXPECT_EQ(orThrow(module.address("action")), orThrow(module.address("usual")));
    orThrow(module.replace("usual", twoThousand));
    EXPECT_EQ(call<int()>(module, "action"), 2000);
    EXPECT_EQ(call<int()>(module, "sum"), 2004);
  }
}

TEST(Replacement, ReachesAHelperThatALinkingModuleInlined) {
  const Module first = orThrow(Module::compile(R"(
    define i32 @step() { ret i32 1 }
    define i32 @helper() {
      %r = call i32 @step()
      ret i32 %r
    })",
                                               Options().replaceable("step")));
  const Module second = orThrow(Module::compile(R"(
    declare i32 @helper()
    define i32 @f() {
      %r = call i32 @helper()
      ret i32 %r
    })",
                                                Options().link(first)));
  EXPECT_EQ(call<int()>(second, "f"), 1);
  orThrow(first.replace("step", twoThousand));
  EXPECT_EQ(call<int()>(second, "f"), 2000);
}

TEST(Replacement, ACommonVariableDoesNotShrink) {
  const Module small = orThrow(Module::compile("@pool = common global [2 x i32] zeroinitializer"));
  EXPECT_THAT(
      errorOf(Module::compile("@pool = common global [9 x i32] zeroinitializer", Options().link(small))),
      HasSubstr("@pool is larger"));
}

constexpr const char* kBroken = R"(
define void @record(ptr sret([5 x i64]) %out) { nonsense }
define x86_fp80 @wide() { nonsense }
define i32 @plain() { nonsense }
)";

TEST(LazyDeathTest, ACallThatCannotBeCompiledTraps) {
  const Module module = orThrow(Module::compile(kBroken, Options().lazy()));
  EXPECT_EXIT(call<int()>(module, "plain"), testing::KilledBySignal(SIGILL), "");
}

TEST(Lazy, AfterAHandlerTheResultIsZeroWhereverItLies) {
  int heard = 0;
  const Module module =
      orThrow(Module::compile(kBroken, Options().lazy().onLazyError([&](const Error&) { ++heard; })));
  std::array<long, 6> memory{1, 2, 3, 4, 5, 6};
  EXPECT_EQ(reinterpret_cast<void* (*)(void*)>(orThrow(module.address("record")))(memory.data()),
            memory.data());
  EXPECT_THAT(memory, testing::ElementsAre(0, 0, 0, 0, 0, 6));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(call<long double()>(module, "wide"), 0);
  EXPECT_EQ(heard, 3);
}

TEST(Unwinders, ExceptionsPassInAHostWithLlvmsOrGccs) {
  const TempDir folder;
  const std::string source = folder.write("host.cpp", R"(#include <lockstep/lockstep.h>
#include <cstring>
int main() {
  const char* text = "define void @pass(ptr %g) { call void %g()  ret void }\n"
                     "define void @f(ptr %g) { call void @pass(ptr %g)  ret void }";
  int caught = 0;
  for (int round = 0; round < 3; ++round) {
    lockstep_module* module = lockstep_compile(text, std::strlen(text), nullptr, nullptr);
    try {
      ((void (*)(void (*)()))lockstep_module_function(module, "f", nullptr, nullptr))([] { throw 2; });
    } catch (int n) {
      caught += n;
    }
    lockstep_module_free(module);
  }
  return caught;
})");
  const std::string root = LOCKSTEP_SOURCE_DIR;
  const std::string build = LOCKSTEP_BINARY_DIR;
  const std::string llvms = "/usr/lib/llvm-19/lib/libunwind.so.1";
  for (const auto& [first, second] : {std::pair{llvms, std::string("-lgcc_s")}, {"-lgcc_s", llvms}}) {
    outputOf({"c++", source, "-I" + root + "/runtime/include", "-I" + root + "/jit/include",
              "-Wl,--no-as-needed", first, second, "-L" + build, "-Wl,-rpath," + build, "-llockstep", "-o",
              folder.path("host")});
    EXPECT_EQ(runProgram({folder.path("host")}).status, 6) << first;
  }
}

}  // namespace
}  // namespace lockstep::test
