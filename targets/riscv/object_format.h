#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::riscv {

isel::ObjectFormat objectFormat(const TargetSpec& spec);

}  // namespace lockstep::targets::riscv
