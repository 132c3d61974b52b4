#pragma once

#include "isel/image/object_format.h"
#include "targets/targets.h"

namespace lockstep::targets::r600 {

inline constexpr u32 kAbs32 = 6;  // R_AMDGPU_ABS32

isel::ObjectFormat objectFormat(const TargetSpec& spec);

}  // namespace lockstep::targets::r600
