// The C++ API, with each test run both eagerly and lazily where the two should agree.
#include <execinfo.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "jit/support/strings.h"
#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Api : public testing::TestWithParam<bool> {
 protected:
  static Options options() { return Options().lazy(GetParam()); }
  static Module compile(std::string_view text, const Options& given = options()) {
    return orThrow(Module::compile(text, given));
  }
};
INSTANTIATE_TEST_SUITE_P(Embed, Api, testing::Bool(),
                         [](const auto& info) { return info.param ? "lazy" : "eager"; });

constexpr const char* kCallsOutside = R"(
declare i32 @outside(i32)
define i32 @f(i32 %x) {
  %r = call i32 @outside(i32 %x)
  %s = add i32 %r, 1
  ret i32 %s
})";

int twice(int x) { return 2 * x; }

TEST_P(Api, ChecksTheTypesOfVariables) {
  const Module module = compile(R"(
@count = global i32 5
@table = constant [3 x i16] [i16 1, i16 2, i16 3]
@own = thread_local global i64 9
define void @f(ptr byval(i64) %p) { ret void })");
  EXPECT_EQ(*orThrow(module.variable<int>("count")), 5);
  EXPECT_EQ((*orThrow(module.variable<const short[3]>("table")))[2], 3);
  EXPECT_THAT(errorOf(module.variable<float>("count")), HasSubstr("@count is i32, not float"));
  EXPECT_THAT(errorOf(module.variable<const short[4]>("table")), HasSubstr("of 6 bytes, not 8 bytes"));
  EXPECT_THAT(errorOf(module.variable<short[3]>("table")), HasSubstr("is a constant"));
  EXPECT_THAT(errorOf(module.variable<int>("f")), HasSubstr("is a function"));
  EXPECT_THAT(errorOf(module.function<void(long*)>("f")), HasSubstr("ptr byval"));
  *orThrow(module.variable<long>("own")) = 1;
  std::thread([&] { EXPECT_EQ(*orThrow(module.variable<long>("own")), 9); }).join();
}

TEST_P(Api, ListsWhatAModuleExports) {
  const Module module = compile(R"(
@table = constant [3 x i16] zeroinitializer
@own = thread_local global i64 9
@hidden = internal global i8 0
declare void @missing()
define void @f(ptr %p) {
  call void @missing()
  ret void
})");
  using testing::FieldsAre;
  EXPECT_THAT(module.symbols(), testing::ElementsAre(FieldsAre("f", "void (ptr)", 0, true, false, false),
                                                     FieldsAre("own", "i64", 8, false, false, true),
                                                     FieldsAre("table", "[3 x i16]", 6, false, true, false)));
}

constexpr const char* kReplaceable = R"(
@table = constant ptr @step
define i32 @step(i32 %x) alwaysinline { ret i32 %x }
define i32 @both(i32 %x) {
  %a = call i32 @step(i32 %x)
  %p = load ptr, ptr @table
  %b = call i32 %p(i32 %a)
  ret i32 %b
})";

TEST_P(Api, ReplacesAFunctionForEveryCaller) {
  const Module module = compile(kReplaceable, options().replaceable("step"));
  const Module linked = compile(R"(
declare i32 @step(i32)
define i32 @f(i32 %x) {
  %r = call i32 @step(i32 %x)
  ret i32 %r
})",
                                options().link(module));
  auto* const step = orThrow(module.function<int(int)>("step"));
  const auto results = [&] {
    return std::array{step(3), call<int(int)>(module, "both", 3), call<int(int)>(linked, "f", 3)};
  };
  EXPECT_EQ(results(), (std::array{3, 3, 3}));
  auto* const first = orThrow(module.replace("step", twice));
  EXPECT_EQ(results(), (std::array{6, 12, 6}));
  EXPECT_EQ(orThrow(module.replace("step", first)), &twice);
  EXPECT_EQ(results(), (std::array{3, 3, 3}));

  EXPECT_THAT(errorOf(module.replace("both", twice)), HasSubstr("not compiled as replaceable"));
  EXPECT_THAT(errorOf(module.replace("step", getpid)), HasSubstr("is i32 (i32)"));
  EXPECT_THAT(errorOf(module.replace("step", step)), HasSubstr("by itself"));
  EXPECT_THAT(errorOf(Module::compile(kReplaceable, options().replaceable("table"))),
              HasSubstr("not an exported function"));
}

TEST_P(Api, ReplacesAFunctionWhileThreadsCallIt) {
  const Module module = compile(kReplaceable, options().replaceable("step"));
  const Module other = compile("define i32 @thrice(i32 %x) { %r = mul i32 %x, 3 ret i32 %r }");
  orThrow(module.replace("step", twice));
  EXPECT_EQ(errorOf(module.check("step")), "no error");
  std::atomic<int> seen = 0;
  std::thread caller([&] {
    while (seen != 9 && !HasFailure()) {
      seen = call<int(int)>(module, "both", 1);
      EXPECT_THAT(seen.load(), testing::AnyOf(4, 6, 9));
    }
  });
  while (seen == 0) std::this_thread::yield();
  orThrow(module.replace("step", orThrow(other.function<int(int)>("thrice"))));
  caller.join();
}

TEST_P(Api, ChecksTheSignaturesOfHostFunctions) {
  EXPECT_EQ(call<int(int)>(compile(kCallsOutside, options().define("outside", twice)), "f", 4), 9);
  EXPECT_EQ(errorOf(Module::compile(kCallsOutside, options().define(
                                                       "outside", +[](long) { return 0; }))),
            "<text>:2:1: error: @outside is declared as i32 (i32), but offered as i32 (i64)");
}

TEST_P(Api, AsksTheResolverOnceAndOnlyForWhatIsMissing) {
  std::vector<std::string> asked;
  const Options resolving = options().resolver([&](const std::string& name) {
    asked.push_back(name);
    return reinterpret_cast<void*>(&twice);
  });
  EXPECT_EQ(call<int(int)>(compile(kCallsOutside, resolving), "f", 10), 21);
  EXPECT_EQ(call<int(int)>(compile(kCallsOutside, Options(resolving).define(
                                                      "outside", +[](int) { return 0; })),
                           "f", 1),
            1);
  EXPECT_THAT(asked, testing::ElementsAre("outside"));
}

TEST_P(Api, TurnsAResolversExceptionIntoAnError) {
  const Result<Module> module = Module::compile(
      kCallsOutside, options().resolver([](const std::string&) -> void* { throw std::runtime_error("no"); }));
  EXPECT_THAT(module ? errorOf(module->check("f")) : errorOf(module),
              HasSubstr("an exception was thrown: no"));
}

TEST_P(Api, ReachesDataAtAnyDistance) {
  void* low = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  static_cast<int*>(low)[3] = 77;
  const Module module = compile(R"(
@far = external global [4 x i32]
define i32 @f() {
  %v = load i32, ptr getelementptr (i32, ptr @far, i64 3)
  ret i32 %v
})",
                                options().define("far", low));
  EXPECT_GT(std::bit_cast<u64>(orThrow(module.address("f"))) - std::bit_cast<u64>(low), u64{1} << 32);
  EXPECT_EQ(call<int()>(module, "f"), 77);
  munmap(low, 4096);
}

TEST_P(Api, SaysWhichFunctionsCannotRun) {
  const Module module = compile(R"(
@table = global ptr @assembly
declare i32 @getpid()
define void @assembly() {
  call void asm "frob", ""()
  ret void
}
define ptr @viaTable() { ret ptr @table }
define i32 @viaProcess() {
  %r = call i32 @getpid()
  ret i32 %r
}
define i32 @fine() { ret i32 1 })");
  EXPECT_THAT(errorOf(module.check("viaTable")), HasSubstr("inline assembly"));
  EXPECT_THAT(errorOf(module.check("viaProcess")), HasSubstr("nothing defines @getpid"));
  EXPECT_THAT(errorOf(module.check("absent")), HasSubstr("does not define @absent"));
  EXPECT_TRUE(module.supports("fine"));
  EXPECT_FALSE(module.lazyError());
}

TEST_P(Api, LinksModulesAndKeepsThemAlive) {
  constexpr const char* kLibrary = R"(
@shared = linkonce_odr global i32 100
define internal i32 @hidden() { ret i32 0 }
define i32 @outside(i32 %x) {
  %v = load i32, ptr @shared
  %r = add i32 %v, %x
  ret i32 %r
})";
  std::optional<Module> library = compile(kLibrary);
  EXPECT_THAT(errorOf(Module::compile("declare void @outside()", options().link(*library))),
              HasSubstr("offered as"));
  const Module user = compile(cat(kCallsOutside, R"(
@shared = linkonce_odr global i32 100
declare i32 @hidden()
define ptr @secret() { ret ptr @hidden }
define void @set() {
  store i32 7, ptr @shared
  ret void
})"),
                              options().link(*library));
  library.reset();
  call<void()>(user, "set");
  EXPECT_EQ(call<int(int)>(user, "f", 1), 9);
  EXPECT_FALSE(user.supports("secret"));
}

thread_local int hostsOwn = 3;

TEST_P(Api, UsesTheHostsThreadLocalVariables) {
  constexpr const char* kText = "@v = external thread_local global i32\ndefine ptr @f() { ret ptr @v }";
  const Module module = compile(kText, options().define("v", &hostsOwn));
  EXPECT_EQ(call<int*()>(module, "f"), &hostsOwn);
  std::thread([&] { EXPECT_EQ(call<int*()>(module, "f"), &hostsOwn); }).join();
  int plain = 0;
  EXPECT_FALSE(compile(kText, options().define("v", &plain)).supports("f"));
}

std::vector<void*> backtraceSeen;
int noteBacktrace(int) {
  backtraceSeen.resize(100);
  backtraceSeen.resize(backtrace(backtraceSeen.data(), 100));
  return 0;
}

TEST_P(Api, BacktracesAndExceptionsPassThroughItsFrames) {
  noteBacktrace(0);
  const std::vector<void*> direct = backtraceSeen;
  const Module module = compile(kCallsOutside, options().define("outside", noteBacktrace));
  orThrow(module.function<int(int)>("f"))(0);
  EXPECT_EQ(backtraceSeen.size(), direct.size() + 1);
  EXPECT_EQ(backtraceSeen.back(), direct.back());
  const Module throwing = compile(kCallsOutside, options().define("outside", +[](int x) -> int { throw x; }));
  EXPECT_THROW(call<int(int)>(throwing, "f", 1), int);
}

TEST_P(Api, LandingPadsSelectByType) {
  const Module module = compile(R"(
@_ZTIi = external constant ptr
@_ZTId = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
define i32 @guard(ptr %callback, ptr %cleaned, i32 %kept) personality ptr @__gxx_personality_v0 {
  %r = invoke i32 %callback() to label %returned unwind label %landed
returned:
  ret i32 %r
landed:
  %pair = landingpad { ptr, i32 } cleanup catch ptr @_ZTId catch ptr @_ZTIi
  store i32 %kept, ptr %cleaned
  %selector = extractvalue { ptr, i32 } %pair, 1
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %isInt = icmp eq i32 %selector, %id
  br i1 %isInt, label %caught, label %onwards
caught:
  %exception = extractvalue { ptr, i32 } %pair, 0
  %object = call ptr @__cxa_begin_catch(ptr %exception)
  %number = load i32, ptr %object
  call void @__cxa_end_catch()
  %sum = add i32 %number, %kept
  ret i32 %sum
onwards:
  resume { ptr, i32 } %pair
})",
                                options().useProcessSymbols());
  const auto guard = orThrow(module.function<int(int (*)(), int*, int)>("guard"));
  int cleaned = 0;
  EXPECT_EQ(guard([] { return 5; }, &cleaned, 1), 5);
  EXPECT_EQ(cleaned, 0);
  EXPECT_EQ(guard([]() -> int { throw 40; }, &cleaned, 2), 42);
  EXPECT_THROW(guard([]() -> int { throw std::bad_cast(); }, &cleaned, 3), std::bad_cast);
  EXPECT_EQ(cleaned, 3);
}

/// It has data, a thread-local variable, a destructor and a call of the host.
std::string smallModule(int number) {
  return cat(kCallsOutside, "\n@own = thread_local global i32 ", number, R"(
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @end, ptr null }]
define void @end() { ret void }
define i32 @g() {
  %v = load i32, ptr @own
  %r = call i32 @f(i32 %v)
  ret i32 %r
})");
}

u64 mappedPages() {
  u64 pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages;
}

TEST_P(Api, HoldsMemoryFlatOverManyRounds) {
  const Options given = options().define("outside", twice);
  const auto run = [&](int rounds) {
    for (int i = 0; i < rounds; ++i) {
      ASSERT_EQ(call<int()>(compile(smallModule(i), Options(given).debugger(i % 16 == 0)), "g"), 2 * i + 1);
      ASSERT_FALSE(i % 16 == 1 && Module::compile("@x = global", given));
    }
  };
  run(1000);
  const u64 pages = mappedPages();
  const u64 heap = mallinfo2().uordblks;
  run(GetParam() ? 10'000 : 100'000);
  EXPECT_LE(mappedPages(), pages + 16);
  EXPECT_LE(mallinfo2().uordblks, heap + 32'768);
}

TEST_P(Api, NoPageIsWritableAndExecutable) {
  const Module module = compile(smallModule(1), options().define("outside", twice));
  EXPECT_EQ(call<int()>(module, "g"), 3);
  EXPECT_THAT(readFile("/proc/self/maps"), testing::AllOf(HasSubstr(" r-xp "), Not(HasSubstr(" rwx"))));
}

TEST_P(Api, ParentAndChildCompileApartAfterFork) {
  const Options given = options().define("outside", twice);
  std::atomic<bool> done = false;
  const std::jthread busy([&] {
    while (!done) call<int()>(compile(smallModule(0), Options(given).debugger()), "g");
  });
  for (int round = 0; round < 20; ++round) {
    std::optional<Module> inherited = compile(smallModule(round), given);
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const int before = call<int()>(*inherited, "g");
      inherited.reset();
      const int after = call<int()>(compile(smallModule(500), Options(given).debugger()), "g");
      _exit(before == 2 * round + 1 && after == 1001 ? 0 : 1);
    }
    const Module later = compile(smallModule(9), given);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(call<int()>(*inherited, "g"), 2 * round + 1);
    EXPECT_EQ(call<int()>(later, "g"), 19);
  }
  done = true;
}

TEST_P(Api, TellsPerfTheNames) {
  const std::string path = cat("/tmp/perf-", getpid(), ".map");
  call<int(int)>(compile(kCallsOutside, options().define("outside", twice)), "f", 1);
  EXPECT_FALSE(std::filesystem::exists(path));
  call<int(int)>(compile(kCallsOutside, options().define("outside", twice).profiler()), "f", 1);
  EXPECT_THAT(readFile(path), testing::MatchesRegex("0x[0-9a-f]+ 0x[0-9a-f]+ f\n"));
  std::filesystem::remove(path);
}

TEST(Lazy, ReadsABodyOnlyOnItsFirstCall) {
  std::vector<std::string> heard;
  const Module module = orThrow(Module::compile(
      R"(define i32 @broken() {
  ret i64 nonsense
}
define i32 @f(i1 %c) {
  br i1 %c, label %bad, label %good
bad:
  %r = call i32 @broken()
  ret i32 %r
good:
  ret i32 5
})",
      Options().lazy().onLazyError([&](const Error& error) { heard.push_back(error.toString()); })));
  EXPECT_EQ(call<int(bool)>(module, "f", false), 5);
  EXPECT_FALSE(module.lazyError());
  EXPECT_EQ(call<int(bool)>(module, "f", true), 0);
  EXPECT_THAT(errorOf(module.lazyError()), HasSubstr("<text>:2:11: error: expected a value"));
  EXPECT_THAT(heard, testing::ElementsAre(errorOf(module.lazyError())));
}

TEST(Lazy, ChecksWhatALinkedModuleHasYetToCompile) {
  const Module library = orThrow(Module::compile(kCallsOutside, Options().lazy()));
  const Module user =
      orThrow(Module::compile("declare i32 @f(i32)\ndefine i32 @g() {\n%r = call i32 @f(i32 1)\nret i32 "
                              "%r\n}\ndefine void @h() { ret void }",
                              Options().lazy().link(library)));
  EXPECT_FALSE(user.supports("g"));
  EXPECT_TRUE(user.supports("h"));
}

TEST(Lazy, AHandlerMayThrowThroughTheCall) {
  const Module module = orThrow(
      Module::compile(kCallsOutside, Options().lazy().onLazyError([](const Error& error) { throw error; })));
  EXPECT_THROW(call<int(int)>(module, "f", 1), Error);
}

TEST(Lazy, KeepsArgumentsAddressesAndErrno) {
  const Module module = orThrow(Module::compile(R"(
@pointer = global ptr @self
@alias = alias ptr (), ptr @self
define ptr @self() { ret ptr @self }
define double @many(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, double %p, double %q) {
  %1 = sub i64 %a, %b
  %2 = mul i64 %1, %c
  %3 = sub i64 %2, %d
  %4 = mul i64 %3, %e
  %5 = sub i64 %4, %f
  %6 = mul i64 %5, %g
  %7 = sitofp i64 %6 to double
  %8 = fmul double %7, %p
  %9 = fsub double %8, %q
  ret double %9
})",
                                                Options().lazy()));
  errno = EDOM;
  const auto many =
      orThrow(module.function<double(long, long, long, long, long, long, long, double, double)>("many"));
  EXPECT_EQ(many(9, 2, 3, 4, 5, 6, 7, 0.5, 0.25), (((9 - 2) * 3 - 4) * 5 - 6) * 7 * 0.5 - 0.25);
  EXPECT_EQ(errno, EDOM);
  void* self = orThrow(module.address("self"));
  EXPECT_EQ(call<void*()>(module, "alias"), self);
  EXPECT_EQ(*orThrow(module.variable<void*>("pointer")), self);
}

TEST(Lazy, ModulesMayCallEachOther) {
  const auto text = [](const char* own, const char* other, int atZero) {
    return cat("declare i32 @", other, "(i32)\ndefine i32 @", own, R"((i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %end, label %on
on:
  %m = sub i32 %n, 1
  %r = call i32 @)",
               other, "(i32 %m)\n  ret i32 %r\nend:\n  ret i32 ", atZero, "\n}");
  };
  const Module* second = nullptr;
  const Module even = orThrow(Module::compile(
      text("even", "odd", 1),
      Options().lazy().resolver([&](const std::string& name) { return *second->address(name); })));
  const Module odd = orThrow(Module::compile(text("odd", "even", 0), Options().link(even)));
  second = &odd;
  EXPECT_EQ(call<int(int)>(even, "even", 10), 1);
  EXPECT_EQ(call<int(int)>(even, "even", 7), 0);
}

}  // namespace
}  // namespace lockstep::test
