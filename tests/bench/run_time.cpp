// How fast the code is: whole programs, and xxHash call by call.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "jit/support/strings.h"
#include "lockstep/jit.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"
#include "tests/support/xxhash.h"

namespace lockstep::bench {
namespace {

void printSummary(const std::vector<double>& ratios) {
  double logSum = 0;
  for (const double ratio : ratios) logSum += std::log(ratio);
  std::printf("  geometric mean %.2f times llc's time, worst %.2f\n\n", std::exp(logSum / ratios.size()),
              *std::ranges::max_element(ratios));
}

/// Makes an object by `command`, links it, and gives the program's path.
std::string build(const std::string& path, const Words& inputs, const Words& command) {
  update(path + ".o", inputs, command);
  update(path, {path + ".o"}, {"clang-19", path + ".o", "-lm"});
  return path;
}

double compareProgram(const test::WholeProgram& program, const Processor& processor) {
  const std::string input = irOf(program, processor);
  const std::string stem = keptPath(cat(program.name, '.', processor.name));
  const std::string ours =
      build(stem + ".lockstep", {input, test::kLockstep}, lockstepCommand(input, processor));
  const std::string theirs = build(stem + ".llc", {input}, llcCommand(input, "-O2"));
  std::array<std::string, 2> outputs;
  const std::vector<Cost> costs =
      leastCosts({process(program.withArguments({ours}, program.benchmarkSize), &outputs[0]),
                  process(program.withArguments({theirs}, program.benchmarkSize), &outputs[1])},
                 5);
  if (outputs[0] != outputs[1])
    throw std::runtime_error(cat(ours, " and ", theirs, " print different things"));
  const double ratio = costs[0].seconds / costs[1].seconds;
  std::printf("  %-14s %8.1f ms %8.1f ms  %5.2f\n", program.name, 1e3 * costs[0].seconds,
              1e3 * costs[1].seconds, ratio);
  return ratio;
}

void compareCalls(test::Hash* ours, test::Hash* theirs) {
  std::vector<unsigned char> data(1 << 16);
  std::iota(data.begin(), data.end(), 0);
  std::vector<double> ratios;
  for (int kind = 0; kind < std::ssize(test::kHashNames); ++kind) {
    for (const std::size_t size : {std::size_t{12}, std::size_t{200}, data.size()}) {
      const std::size_t calls = (1 << 23) / (size + 200);
      std::array<std::uint64_t, 2> sums{};
      const auto job = [&](test::Hash* hash, std::uint64_t& sum) {
        return timed([&, hash] {
          for (std::size_t call = 0; call < calls; ++call) sum += hash(kind, data.data(), size, call);
        });
      };
      const std::vector<Cost> costs = leastCosts({job(ours, sums[0]), job(theirs, sums[1])}, 40);
      if (sums[0] != sums[1]) throw std::runtime_error("the two builds give different hashes");
      ratios.push_back(costs[0].seconds / costs[1].seconds);
      std::printf("  %-18s %6zu bytes %9.1f ns %9.1f ns  %5.2f\n", test::kHashNames[kind], size,
                  1e9 * costs[0].seconds / calls, 1e9 * costs[1].seconds / calls, ratios.back());
    }
  }
  printSummary(ratios);
}

}  // namespace

void compareRunTimes(const Selection& selection) {
  for (const Processor& processor : selection.processors) {
    std::printf("Run time, %-6s %11s %11s\n", processor.name, "Lockstep", "llc -O2");
    std::vector<double> ratios;
    ratios.reserve(selection.programs.size());
    for (const test::WholeProgram& program : selection.programs)
      ratios.push_back(compareProgram(program, processor));
    printSummary(ratios);
  }
}

void compareHashes(const Selection& selection) {
  for (const Processor& processor : selection.processors) {
    const test::TempDir folder;
    const std::string input = irOf({"xxhash"}, processor);
    const std::string text = test::readFile(input);
    const auto llc = [&](const std::string& path, const std::string& object) {
      return process(withOutput(llcCommand(path, "-O2"), folder.path(object)));
    };
    const auto compile = [&] {
      return orThrow(Module::compile(text, Options().target(processor.target).useProcessSymbols()));
    };
    const std::vector<Cost> costs =
        leastCosts({timed(compile), llc(input, "xxhash.o"), llc(folder.write("empty.ll", ""), "empty.o")}, 5);
    const double llcSeconds = costs[1].seconds - costs[2].seconds;

    std::printf("xxHash, %-25s %12s %12s\n", processor.name, "Lockstep", "llc -O2");
    std::printf("  %-31s %9.2f ms %9.2f ms  %5.1f times faster (llc's %.1f ms start-up left out)\n",
                "text to machine code", 1e3 * costs[0].seconds, 1e3 * llcSeconds,
                llcSeconds / costs[0].seconds, 1e3 * costs[2].seconds);
    const Module module = compile();
    compareCalls(orThrow(module.function<test::Hash>("hash")),
                 test::loadHash(folder.path("xxhash.o"), folder.path("xxhash.so")));
  }
}

}  // namespace lockstep::bench
