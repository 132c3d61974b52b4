// The example kernels with all checks, beside Oclgrind with its own. docs/reference/performance.md has the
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

constexpr u32 kScale = 4;
constexpr int kRounds = 3;
constexpr std::array kGpus{"tahiti", "hawaii", "tonga", "redwood"};

/// The processor time of the whole launch. It must find nothing, and give Oclgrind's result.
Job checking(sim::Launcher& launcher, const sim::Launch& original, const test::PeerRun& oclgrind) {
  return [&launcher, &original, &oclgrind] {
    sim::Launch launch = original;
    std::vector<sim::wave::Finding> findings;
    const std::clock_t start = std::clock();
    orThrow(test::launchChecked(launcher, launch, findings));
    const Cost cost{static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC};
    if (!findings.empty()) throw std::runtime_error(launch.kernel + ": " + findings[0].message);
    if (test::buffersOf(launch) != oclgrind.buffers)
      throw std::runtime_error(launch.kernel + " differs from Oclgrind");
    return cost;
  };
}

}  // namespace

void compareChecks(const Selection& /*selection*/) {
  std::printf(
      "\nTimes faster than oclgrind --data-races --uninitialized, with llc's code and with Lockstep's\n");
  std::printf("%-11s %12s", "Kernel", "Oclgrind ms");
  for (const char* gpu : kGpus) std::printf(" %13s", gpu);
  const std::vector<sim::Launch> launches = test::exampleLaunches(kScale);
  std::array<double, 2 * kGpus.size()> means{};
  means.fill(1);
  for (const sim::Launch& launch : launches) {
    const std::string source = test::exampleSource(launch);
    const test::PeerRun oclgrind = runOnPeer(test::Peer::OclgrindWithChecks, source, launch);
    std::printf("\n%-11s %12.0f", launch.kernel.c_str(), 1e3 * oclgrind.seconds);
    double* mean = means.data();
    for (const char* gpu : kGpus) {
      const test::OpenClBuild build(*targets::find(gpu), source);
      const std::unique_ptr<sim::Launcher> llcs = orThrow(build.loadLlcs());
      const std::unique_ptr<sim::Launcher> own = orThrow(build.loadOwn(true));
      for (const Cost& cost :
           leastCosts({checking(*llcs, launch, oclgrind), checking(*own, launch, oclgrind)}, kRounds)) {
        std::printf(" %6.0f", oclgrind.seconds / cost.seconds);
        *mean++ *= std::pow(oclgrind.seconds / cost.seconds, 1.0 / static_cast<double>(launches.size()));
      }
    }
  }
  std::printf("\n%-24s", "geomean");
  for (const double mean : means) std::printf(" %6.0f", mean);
  std::printf("\n");
}

}  // namespace lockstep::bench
