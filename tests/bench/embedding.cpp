// What an application pays for the JIT: its size, its first call, and the start of a large program.
#include <malloc.h>

#include <cstdarg>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "lockstep/jit.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

void measureSize() {
  const std::string stripped = keptPath("stripped.so");
  test::outputOf({"strip", LOCKSTEP_BINARY_DIR "/liblockstep.so", "-o", stripped});
  std::printf("The shared library, which holds x86-64 alone, stripped: %.2f MB\n",
              static_cast<double>(std::filesystem::file_size(stripped)) / 1e6);
}

void compareFirstCalls() {
  const std::string path = LOCKSTEP_SOURCE_DIR "/tests/bench/small.ll";
  const Words ours{LOCKSTEP_BINARY_DIR "/first_call", path};
  const Words theirs{LOCKSTEP_BINARY_DIR "/lljit_peer", path, "1"};
  std::array<long, 2> answers{};
  const auto fromMain = [](const Words& command, long& answer) -> Job {
    return [&] {
      Cost cost{};
      std::istringstream(test::outputOf(command)) >> cost.seconds >> answer >> cost.seconds;
      return cost;
    };
  };
  const std::vector<Cost> costs = leastCosts(
      {fromMain(ours, answers[0]), fromMain(theirs, answers[1]), process(ours), process(theirs)}, 20);
  if (answers[0] != answers[1]) throw std::runtime_error("LLJIT gives another answer");
  std::puts("From nothing to the first call of a function of 20 instructions, in a new process");
  for (const int i : {0, 2}) {
    std::printf("  %-18s Lockstep %.2f ms, LLJIT %.2f ms: %.1f times faster\n",
                i == 0 ? "from main" : "the whole process", 1e3 * costs[i].seconds,
                1e3 * costs[i + 1].seconds, costs[i + 1].seconds / costs[i].seconds);
  }
}

struct FirstLine {};

/// Ends the program at its first output.
int stopAtFirstLine(const char* /*format*/, ...) { throw FirstLine(); }

void compareLazyStart(const Processor& processor) {
  const std::string text = test::readFile(irOf(test::kDuktape, processor));
  std::array<std::string, 3> words{"duktape", "1", keptPath("hello.js")};
  std::ofstream(words[2]) << "print('Hello');\n";
  const auto start = [&](bool isLazy) {
    return timed([&, isLazy] {
      const Module module = orThrow(Module::compile(text, Options()
                                                              .target(processor.target)
                                                              .useProcessSymbols()
                                                              .define("printf", stopAtFirstLine)
                                                              .lazy(isLazy)));
      std::array argv{words[0].data(), words[1].data(), words[2].data()};
      try {
        orThrow(module.function<int(int, char**)>("main"))(argv.size(), argv.data());
      } catch (const FirstLine&) {
        return;
      }
      throw std::runtime_error("Duktape printed nothing");
    });
  };
  const std::vector<Cost> costs = leastCosts({start(false), start(true)}, 10);
  std::printf("Duktape, from its text to a script's first line: %.1f ms, lazily %.1f ms: %.1f times sooner\n",
              1e3 * costs[0].seconds, 1e3 * costs[1].seconds, costs[0].seconds / costs[1].seconds);
}

void compareCacheHit(const Processor& processor) {
  const std::string text = test::readFile(irOf(test::kDuktape, processor));
  const auto compile = [&](const std::string& folder) {
    return timed([&, folder] {
      orThrow(
          Module::compile(text, Options().target(processor.target).useProcessSymbols().cacheFolder(folder)));
    });
  };
  const std::vector<Cost> costs = leastCosts({compile(""), compile(keptPath("cache"))}, 10);
  std::printf("Duktape, from its text to callable code: %.1f ms, from the cache %.1f ms: %.1f times faster\n",
              1e3 * costs[0].seconds, 1e3 * costs[1].seconds, costs[0].seconds / costs[1].seconds);
}

[[gnu::noinline]] void stop() { throw FirstLine(); }

double secondsOfThrow() {
  constexpr int kThrows = 1000;
  const Job job = timed([] {
    for (int i = 0; i < kThrows; ++i) {
      try {
        stop();
      } catch (const FirstLine&) {
        continue;
      }
    }
  });
  return leastCosts({job}, 20)[0].seconds / kThrows;
}

double residentBytes() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096;
}

void measureManyModules() {
  constexpr int kModules = 100000;
  const std::string text = test::readFile(LOCKSTEP_SOURCE_DIR "/tests/bench/small.ll");
  const double usual = secondsOfThrow();
  const double before = residentBytes();
  std::vector<Module> modules;
  modules.reserve(kModules);
  for (int i = 0; i < kModules; ++i) modules.push_back(orThrow(Module::compile(text)));
  const double crowded = secondsOfThrow();
  std::printf(
      "With %d live modules of 20 instructions, each takes %.0f bytes, and the host's throw %.2f us, "
      "against %.2f us with none: %.2f times\n\n",
      kModules, (residentBytes() - before) / kModules, 1e6 * crowded, 1e6 * usual, crowded / usual);
}

}  // namespace

void compareEmbedding(const Selection& selection) {
  measureSize();
  compareFirstCalls();
  compareLazyStart(selection.processors[0]);
  compareCacheHit(selection.processors[0]);
  measureManyModules();
}

}  // namespace lockstep::bench
