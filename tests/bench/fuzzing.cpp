#include <cstdio>

#include "tests/bench/bench.h"

namespace lockstep::bench {

void measureFuzzing(const Selection& /*selection*/) {
  constexpr const char* kCommand = LOCKSTEP_BINARY_DIR "/lockstep";
  constexpr int kFunctions = 300;
  std::printf("\nfuzz: functions a second, on one core\n");
  for (const char* targets : {"x86-64+avx2", "all"}) {
    const Job job = timed(process({kCommand, "fuzz", "-t", targets, "-j", "1", "--count",
                                   std::to_string(kFunctions), "-o", keptPath("findings")}));
    std::printf("%-12s %8.0f\n", targets, kFunctions / leastCosts({job}, 2)[0].seconds);
  }
}

}  // namespace lockstep::bench
