// What compiling costs: a large program and a tiny function.
#include <cstdio>

#include "jit/support/strings.h"
#include "lockstep/jit.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

constexpr double kMebibyte = 1 << 20;

}  // namespace

void compareCompileTimes(const Selection& selection) {
  const Processor& processor = selection.processors[0];
  const std::string input = irOf(test::kDuktape, processor);
  const std::string output = keptPath("scratch.o");
  const std::vector<Cost> costs = leastCosts({process(withOutput(lockstepCommand(input, processor), output)),
                                              process(withOutput(llcCommand(input, "-O0"), output)),
                                              process(withOutput(llcCommand(input, "-O2"), output))},
                                             3);
  std::printf("Duktape for %s: text to object, whole process, one thread\n", processor.name);
  std::printf("  Lockstep %9.1f ms %7.1f MiB\n", 1e3 * costs[0].seconds, costs[0].bytes / kMebibyte);
  for (const int i : {1, 2}) {
    std::printf("  llc -O%d  %9.1f ms %7.1f MiB   Lockstep is %.1f times faster, in %.2f of the memory\n",
                2 * i - 2, 1e3 * costs[i].seconds, costs[i].bytes / kMebibyte,
                costs[i].seconds / costs[0].seconds, costs[0].bytes / costs[i].bytes);
  }
  std::puts("");
}

void compareLatency(const Selection& /*selection*/) {
  constexpr int kCompiles = 200;
  const std::string path = LOCKSTEP_SOURCE_DIR "/tests/bench/small.ll";
  const std::string text = test::readFile(path);
  const std::array<int, 4> values{5, -3, 900, 41};
  long answer = 0;
  const auto ours = [&] {
    std::vector<Module> modules;
    long (*score)(const int*, long, int) = nullptr;
    const Job compile = timed([&] {
      modules.push_back(orThrow(Module::compile(text)));
      score = orThrow(modules.back().function<long(const int*, long, int)>("score"));
    });
    const Cost cost = leastCosts({compile}, kCompiles)[0];
    answer = score(values.data(), values.size(), 100);
    return cost;
  };
  const auto theirs = [&] {
    const std::string output = test::outputOf({LOCKSTEP_BINARY_DIR "/lljit_peer", path, cat(kCompiles)});
    std::size_t end = 0;
    const double seconds = std::stod(output, &end);
    if (std::stol(output.substr(end)) != answer) throw std::runtime_error("LLJIT gives another answer");
    return Cost{seconds};
  };
  const std::vector<Cost> costs = leastCosts({ours, theirs}, 3);
  std::printf("A function of 20 instructions, text to callable, warm\n");
  std::printf("  Lockstep %.1f us, LLJIT -O2 %.1f us: %.1f times faster\n\n", 1e6 * costs[0].seconds,
              1e6 * costs[1].seconds, costs[1].seconds / costs[0].seconds);
}

}  // namespace lockstep::bench
