#pragma once

#include "isel/target.h"
#include "targets/targets.h"

namespace lockstep::targets::r600 {

std::unique_ptr<isel::Target> createTarget(const TargetSpec& spec);

}  // namespace lockstep::targets::r600
