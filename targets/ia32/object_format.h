#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::ia32 {

isel::ObjectFormat objectFormat();

}  // namespace lockstep::targets::ia32
