#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::aarch64 {

isel::ObjectFormat objectFormat();

}  // namespace lockstep::targets::aarch64
