#include "sim/device/public_types.h"

#include <cmath>
#include <thread>

#include "jit/support/failure.h"

namespace lockstep::sim::device {

std::chrono::milliseconds limitOf(double seconds) {
  constexpr double kMostSeconds = 1e6;
  if (std::isnan(seconds) || seconds <= 0 || seconds > kMostSeconds)
    badInput("the time limit must be above 0, and at most a million seconds");
  return std::chrono::milliseconds(static_cast<i64>(std::ceil(seconds * 1000)));
}

Launch launchFor(const LaunchSize& size, const sim::LaunchOptions& options) {
  // Asking the system takes longer than a small launch.
  static const unsigned hostThreads = std::max(std::thread::hardware_concurrency(), 1U);
  const u32 dimensions = size.global[2] > 1 ? 3 : size.global[1] > 1 ? 2 : 1;
  return {.grid = {dimensions, size.global, size.local},
          .dynamicLocalBytes = options.sharedBytes,
          .threads = options.threads != 0 ? options.threads : hostThreads,
          .limit = limitOf(options.seconds)};
}

Reply::Kind endingOf(const Outcome& outcome) {
  switch (outcome.kind) {
    case Outcome::Kind::Returned: return Reply::Kind::Returned;
    case Outcome::Kind::Trap: return Reply::Kind::Trap;
    case Outcome::Kind::Timeout: return Reply::Kind::Timeout;
  }
  __builtin_unreachable();
}

}  // namespace lockstep::sim::device
