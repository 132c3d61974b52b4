// The example kernels on the simulators, beside Oclgrind and PoCL. docs/reference/performance.md has the
// method.
#include <cmath>
#include <cstdio>
#include <ctime>

#include "tests/bench/bench.h"
#include "tests/support/example_kernels.h"
#include "tests/support/gpu_compilers.h"
#include "tests/support/opencl_peers.h"

namespace lockstep::bench {
namespace {

constexpr u32 kScale = 8;
constexpr int kRounds = 5;

struct Subject {
  sim::Launch launch;
  sim::Launch larger;
  test::PeerRun oclgrind;
  test::PeerRun pocl;
};

/// The processor time of the whole launch. Its result must be PoCL's.
Job launching(sim::Launcher& launcher, const Subject& subject, u64& instructions) {
  return [&launcher, &subject, &instructions] {
    sim::Launch launch = subject.launch;
    const std::clock_t start = std::clock();
    instructions = orThrow(launcher.launch(launch)).instructions;
    const Cost cost{static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC};
    if (test::buffersOf(launch) != subject.pocl.buffers)
      throw std::runtime_error(launch.kernel + " differs from PoCL");
    return cost;
  };
}

double gainOfSecondThread(sim::Launcher& launcher, const sim::Launch& original) {
  const auto on = [&](unsigned threads) -> Job {
    return [&launcher, &original, threads] {
      sim::Launch launch = original;
      launch.threads = threads;
      return timed([&] { orThrow(launcher.launch(launch)); })();
    };
  };
  const std::vector<Cost> costs = leastCosts({on(1), on(2)}, kRounds);
  return costs[0].seconds / costs[1].seconds;
}

void report(const targets::TargetSpec& gpu, const std::vector<Subject>& subjects) {
  std::printf("\n%-11s %17s %19s %19s %9s %s\n", std::string(gpu.name).c_str(), "ms", "Oclgrind / this",
              "this / PoCL", "2 threads",
              gpu.family == targets::Family::Gcn ? "instructions" : "     bundles");
  std::printf("%-11s %8s %8s %9s %9s %9s %9s %9s %12s\n", "", "llc's", "own", "llc's", "own", "llc's", "own",
              "own", "own / llc's");
  using Figures = std::array<double, 8>;
  const auto print = [](const std::string& name, const Figures& f) {
    std::printf("%-11s %8.2f %8.2f %9.0f %9.0f %9.1f %9.1f %9.2f %12.2f\n", name.c_str(), f[0], f[1], f[2],
                f[3], f[4], f[5], f[6], f[7]);
  };
  Figures means;
  means.fill(1);
  for (const Subject& subject : subjects) {
    const test::OpenClBuild build(gpu, test::exampleSource(subject.launch));
    const std::unique_ptr<sim::Launcher> llcs = orThrow(build.loadLlcs());
    const std::unique_ptr<sim::Launcher> own = orThrow(build.loadOwn());
    u64 llcCount = 0;
    u64 ownCount = 0;
    const std::vector<Cost> costs =
        leastCosts({launching(*llcs, subject, llcCount), launching(*own, subject, ownCount)}, kRounds);
    const double llc = costs[0].seconds;
    const double ours = costs[1].seconds;
    const Figures figures{1e3 * llc,
                          1e3 * ours,
                          subject.oclgrind.seconds / llc,
                          subject.oclgrind.seconds / ours,
                          llc / subject.pocl.seconds,
                          ours / subject.pocl.seconds,
                          gainOfSecondThread(*own, subject.larger),
                          static_cast<double>(ownCount) / static_cast<double>(llcCount)};
    print(subject.launch.kernel, figures);
    for (std::size_t i = 0; i < means.size(); ++i)
      means[i] *= std::pow(figures[i], 1.0 / static_cast<double>(subjects.size()));
  }
  print("geomean", means);
}

/// These GPUs run only llc's code, so each has one row.
void reportSimulatedOnly(const std::vector<Subject>& subjects) {
  std::printf("\n%-17s", "Oclgrind / this");
  for (const Subject& subject : subjects) std::printf(" %10s", subject.launch.kernel.c_str());
  std::printf(" %8s\n", "geomean");
  for (const targets::TargetSpec& gpu : targets::simulatedOnly()) {
    std::printf("%-17s", std::string(gpu.name).c_str());
    double mean = 1;
    for (const Subject& subject : subjects) {
      const std::unique_ptr<sim::Launcher> llcs =
          orThrow(test::OpenClBuild(gpu, test::exampleSource(subject.launch)).loadLlcs());
      u64 count = 0;
      const double ratio =
          subject.oclgrind.seconds / leastCosts({launching(*llcs, subject, count)}, kRounds)[0].seconds;
      std::printf(" %10.0f", ratio);
      mean *= std::pow(ratio, 1.0 / static_cast<double>(subjects.size()));
    }
    std::printf(" %8.0f\n", mean);
  }
}

}  // namespace

void compareKernels(const Selection& /*selection*/) {
  compareMatrixProducts();
  std::printf("\n%-11s %10s %12s %8s\n", "Kernel", "work-items", "Oclgrind ms", "PoCL ms");
  std::vector<Subject> subjects;
  const std::vector<sim::Launch> larger = test::exampleLaunches(2 * kScale);
  subjects.reserve(larger.size());
  for (const sim::Launch& launch : test::exampleLaunches(kScale)) {
    const std::string source = test::exampleSource(launch);
    const Subject& subject = subjects.emplace_back(
        Subject{launch, larger[subjects.size()], runOnPeer(test::Peer::Oclgrind, source, launch),
                runOnPeer(test::Peer::Pocl, source, launch, kRounds)});
    if (subject.oclgrind.buffers != subject.pocl.buffers)
      throw std::runtime_error("the peers differ on " + launch.kernel);
    std::printf("%-11s %10u %12.0f %8.2f\n", launch.kernel.c_str(),
                launch.grid.global[0] * launch.grid.global[1], 1e3 * subject.oclgrind.seconds,
                1e3 * subject.pocl.seconds);
  }
  for (const char* name : {"tahiti", "hawaii", "tonga", "redwood"}) report(*targets::find(name), subjects);
  reportSimulatedOnly(subjects);
}

}  // namespace lockstep::bench
