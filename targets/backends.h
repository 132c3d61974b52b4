#pragma once

#include <memory>

#include "isel/target.h"
#include "lockstep/error.h"
#include "targets/targets.h"

namespace lockstep::targets {

Result<std::unique_ptr<isel::Target>> createBackend(const TargetSpec& spec);

}  // namespace lockstep::targets
