#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>

#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {

namespace fs = std::filesystem;

std::vector<Cost> leastCosts(const std::vector<Job>& jobs, int rounds) {
  std::vector<Cost> least(jobs.size(), {HUGE_VAL, HUGE_VAL});
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const Cost cost = jobs[i]();
      least[i] = {std::min(least[i].seconds, cost.seconds), std::min(least[i].bytes, cost.bytes)};
    }
  }
  return least;
}

Job timed(std::function<void()> work) {
  return [work = std::move(work)] {
    const auto start = std::chrono::steady_clock::now();
    work();
    return Cost{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  };
}

Job process(Words command, std::string* output) {
  return [command = std::move(command), output] {
    // The child would inherit our own peak, so that must be as low as it can be.
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;
    const test::ProgramResult result = test::runProgram(command);
    if (result.status != 0)
      throw std::runtime_error(command[0] + " exited " + std::to_string(result.status) + ": " + result.err);
    if (output) *output = result.out;
    return Cost{result.seconds, result.peakBytes};
  };
}

Words corpusFiles() {
  Words files;
  if (const char* folder = std::getenv("LOCKSTEP_BENCH_CORPUS")) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.path().extension() == ".ll") files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::string keptPath(const std::string& name) {
  const fs::path folder = LOCKSTEP_BINARY_DIR "/bench";
  fs::create_directories(folder);
  return folder / name;
}

void update(const std::string& output, const Words& inputs, Words command) {
  const auto isOlder = [&](const std::string& input) {
    return fs::last_write_time(input) <= fs::last_write_time(output);
  };
  if (fs::exists(output) && std::ranges::all_of(inputs, isOlder)) return;
  test::outputOf(withOutput(std::move(command), output));
}

std::string irOf(const test::WholeProgram& program, const Processor& processor) {
  std::string path = keptPath(std::string(program.name) + '.' + processor.name + ".ll");
  update(path, {program.source(), std::string(test::kProgramFolder) + "common.h"},
         {"clang-19", "-O2", processor.clangFlag, "-S", "-emit-llvm", program.source()});
  return path;
}

Words llcCommand(const std::string& input, const char* level) {
  return {"llc-19", level, "-relocation-model=pic", "-filetype=obj", input};
}

Words lockstepCommand(const std::string& input, const Processor& processor) {
  return {test::kLockstep, "compile", input, "-t", processor.target, "-c", "-j", "1"};
}

Words withOutput(Words command, const std::string& output) {
  command.insert(command.end(), {"-o", output});
  return command;
}

}  // namespace lockstep::bench
