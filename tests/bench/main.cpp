// Lockstep beside llc -O2 on xxHash: the time to compile, and the time that the code takes. The two sides
// take turns, and each figure is the least of its rounds.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <numeric>

#include "lockstep/jit.h"
#include "tests/support/programs.h"
#include "tests/support/xxhash.h"

namespace lockstep::test {
namespace {

using Job = std::function<void()>;

std::vector<double> leastSeconds(const std::vector<Job>& jobs, int rounds) {
  std::vector<double> least(jobs.size(), HUGE_VAL);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      jobs[i]();
      least[i] =
          std::min(least[i], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  return least;
}

template <class T>
T orThrow(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().toString());
  return *std::move(result);
}

void compareRunTimes(Hash* ours, Hash* theirs) {
  std::vector<unsigned char> data(1 << 16);
  std::iota(data.begin(), data.end(), 0);
  double logSum = 0;
  int rows = 0;
  for (int kind = 0; kind < std::ssize(kHashNames); ++kind) {
    for (const std::size_t size : {std::size_t{12}, std::size_t{200}, data.size()}) {
      const std::size_t calls = (1 << 23) / (size + 200);
      std::array<std::uint64_t, 2> sums{};
      const auto job = [&](Hash* hash, std::uint64_t& sum) {
        return [&, hash] {
          for (std::size_t call = 0; call < calls; ++call) sum += hash(kind, data.data(), size, call);
        };
      };
      const std::vector<double> seconds = leastSeconds({job(ours, sums[0]), job(theirs, sums[1])}, 40);
      if (sums[0] != sums[1]) throw std::runtime_error("the two builds give different hashes");
      std::printf("  %-18s %6zu bytes %9.1f ns %9.1f ns  %5.2f times llc's time\n", kHashNames[kind], size,
                  1e9 * seconds[0] / calls, 1e9 * seconds[1] / calls, seconds[0] / seconds[1]);
      logSum += std::log(seconds[0] / seconds[1]);
      ++rows;
    }
  }
  std::printf("  %-58s %5.2f times llc's time\n\n", "run time, geometric mean", std::exp(logSum / rows));
}

void compare(const char* processor, const char* target) {
  const TempDir folder;
  const std::string text = outputOf(
      {"clang-19", "-O2", std::string("-march=") + processor, "-S", "-emit-llvm", kHashSource, "-o", "-"});
  const auto llc = [&](const std::string& input) {
    return [&, input] {
      outputOf({"llc-19", "-O2", "-relocation-model=pic", "-filetype=obj", input, "-o", input + ".o"});
    };
  };
  const auto compile = [&] {
    return orThrow(Module::compile(text, Options().target(target).useProcessSymbols()));
  };
  const std::string input = folder.write("xxhash.ll", text);
  const std::vector<double> seconds =
      leastSeconds({compile, llc(input), llc(folder.write("empty.ll", ""))}, 10);
  const double llcSeconds = seconds[1] - seconds[2];

  std::printf("xxHash from clang -O2 -march=%s, for %s\n  %-31s %12s %12s\n", processor, target, "",
              "Lockstep", "llc -O2");
  std::printf("  %-31s %9.2f ms %9.2f ms  %5.1f times faster (llc's %.1f ms start-up left out)\n",
              "text to machine code", 1e3 * seconds[0], 1e3 * llcSeconds, llcSeconds / seconds[0],
              1e3 * seconds[2]);
  const Module module = compile();
  compareRunTimes(orThrow(module.function<Hash>("hash")), loadHash(input + ".o", folder.path("xxhash.so")));
}

}  // namespace
}  // namespace lockstep::test

int main() {
  try {
    lockstep::test::compare("x86-64", "x86-64+sse4.1");
    if (__builtin_cpu_supports("avx2")) lockstep::test::compare("x86-64-v3", "x86-64+avx2");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
