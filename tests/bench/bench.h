#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lockstep/error.h"
#include "tests/support/whole_programs.h"

namespace lockstep::bench {

using Words = std::vector<std::string>;

/// One processor, as clang and as Lockstep name it. The IR carries clang's choice to llc.
struct Processor {
  const char* name;
  const char* clangFlag;
  const char* target;
};

struct Selection {
  std::vector<test::WholeProgram> programs;
  std::vector<Processor> processors;
};

void compareCompileTimes(const Selection& selection);
void compareRunTimes(const Selection& selection);
void compareOptimisers(const Selection& selection);
void compareBitcode(const Selection& selection);
void compareLatency(const Selection& selection);
void compareEmbedding(const Selection& selection);
void compareTestingLlc(const Selection& selection);
void measureScaling(const Selection& selection);
void compareGuests(const Selection& selection);
void compareHashes(const Selection& selection);
void compareMatrixProducts();
void compareKernels(const Selection& selection);
void compareChecks(const Selection& selection);
void measureFuzzing(const Selection& selection);
void measureExec(const Selection& selection);

struct Cost {
  double seconds;
  double bytes = 0;
};
using Job = std::function<Cost()>;

/// The jobs take turns, and each figure is the least of its rounds.
std::vector<Cost> leastCosts(const std::vector<Job>& jobs, int rounds);
/// Measures the time that passes.
Job timed(std::function<void()> work);
/// Measures a whole process: its processor time and its peak memory. Keeps what it prints, if asked.
Job process(Words command, std::string* output = nullptr);

/// The `.ll` files below the folder that LOCKSTEP_BENCH_CORPUS names, if it is set.
Words corpusFiles();
/// A path in the folder that keeps the benchmark's files from one run to the next.
std::string keptPath(const std::string& name);
/// The path of the program's IR from clang -O2.
std::string irOf(const test::WholeProgram& program, const Processor& processor);
/// Runs `command -o output` unless the output is newer than all the inputs.
void update(const std::string& output, const Words& inputs, Words command);

Words llcCommand(const std::string& input, const char* level);
Words lockstepCommand(const std::string& input, const Processor& processor);
Words withOutput(Words command, const std::string& output);

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().toString());
  return *std::move(result);
}

}  // namespace lockstep::bench
