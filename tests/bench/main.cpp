// Lockstep beside LLVM; docs/reference/performance.md has the method. Words select sections, programs and
// processors.
#include <algorithm>
#include <cstdio>
#include <span>

#include "tests/bench/bench.h"

namespace lockstep::bench {
namespace {

struct Section {
  const char* name;
  void (*run)(const Selection&);
};

constexpr Section kSections[] = {
    {"compile", compareCompileTimes}, {"scaling", measureScaling},     {"latency", compareLatency},
    {"run", compareRunTimes},         {"xxhash", compareHashes},       {"kernels", compareKernels},
    {"checks", compareChecks},        {"embedding", compareEmbedding}, {"guests", compareGuests},
    {"fuzz", measureFuzzing},         {"llc", compareTestingLlc},      {"exec", measureExec},
    {"optimiser", compareOptimisers}, {"bitcode", compareBitcode}};
constexpr Processor kProcessors[] = {{"sse4.1", "-msse4.1", "x86-64+sse4.1"},
                                     {"avx2", "-march=x86-64-v3", "x86-64+avx2"}};

/// The items that `words` name, or else all of them. Takes those words out, and lists the names in `known`.
template <class T>
std::vector<T> choose(std::span<const T> items, Words& words, std::string& known) {
  std::vector<T> chosen;
  for (const T& item : items) {
    (known += ' ') += item.name;
    if (std::erase(words, item.name) != 0) chosen.push_back(item);
  }
  return chosen.empty() ? std::vector<T>(items.begin(), items.end()) : chosen;
}

void run(Words words) {
  std::string known;
  const std::vector<Section> sections = choose<Section>(kSections, words, known);
  const Selection selection{
      choose<test::WholeProgram>(test::kWholePrograms, words, known),
      choose(std::span(kProcessors, __builtin_cpu_supports("avx2") ? 2 : 1), words, known)};
  if (!words.empty()) throw std::runtime_error("'" + words[0] + "' is none of" + known);
  for (const Section& section : sections) section.run(selection);
}

}  // namespace
}  // namespace lockstep::bench

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    lockstep::bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
