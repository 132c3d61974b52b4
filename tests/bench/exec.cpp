// What `lockstep exec` adds to a program's kernels. docs/reference/performance.md has the method.
#include <cstdio>

#include "tests/bench/bench.h"
#include "tests/opencl/common.h"

namespace lockstep::bench {
namespace {

using namespace test;

constexpr int kRounds = 3;
constexpr double kMebibyte = 1 << 20;
constexpr const char* kKernel = R"(kernel void k(global uint* a) {
  uint x = a[get_global_id(0)] + get_global_id(0);
  for (int i = 0; i < 4000; ++i) x = x & 1 ? 3 * x + i : x >> 1 ^ x << 7;
  a[get_global_id(0)] = x;
})";

/// The figure that the program prints.
Job printedBy(Words command) {
  return [command = std::move(command)] {
    std::string output;
    process(command, &output)();
    return Cost{std::stod(output)};
  };
}

/// A launch of one group stands for all that is not the kernel, such as its build.
void compareWithLaunch(const Words& exec) {
  constexpr unsigned kGroup = 256;
  constexpr unsigned kItems = 1 << 18;
  const TempDir folder;
  const std::string source = folder.write("k.cl", kKernel);
  std::vector<Job> jobs;
  for (const unsigned items : {kItems, kGroup}) {
    jobs.push_back(process(exec + Words{"given", kKernel, cat(items)}));
    jobs.push_back(process({kLockstep, "launch", source, "-f", "k", "-j", "1", "--global", cat(items),
                            "--local", cat(kGroup), "--", cat("u32[1; ", items, ']')}));
  }
  const std::vector<Cost> costs = leastCosts(jobs, kRounds);
  const double underExec = costs[0].seconds - costs[2].seconds;
  const double underLaunch = costs[1].seconds - costs[3].seconds;
  std::printf("%-34s %9.0f ms  %9.0f ms  under launch %14.2f\n", "A kernel", 1e3 * underExec,
              1e3 * underLaunch, underExec / underLaunch);
}

}  // namespace

void measureExec(const Selection& /*selection*/) {
  const std::string host = keptPath("opencl_host");
  outputOf({"gcc", "-O2", cat(LOCKSTEP_SOURCE_DIR, "/tests/bench/exec/host.c"), "-lOpenCL", "-o", host});
  const auto under = [&](const Words& options) {
    return Words{kLockstep, "exec", "-j", "1"} + options + Words{"--", host};
  };
  const Words exec = under({});
  std::printf("\n%-34s %12s  %12s %28s\n", "lockstep exec", "this", "beside", "ratio");

  const std::vector<Cost> launches = leastCosts(
      {printedBy(exec + Words{"empty"}), printedBy({"env", "OCL_ICD_VENDORS=pocl.icd", host, "empty"})},
      kRounds);
  std::printf("%-34s %9.2f us  %9.2f us  on PoCL %19.2f\n", "An empty launch and its wait",
              1e6 * launches[0].seconds, 1e6 * launches[1].seconds,
              launches[0].seconds / launches[1].seconds);

  compareWithLaunch(exec);

  constexpr u64 kBufferBytes = 1 << 30;
  const double peak = printedBy(exec + Words{"peak", cat(kBufferBytes)})().seconds;
  std::printf("%-34s %9.0f MiB %9.0f MiB of buffers %16.2f\n", "Peak memory", peak / kMebibyte,
              kBufferBytes / kMebibyte, peak / kBufferBytes);

  for (const Words& options : {Words{}, {"--check"}}) {
    const double early = printedBy(under(options) + Words{"rounds", "10000"})().seconds;
    const double late = printedBy(under(options) + Words{"rounds", "100000"})().seconds;
    std::printf("%-34s %9.1f MiB %9.1f MiB after 10,000 %14.2f\n",
                options.empty() ? "Peak after 100,000 rounds" : "The same with --check", late / kMebibyte,
                early / kMebibyte, late / early);
  }
}

}  // namespace lockstep::bench
