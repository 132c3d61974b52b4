#pragma once

#include "sim/launch.h"

namespace lockstep::test {

/// A launch of each kernel in examples/kernels. Its float inputs make every sum and product exact, so that
/// fusing them changes nothing. Each size grows with the square of `scale`.
std::vector<sim::Launch> exampleLaunches(u32 scale);

std::string exampleSource(const sim::Launch& launch);

/// All buffers, end to end.
std::string buffersOf(const sim::Launch& launch);

}  // namespace lockstep::test
