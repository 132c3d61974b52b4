// Eight threads compile, link, call and drop modules, and share a lazy one. Prints how many calls were right.
#include <lockstep/builder.h>
#include <lockstep/jit.h>

#include <atomic>
#include <cstdio>
#include <thread>

namespace {

using lockstep::Builder;
using lockstep::Module;
using lockstep::Options;

constexpr int kThreads = 8;
constexpr int kRounds = 25;

/// @stepN adds 1 to N and its argument.
std::string chain() {
  std::string text = "@calls = thread_local global i32 0\ndefine i32 @step0(i32 %x) {\n  ret i32 %x\n}\n";
  for (int i = 1; i <= kRounds; ++i) {
    text += "define i32 @step" + std::to_string(i) + "(i32 %x) {\n  %y = add i32 %x, " + std::to_string(i) +
            "\n  %r = call i32 @step" + std::to_string(i - 1) + "(i32 %y)\n  ret i32 %r\n}\n";
  }
  return text;
}

// It needs a thread-local variable of each module, the routine library, and a host function that throws.
constexpr const char* kUser = R"(
@calls = external thread_local global i32
@own = thread_local global fp128 0xL00000000000000004000000000000000
declare i32 @step3(i32)
declare void @raise(i32)
define i32 @use(i32 %x) {
  %old = load i32, ptr @calls
  %new = add i32 %old, 1
  store i32 %new, ptr @calls
  %two = load fp128, ptr @own
  %four = fmul fp128 %two, %two
  %whole = fptosi fp128 %four to i32
  %stepped = call i32 @step3(i32 %x)
  %sum = add i32 %stepped, %whole
  %all = add i32 %sum, %new
  call void @raise(i32 %all)
  unreachable
})";

void raiseNumber(int number) { throw number; }

int callUser(const Options& options, int argument) {
  const Module module = *Module::compile(kUser, options);
  try {
    return (*module.function<int(int)>("use"))(argument);
  } catch (int number) {
    return number;
  }
}

int callBuilt(int number) {
  Builder builder;
  builder.define("f", Builder::kI32, {});
  builder.ret(builder.integer(Builder::kI32, number));
  const Module module = *Module::compile(builder);
  return (*module.function<int()>("f"))();
}

}  // namespace

int main() try {
  const Module shared = *Module::compile(chain(), Options().lazy());
  const Options linked = Options().link(shared).define("raise", raiseNumber);
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (int round = 1; round <= kRounds; ++round) {
        const int stepped = (*shared.function<int(int)>("step" + std::to_string(round)))(thread);
        right += stepped == thread + round * (round + 1) / 2;
        const Options options = Options(linked).lazy(round % 2 == 0).debugger(round % 3 == 0);
        right += callUser(options, thread) == thread + 6 + 4 + round;
        right += callBuilt(round) == round;
        right += !Module::compile("define broken");
      }
    });
  }
  threads.clear();
  std::printf("%d of %d\n", right.load(), 4 * kThreads * kRounds);
  return 0;
} catch (const std::exception& exception) {
  std::puts(exception.what());
  return 1;
}
