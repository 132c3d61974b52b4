#pragma once

#include "lockstep/device.h"
#include "sim/launch.h"

/// Converts between the installed headers' types and the library's own.
namespace lockstep::sim::device {

/// Throws a Failure for a time that is out of range.
std::chrono::milliseconds limitOf(double seconds);
/// A launch without its arguments.
Launch launchFor(const LaunchSize& size, const sim::LaunchOptions& options);
Reply::Kind endingOf(const Outcome& outcome);

}  // namespace lockstep::sim::device
