#pragma once

#include "sim/wave/wave.h"
#include "targets/targets.h"

namespace lockstep::sim::wave::r600 {

std::unique_ptr<Family> createFamily(const targets::TargetSpec& target);

}  // namespace lockstep::sim::wave::r600
