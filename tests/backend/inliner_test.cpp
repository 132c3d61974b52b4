// What the inliner and the lists of parts must do at sizes that the differential tests do not reach.
#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "isel/compile.h"
#include "jit/opt/part_lists.h"
#include "jit/text/reader.h"
#include "lockstep/sim.h"
#include "targets/backends.h"
#include "tests/support/large_modules.h"

namespace lockstep::test {
namespace {

isel::Image compileGrowth(std::string_view name, int size, std::string_view target) {
  std::ostringstream text;
  writeModule(text, *std::ranges::find(growths(), name, &Growth::name), size);
  isel::Image image = isel::compile(*text::readModule(text.str(), "test.ll"),
                                    **targets::createBackend(*targets::find(target)));
  EXPECT_TRUE(image.refusals.empty());
  return image;
}

TEST(Inliner, LeavesNoCodeForTheLinksOfALocalChain) {
  const auto functions = [](const isel::Image& image) {
    return std::ranges::count(image.symbols, true, &isel::Symbol::isFunction);
  };
  EXPECT_EQ(functions(compileGrowth("inlined chain", 20000, "host")), 1);
  EXPECT_EQ(functions(compileGrowth("chain of calls", 200, "tonga")), 1);
}

TEST(Inliner, KeepsTheCodeOfAnExportedChainLinear) {
  for (const char* target : {"host", "tonga"}) {
    const auto bytes = [&](int size) {
      return compileGrowth("exported chain", size, target)[isel::SectionId::Text].size;
    };
    EXPECT_LT(bytes(512), 8 * bytes(128)) << target;
  }
}

/// R600 has no calls, so it shows what was inlined.
TEST(Inliner, TellsACallbackFromRecursion) {
  const Result<sim::Program> program = sim::Program::read(R"(
define internal i32 @apply(ptr %f, i32 %x) alwaysinline {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}
define internal i32 @double(i32 %x) alwaysinline {
  %r = add i32 %x, %x
  ret i32 %r
}
define i32 @nested(i32 %x) alwaysinline {
  %r = call i32 @apply(ptr @double, i32 %x)
  ret i32 %r
}
define i32 @twice(i32 %x) {
  %r = call i32 @apply(ptr @nested, i32 %x)
  ret i32 %r
}
define i32 @count(i32 %x) alwaysinline {
  %done = icmp eq i32 %x, 0
  br i1 %done, label %end, label %more
more:
  %y = sub i32 %x, 1
  %z = call i32 @apply(ptr @count, i32 %y)
  %r = add i32 %z, 2
  ret i32 %r
end:
  ret i32 0
})");
  ASSERT_TRUE(program);
  EXPECT_EQ(program->call("redwood", "twice", {21})->result, "42");
  EXPECT_EQ(program->call("host", "count", {40})->result, "80");
  const Result<sim::Reply> recursive = program->call("redwood", "count", {40});
  EXPECT_THAT(recursive ? "" : recursive.error().cause, testing::HasSubstr("recursion"));
}

/// Lists of 7 rows with 100 parts each are changed at random, and any earlier version may be read.
TEST(PartLists, AgreeWithCopies) {
  constexpr u32 kRows = 7;
  constexpr u32 kWidth = 100;
  opt::PartLists lists;
  std::vector<std::vector<ir::Value>> copies{std::vector<ir::Value>(std::size_t{kRows} * kWidth)};
  std::vector versions{lists.add(copies[0])};
  std::mt19937 random(1);
  for (u32 step = 1; step < 2000; ++step) {
    const u32 from = step - 1 - random() % std::min(step, 5U);
    const u32 row = random() % kRows * kWidth;
    const u32 column = random() % kWidth;
    const opt::PartLists::List old = lists.member(versions[from], row, kWidth);
    ASSERT_EQ(lists.member(old, column, 1).first, copies[from][row + column]);
    versions.push_back(
        lists.withMember(versions[from], row, lists.withMember(old, column, {ir::Value{step}, 1})));
    copies.push_back(copies[from]);
    copies.back()[row + column] = ir::Value{step};
    if (step % 100 == 0) {
      ASSERT_THAT(lists.view(versions[step - 1]), testing::ElementsAreArray(copies[step - 1]));
    }
  }
}

}  // namespace
}  // namespace lockstep::test
