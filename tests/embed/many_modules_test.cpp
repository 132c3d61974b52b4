// Modules that share pages and unwind tables.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "jit/support/strings.h"
#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

int throwIfOdd(int x) {
  if (x % 2 != 0) throw std::range_error("odd");
  return x;
}

/// Its `f(x)` is x plus `number` plus the sum of all earlier x.
Module numbered(int number, bool isLazy = false, int constantBytes = 1, int alignment = 4) {
  const std::string text = cat("@sum = global i32 0, align ", alignment, "\n@number = constant i32 ", number,
                               "\n@room = constant [", constantBytes, R"( x i8] zeroinitializer
declare i32 @throwIfOdd(i32)
define internal i32 @inner(i32 %x) noinline {
  %r = call i32 @throwIfOdd(i32 %x)
  %old = load i32, ptr @sum
  %new = add i32 %old, %r
  store i32 %new, ptr @sum
  ret i32 %new
}
define i32 @f(i32 %x) {
  %r = call i32 @inner(i32 %x)
  %n = load volatile i32, ptr @number
  %s = add i32 %r, %n
  ret i32 %s
})");
  return orThrow(Module::compile(text, Options().define("throwIfOdd", throwIfOdd).lazy(isLazy)));
}

void expectFresh(const Module& module, int number) {
  EXPECT_THROW(call<int(int)>(module, "f", 1), std::range_error);
  EXPECT_EQ(call<int(int)>(module, "f", 2), number + 2);
}

std::vector<Module> crowd(int count) {
  std::vector<Module> modules;
  modules.reserve(count);
  for (int i = 0; i < count; ++i) modules.push_back(numbered(i));
  return modules;
}

long mappings() { return std::ranges::count(readFile("/proc/self/maps"), '\n'); }

TEST(ManyModules, NeedFewMappings) {
  const long before = mappings();
  std::vector<Module> modules;
  modules.reserve(4000);
  for (int i = 0; i < 4000; ++i) modules.push_back(numbered(i, i % 5 == 0, i % 4 == 0 ? 5 * i + 1 : 1));
  for (int i = 0; i < 4000; ++i) expectFresh(modules[i], i);
  EXPECT_LT(mappings(), before + 400);
  EXPECT_THAT(readFile("/proc/self/maps"), testing::Not(testing::HasSubstr(" rwx")));
}

TEST(ManyModules, ReuseMemoryAsIfItWereNew) {
  std::vector<Module> modules = crowd(200);
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (int round = 0; round < 3000; ++round) {
    const int alignment = 4 << random() % 12;
    Module& module = modules[random() % modules.size()];
    module = numbered(round, round % 7 == 0, 1 + static_cast<int>(random() % 9000), alignment);
    EXPECT_EQ(std::bit_cast<u64>(orThrow(module.address("sum"))) % alignment, 0);
    expectFresh(module, round);
  }
  for (const Module& module : modules) EXPECT_THROW(call<int(int)>(module, "f", 1), std::range_error);
}

TEST(ManyModules, RunAndUnwindWhileTheirNeighboursChange) {
  std::vector<Module> modules = crowd(100);
  std::atomic<bool> isDone = false;
  std::thread user([&] {
    for (int i = 0; !isDone; i = (i + 2) % 100) {
      EXPECT_THROW(call<int(int)>(modules[i], "f", 1), std::range_error);
      EXPECT_EQ(call<int(int)>(modules[i], "f", 0), i);
    }
  });
  for (int round = 0; round < 3000; ++round) modules[2 * round % 100 + 1] = numbered(round);
  isDone = true;
  user.join();
}

TEST(ManyModules, StayApartAfterAFork) {
  std::vector<Module> modules = crowd(100);
  const pid_t child = fork();
  if (child == 0) {
    for (Module& module : modules) expectFresh(module = numbered(-1), -1);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  for (int i = 0; i < 100; ++i) expectFresh(modules[i], i);
}

TEST(ManyModules, MayBeLargerThanARegion) {
  const std::vector<Module> modules = crowd(20);
  const Module large = orThrow(Module::compile("@bytes = global [400000000 x i8] zeroinitializer"));
  static_cast<char*>(orThrow(large.address("bytes")))[399999999] = 1;
  expectFresh(numbered(7, false, 40000000), 7);
}

}  // namespace
}  // namespace lockstep::test
