#pragma once

#include "sim/wave/wave.h"

namespace lockstep::sim::wave::gcn {

std::unique_ptr<Family> createFamily(u8 generation);

}  // namespace lockstep::sim::wave::gcn
