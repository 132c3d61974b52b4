#pragma once

#include <string>

#include "targets/targets.h"

/// Linux numbers most errors differently on SPARC, on MIPS and on the host.
namespace lockstep::sim::guest {

int toGuestError(int hostError, const targets::TargetSpec& guest);
/// As `strerror`.
std::string describeError(int guestError, const targets::TargetSpec& guest);

}  // namespace lockstep::sim::guest
