#pragma once

#include "sim/wave/wave.h"

namespace lockstep::sim::wave::r600 {

std::unique_ptr<Family> createFamily();

}  // namespace lockstep::sim::wave::r600
