#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::mips {

isel::ObjectFormat objectFormat(const TargetSpec& spec);

}  // namespace lockstep::targets::mips
