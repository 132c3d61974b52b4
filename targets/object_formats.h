#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets {

isel::ObjectFormat objectFormatOf(const TargetSpec& spec);

}  // namespace lockstep::targets
