// The cache of compiled code. A hit shows as an entry that was not written again.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "jit/support/strings.h"
#include "lockstep/builder.h"
#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Cache : public testing::Test {
 protected:
  Options options() const { return Options().cacheFolder(folder_); }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::directory_iterator(folder_)) {
      if (entry.path().extension() == ".lockstep-entry") found.push_back(entry.path());
    }
    return found;
  }

  /// A second name keeps the old file, so an entry that has only one is new.
  template <class Input>
  Module compile(Input&& input, const Options& given, bool isHit) {
    fs::create_directories(folder_);
    for (const fs::path& entry : entries()) fs::create_hard_link(entry, dir_.path(cat("link", ++links_)));
    Module module = orThrow(Module::compile(input, given));
    EXPECT_EQ(std::ranges::none_of(entries(), [](const auto& it) { return fs::hard_link_count(it) == 1; }),
              isHit);
    return module;
  }

  const TempDir dir_;
  const std::string folder_ = dir_.path("some/cache");
  int links_ = 0;
};

constexpr const char* kProgram = R"(
@count = global i32 0
@own = thread_local global i32 9
@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @start, ptr null}]
define internal void @start() {
  store i32 40, ptr @count
  ret void
}
declare i32 @outside(i32)
define weak i32 @step() { ret i32 1 }
define i32 @f(i32 %x) {
  %r = call i32 @outside(i32 %x)
  %step = call i32 @step()
  %s = add i32 %r, %step
  ret i32 %s
})";

int twice(int x) { return 2 * x; }
int fails(int /*x*/) { throw std::range_error("no"); }
int hundred() { return 100; }
long wide(long x) { return x; }

std::string returning(int number) { return cat("define i32 @f() { ret i32 ", number, " }"); }

TEST_F(Cache, GivesAModuleThatIsLikeAFreshOne) {
  for (const bool isHit : {false, true}) {
    const Module module = compile(kProgram, options().define("outside", twice), isHit);
    EXPECT_EQ(call<int(int)>(module, "f", 4), 9);
    EXPECT_EQ(*orThrow(module.variable<int>("count")), 40);
    EXPECT_EQ(*orThrow(module.variable<int>("own")), 9);
    EXPECT_THAT(errorOf(module.function<void()>("f")), HasSubstr("is i32 (i32)"));
  }
  EXPECT_THROW(call<int(int)>(compile(kProgram, options().define("outside", fails), true), "f", 4),
               std::range_error);
}

TEST_F(Cache, NoticesWhatTheHostOffers) {
  for (const bool isHit : {false, true})
    EXPECT_THAT(errorOf(compile(kProgram, options(), isHit).check("f")), HasSubstr("outside"));
  const auto resolve = [](const std::string& name) {
    return name == "outside" ? reinterpret_cast<void*>(twice) : nullptr;
  };
  EXPECT_EQ(call<int(int)>(compile(kProgram, options().resolver(resolve), false), "f", 4), 9);
  EXPECT_EQ(
      call<int(int)>(compile(kProgram, options().resolver(resolve).define("step", hundred), false), "f", 4),
      108);
  EXPECT_THAT(errorOf(Module::compile(kProgram, options().define("outside", wide))), HasSubstr("offered as"));
}

TEST_F(Cache, HoldsNothingOfALinkedModule) {
  for (const int factor : {3, 5}) {
    const Module other = orThrow(
        Module::compile(cat("define i32 @outside(i32 %x) { %r = mul i32 %x, ", factor, " ret i32 %r }")));
    EXPECT_EQ(call<int(int)>(compile(kProgram, options().link(other), factor == 5), "f", 2), 2 * factor + 1);
  }
}

TEST_F(Cache, IsKeyedByTheInputAndTheOptions) {
  for (const bool isHit : {false, true}) {
    EXPECT_EQ(call<int()>(compile(returning(1), options(), isHit), "f"), 1);
    EXPECT_EQ(call<int()>(compile(returning(2), options(), isHit), "f"), 2);
    compile(returning(1), options().optimise(false), isHit);
    compile(returning(1), options().target("x86-64+sse4.1"), isHit);
    compile(returning(1), options().debugger(), isHit);
    const Module module = compile(returning(1), options().replaceable("f"), isHit);
    orThrow(module.replace("f", hundred));
    EXPECT_EQ(call<int()>(module, "f"), 100);
  }
}

TEST_F(Cache, TakesBuilders) {
  for (const int round : {0, 1, 2}) {
    Builder builder;
    builder.define("f", Builder::kI32, {});
    builder.ret(builder.integer(Builder::kI32, round / 2));
    EXPECT_EQ(call<int()>(compile(builder, options(), round == 1), "f"), round / 2);
  }
}

TEST_F(Cache, KeepsTheStackProtectorOfIncludedCode) {
  Builder builder;
  builder.include(R"(
    define void @f(i64 %size) sspreq {
      %buffer = alloca [16 x i8]
      call void @llvm.memset.p0.i64(ptr %buffer, i8 1, i64 %size, i1 true)
      ret void
    })");
  builder.mark(builder.find("f"), Builder::Mark::External);
  void (*const fail)() = [] { _exit(42); };
  const Module module = orThrow(Module::compile(builder, options().define("__stack_chk_fail", fail)));
  EXPECT_EXIT(call<void(long)>(module, "f", 64), testing::ExitedWithCode(42), "");
}

TEST_F(Cache, TakesDamageAsAMiss) {
  compile(returning(1), options(), false);
  const std::string whole = readFile(entries()[0]);
  for (std::size_t at = 0; at < whole.size(); at += 13) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      std::ofstream(entries()[0]) << damaged;
      EXPECT_EQ(call<int()>(compile(returning(1), options(), false), "f"), 1);
    }
  }
  const std::string file = entries()[0];
  EXPECT_EQ(call<int()>(orThrow(Module::compile(returning(3), Options().cacheFolder(file))), "f"), 3);
}

TEST_F(Cache, KeepsItsLimitAmongProcessesAndSparesOtherFiles) {
  fs::create_directories(folder_);
  std::ofstream(folder_ + "/notes.txt") << std::string(100000, 'x');
  std::vector<pid_t> children;
  for (int process = 0; process < 4; ++process) {
    if (children.emplace_back(fork()) != 0) continue;
    for (int i = 0; i < 200; ++i) {
      const int number = i * (process + 1) % 23;
      if (call<int()>(orThrow(Module::compile(returning(number), options().cacheLimit(65536))), "f") !=
          number)
        _exit(1);
    }
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_THAT(entries().size(), testing::AllOf(testing::Ge(8), testing::Le(16)));
  EXPECT_EQ(fs::file_size(folder_ + "/notes.txt"), 100000);
}

}  // namespace
}  // namespace lockstep::test
