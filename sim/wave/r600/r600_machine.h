#pragma once

#include "sim/wave/wave_machine.h"

namespace lockstep::sim::wave::r600 {

std::unique_ptr<WaveMachine> createMachine(const targets::TargetSpec& target);

}  // namespace lockstep::sim::wave::r600
