// A front end's plain IR: Lockstep beside `opt -O2 | llc -O2`.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "jit/support/strings.h"
#include "tests/bench/bench.h"

namespace lockstep::bench {
namespace {

struct Ratios {
  double run;
  double compile;
  double ownSeconds = 0;
  double peerSeconds = 0;
};

Ratios compareProgram(const test::WholeProgram& program, const Processor& processor) {
  const std::string stem = keptPath(cat(program.name, '.', processor.name, ".plain"));
  update(stem + ".ll", {program.source()},
         {"clang-19", "-O2", processor.clangFlag, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm",
          program.source()});
  const Cost ours =
      leastCosts({process(withOutput(lockstepCommand(stem + ".ll", processor), stem + ".lockstep.o"))}, 5)[0];
  const double theirs = process({"opt-19", "-O2", stem + ".ll", "-o", stem + ".bc"})().seconds +
                        process(withOutput(llcCommand(stem + ".bc", "-O2"), stem + ".llvm.o"))().seconds;
  std::array<std::string, 2> outputs;
  std::vector<Job> jobs;
  for (const char* side : {".lockstep", ".llvm"}) {
    update(stem + side, {stem + side + ".o"}, {"clang++-19", stem + side + ".o"});
    jobs.push_back(
        process(program.withArguments({stem + side}, program.benchmarkSize), &outputs[jobs.size()]));
  }
  const std::vector<Cost> runs = leastCosts(jobs, 5);
  if (outputs[0] != outputs[1])
    throw std::runtime_error(cat("the two builds of ", stem, " print different things"));
  const Ratios ratios{runs[0].seconds / runs[1].seconds, theirs / ours.seconds, ours.seconds, theirs};
  std::printf("  %-14s %8.1f ms %8.1f ms  %5.2f %9.1f ms %8.1f ms  %5.1f\n", program.name,
              1e3 * runs[0].seconds, 1e3 * runs[1].seconds, ratios.run, 1e3 * ours.seconds, 1e3 * theirs,
              ratios.compile);
  return ratios;
}

void compareOnOptimisedIr(const Processor& processor) {
  const Words command =
      withOutput(lockstepCommand(irOf(test::kDuktape, processor), processor), keptPath("scratch.o"));
  Words without = command;
  without.emplace_back("-O0");
  const std::vector<Cost> costs = leastCosts({process(command), process(without)}, 10);
  std::printf("  Duktape from clang -O2 compiles in %.1f ms, and with -O0 in %.1f ms: %.2f times\n\n",
              1e3 * costs[0].seconds, 1e3 * costs[1].seconds, costs[0].seconds / costs[1].seconds);
}

}  // namespace

void compareOptimisers(const Selection& selection) {
  for (const Processor& processor : selection.processors) {
    std::printf("Unoptimised IR, %-6s: run time for Lockstep and LLVM, and then compile time\n",
                processor.name);
    std::vector<test::WholeProgram> programs = selection.programs;
    if (programs.size() == test::kWholePrograms.size())
      programs.insert(programs.end(), test::kFrontEndPrograms.begin(), test::kFrontEndPrograms.end());
    Ratios means{1, 1};
    double worst = 0;
    for (const test::WholeProgram& program : programs) {
      const Ratios ratios = compareProgram(program, processor);
      means.run *= std::pow(ratios.run, 1.0 / programs.size());
      means.compile *= std::pow(ratios.compile, 1.0 / programs.size());
      means.ownSeconds += ratios.ownSeconds;
      means.peerSeconds += ratios.peerSeconds;
      worst = std::max(worst, ratios.run);
    }
    std::printf("  geometric mean %.2f times LLVM's run time, worst %.2f; compiles %.1f times faster\n",
                means.run, worst, means.compile);
    std::printf("  all together compile in %.0f ms against %.0f ms: %.1f times faster\n",
                1e3 * means.ownSeconds, 1e3 * means.peerSeconds, means.peerSeconds / means.ownSeconds);
    compareOnOptimisedIr(processor);
  }
}

}  // namespace lockstep::bench
